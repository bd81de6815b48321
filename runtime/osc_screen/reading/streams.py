"""An input's bytes, decompressed and turned into UTF-8."""

import codecs
import contextlib
import io
import lzma
import re
import sys
import zlib
from collections.abc import Iterator
from compression import zstd
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from osc_screen.errors import ScreenError, WrongCall
from osc_screen.reading.compression import COMPRESSED_SUFFIXES, decompressed

HEAD_BYTES = 256 * 1024
PARQUET_START = b"PAR1"
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
USUAL_ENCODINGS = ("utf-8", "cp1252", "gb18030", "cp932")
"""UTF-8, and what Excel writes in the West, in China and in Japan."""
LEAST_CONFIDENCE = 0.02
"""A guess below this is none: A-D-A with dashes in Windows-1252 is also valid Japanese."""
_READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, pa.ArrowInvalid)


def clean_text(data: bytes) -> bytes:
    """Return whole lines of a file as UTF-8 with line feeds."""
    if not data.isascii():
        import chardet  # slow to import, and most files are ASCII

        words = dict.fromkeys(word for word in re.split(rb"[\s,;]", data) if not word.isascii())
        guess = chardet.detect(b" ".join(words), include_encodings=USUAL_ENCODINGS)
        encoding = guess["encoding"] if guess["confidence"] >= LEAST_CONFIDENCE else None
        data = data.decode(encoding or "cp1252", errors="replace").encode()
        data = data.removeprefix(codecs.BOM_UTF8)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


class _Rewound(io.RawIOBase):
    """A pipe, with what was already read from it put back in front."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or int(self._rest.readinto(buffer))


def _peek(file: BinaryIO, size: int) -> tuple[bytes, BinaryIO]:
    head = file.read(size)
    return head, io.BufferedReader(_Rewound(head, file))


def _check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except (LookupError, UnicodeError) as error:
        raise WrongCall(
            f"there is no encoding {encoding!r}; give one such as gbk, shift-jis or cp1251"
        ) from error


class Stream:
    """The bytes of one input. A file can be opened again and again, but a pipe only once.

    `content`, if given, stands in for what the file holds. `encoding` is the user's choice.
    """

    def __init__(
        self, name: str, content: bytes | None = None, encoding: str | None = None
    ) -> None:
        if encoding:
            _check_encoding(encoding)
        self.name = "standard input" if name == "-" else name
        self.path = Path(name).absolute()
        self._content, self._encoding = content, encoding
        self._pipe: BinaryIO | None = None
        self._raw: BinaryIO | None = None
        self.is_file = name != "-" and self.path.is_file()
        self.size = self.path.stat().st_size if self.is_file else 0
        self.is_plain = self.is_file and content is None
        """Whether an offset in the text is an offset in the file."""
        suffixes = [s for s in map(str.lower, self.path.suffixes) if s not in COMPRESSED_SUFFIXES]
        self.suffix = suffixes[-1] if suffixes else ""
        if not self.is_file and content is None:
            with self._reporting():
                self._pipe = self._unpack(sys.stdin.buffer if name == "-" else self.path.open("rb"))

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_raw": None}

    def head(self) -> bytes:
        """Return the first bytes, without using them up."""
        with self.open() as file:
            if self._pipe is None:
                return file.read(HEAD_BYTES)
            head, self._pipe = _peek(file, HEAD_BYTES)
            return head

    @contextlib.contextmanager
    def open(self, offset: int = 0) -> Iterator[BinaryIO]:
        """Open the input for reading. Only a plain file can be opened at an offset."""
        with self._reporting():
            if self._content is not None:
                yield io.BytesIO(self._content)
            elif self._pipe is not None:
                yield self._pipe
            else:
                with self.path.open("rb") as self._raw:
                    self._raw.seek(offset)
                    yield self._raw if offset else self._unpack(self._raw)

    def share_read(self) -> float:
        """Return the share of the file that has been read, which is 0 for a pipe."""
        return self._raw.tell() / max(self.size, 1) if self._raw and not self._raw.closed else 0.0

    def _unpack(self, file: BinaryIO) -> BinaryIO:
        head, file = _peek(file, 8)
        if (content := decompressed(file, head)) is not None:
            self.is_plain = False
            head, file = _peek(content, 8)
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            self._encoding = self._encoding or "utf-16"
        if self._encoding and not head.startswith((PARQUET_START, *WORKBOOK_STARTS)):
            self.is_plain = False
            # Arrow would pass plain UTF-8 through unchecked.
            is_utf8 = codecs.lookup(self._encoding).name == "utf-8"
            encoding = "utf-8-sig" if is_utf8 else self._encoding
            file = pa.transcoding_input_stream(pa.PythonFile(file, "r"), encoding, "utf-8")
        return file

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise ScreenError(
                f"{self.name} is not text in {self._encoding}, or is cut off or damaged; "
                "name its encoding with --encoding"
            ) from error
        except _READ_ERRORS as error:
            if reason := getattr(error, "strerror", None):
                raise ScreenError(f"cannot read {self.name}: {reason}") from error
            if "too much memory" in str(error):
                raise ScreenError(
                    f"{self.name} was compressed with a window of over 128 MB (zstd --long); "
                    f"pipe it in: zstd -dc --long=31 {self.name} | osc-screen -"
                ) from error
            raise ScreenError(
                f"{self.name} is cut off or damaged ({error}); copy or download it again"
            ) from error
