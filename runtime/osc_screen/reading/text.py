"""Cuts a text file into blocks of whole records, without parsing them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import BinaryIO, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from osc_screen.reading.source import Block, Source
from osc_screen.reading.streams import clean_text

FIRST_BLOCK_BYTES, BLOCK_BYTES = 64 * 1024, 2 * 1024 * 1024
GROWTH = 4
"""Blocks grow by a quarter, so threads share a short file too, and a long one has few."""
LONGEST_RECORD = 4 * 1024 * 1024
BLOCKS_A_SPAN = 4


class Place(NamedTuple):
    """A place is where a block starts."""

    number: int = 0
    offset: int = 0
    line: int = 1


class Syntax(Protocol):
    """A syntax knows where the records of one text format end, and how to parse them."""

    def last_end(self, data: bytes) -> int:
        """Return where the last whole record ends, or 0 if there is none."""

    def unfinished(self, data: bytes, line: int, at_end: bool) -> bytes:
        """Return what to parse of a record that the file's end or LONGEST_RECORD cuts off."""

    def parse(self, text: bytes, line: int) -> pa.RecordBatch:
        """Parse text in UTF-8 with line feeds, which starts at this line of the file."""


def last_line_end(data: bytes, stop: int | None = None) -> int:
    """Return where the last whole line before `stop` ends, or 0 if there is none."""
    # A carriage return in the last place may be half of a CR LF.
    stop = len(data) if stop is None else stop
    return data.rfind(b"\n", 0, stop) + 1 or data.rfind(b"\r", 0, max(stop - 1, 0)) + 1


def count_lines(data: bytes) -> int:
    """Count the line ends, of any of the three kinds."""
    returns = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
    # Unlike bytes.count, NumPy lets the other threads run meanwhile.
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))) + returns


def _skip_line(file: BinaryIO) -> tuple[int, bytes]:
    """Read to the line's end, and return how far that was and what was read past it."""
    skipped = 0
    while data := file.read(BLOCK_BYTES):
        ends = [at for at in (data.find(b"\n"), data.find(b"\r")) if at >= 0]
        if ends:
            return skipped + min(ends), data[min(ends) :]
        skipped += len(data)
    return skipped, b""


def _parse(syntax: Syntax, data: bytes, line: int, skip: int) -> pa.RecordBatch:
    text = clean_text(data)
    if skip:
        text = b"".join(text.split(b"\n", skip)[skip:])
    return syntax.parse(text, line + skip)


@dataclass
class TextSource(Source):
    """This source reads a text file of any syntax."""

    syntax: Syntax
    preamble: int
    """Lines before the first record: titles and the header."""
    block_scale: int = 1
    """How many times BLOCK_BYTES a block has."""

    def blocks(self, span: Place | None = None) -> Iterator[Block]:
        """Yield the blocks of the whole file, or of the span that starts at a place."""
        for place, data in islice(self.cut(span or Place()), BLOCKS_A_SPAN if span else None):
            skip = max(self.preamble + 1 - place.line, 0)
            load = partial(_parse, self.syntax, data, place.line, skip)
            yield Block(place.number, load, self.stream.share_read())

    def spans(self) -> Iterator[Place] | None:
        """Return where each span starts, unless the file cannot be read from its middle."""
        if not self.stream.is_plain:
            return None
        return (place for place, _ in islice(self.cut(Place()), 0, None, BLOCKS_A_SPAN))

    def cut(self, place: Place) -> Iterator[tuple[Place, bytes]]:
        """Yield each block's place and bytes, from this place on."""
        with self.stream.open(place.offset) as file:
            data, room = b"", self._room_at(place)
            while True:
                data += file.read(max(room - len(data), 0))
                if not data:
                    return
                at_end = len(data) < room
                size = self.syntax.last_end(data + b"\n" if at_end else data[:room])
                if at_end and size > len(data):
                    size = len(data)
                if size:
                    block, data = data[:size], data[size:]
                elif at_end:
                    block, size = self.syntax.unfinished(data, place.line, True), len(data)
                    data = b""
                elif room < LONGEST_RECORD:
                    room *= 2
                    continue
                else:
                    block, size = self.syntax.unfinished(data, place.line, False), len(data)
                    skipped, data = _skip_line(file)
                    size += skipped
                yield place, block
                place = Place(
                    place.number + 1, place.offset + size, place.line + count_lines(block)
                )
                room = self._room_at(place)

    def _room_at(self, place: Place) -> int:
        return self.block_scale * min(FIRST_BLOCK_BYTES + place.offset // GROWTH, BLOCK_BYTES)
