"""Decompresses gzip, bzip2, xz and zstd, so that damage anywhere in a file is an error."""

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Callable
from compression import zstd
from typing import Any, BinaryIO

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_CHUNK_BYTES = 64 * 1024
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
"""A zstd file starts with a frame of data, or with a skippable frame as pzstd writes."""

type Decompressor = bz2.BZ2Decompressor | lzma.LZMADecompressor | zstd.ZstdDecompressor


class _JoinedStreams(io.RawIOBase):
    """The streams of a bzip2, xz or zstd file, one after the other.

    Python's bzip2 and xz readers stop in silence at anything that follows a whole stream and
    does not decode, which would lose the rest of a padded or damaged file.
    """

    def __init__(self, file: BinaryIO, new_decompressor: Callable[[], Decompressor]) -> None:
        self._file, self._new_decompressor = file, new_decompressor
        self._decompressor = new_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            packed = b""
            if self._decompressor.eof:
                packed = self._after_padding(self._decompressor.unused_data)
                if not packed:
                    return 0
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input:
                packed = self._file.read(_CHUNK_BYTES)
                if not packed:
                    raise EOFError("it ends in the middle of a compressed stream")
            if data := self._decompressor.decompress(packed, len(buffer)):
                buffer[: len(data)] = data
                return len(data)

    def _after_padding(self, packed: bytes) -> bytes:
        """Skip zero bytes, and return the start of the next stream if there is one."""
        while not packed.lstrip(b"\0"):
            packed = self._file.read(_CHUNK_BYTES)
            if not packed:
                break
        return packed.lstrip(b"\0")


def decompressed(file: BinaryIO, head: bytes) -> Any:
    """Return a reader of the file's content, or None if its first bytes show no compression."""
    if head.startswith(b"\x1f\x8b"):
        return gzip.open(file)
    if head.startswith(b"BZh"):
        return io.BufferedReader(_JoinedStreams(file, bz2.BZ2Decompressor))
    if head.startswith(b"\xfd7zXZ"):
        return io.BufferedReader(_JoinedStreams(file, lzma.LZMADecompressor))
    if _ZSTD.match(head):
        return io.BufferedReader(_JoinedStreams(file, zstd.ZstdDecompressor))
    return None
