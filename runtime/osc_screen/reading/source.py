"""What every input format provides."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from osc_screen.reading.choosing import Choice
from osc_screen.reading.streams import Stream


class Block(NamedTuple):
    """A block is a run of records.

    A file is cut the same way on any machine, so that shards and resumed runs agree.
    """

    number: int
    load: Callable[[], pa.RecordBatch]
    """Does the parsing, on whichever thread or machine calls it."""
    share: float
    """The share of the file up to about the block's end, or 0 for a pipe."""


@dataclass
class Source:
    """A source is an open input, whose columns are known and whose records come in blocks."""

    stream: Stream
    schema: pa.Schema
    choice: Choice
    decimal_comma: bool = field(default=False, kw_only=True)
    """Whether the file is laid out as spreadsheets do where the decimal mark is a comma."""
    has_header: bool = field(default=False, kw_only=True)

    @property
    def smiles_columns(self) -> list[int]:
        """Return the positions of the columns that hold the molecules, one for each role."""
        return self.choice.columns

    @property
    def roles(self) -> list[str]:
        """Return the roles that were taken: those requested, or one of the alternatives."""
        return self.choice.roles

    @property
    def repeat_units(self) -> list[bool]:
        """Tell for each SMILES column whether it is to be read as capped repeat units."""
        return self.choice.repeat_units

    @property
    def can_be_read_again(self) -> bool:
        """Tell whether `blocks` can be called twice, which is not so for a pipe."""
        return self.stream.is_file

    def blocks(self, span: Any = None) -> Iterator[Block]:
        """Yield the blocks of the whole input, or of one of its spans."""
        raise NotImplementedError

    def spans(self) -> Iterator[Any] | None:
        """Return the parts that another machine can read for itself, if the file has such."""
        return None

    def read_all(self) -> pa.RecordBatch:
        """Return all the records at once."""
        batches = [block.load() for block in self.blocks()]
        empty = [pa.nulls(0, kind) for kind in self.schema.types]
        return pa.concat_batches(batches or [pa.RecordBatch.from_arrays(empty, schema=self.schema)])

    def why_empty(self) -> str:
        """Return the message for an input that turned out to have no records."""
        return no_records(self.stream.name, self.has_header)


def no_records(name: str, has_header: bool) -> str:
    """Return the message for a file that is empty or has only a header."""
    if has_header:
        return f"{name} has a header but no records; add a row for each molecule"
    return f"{name} is empty: it has no records"


def unique_names(names: Sequence[str]) -> list[str]:
    """Number the unnamed columns, and the later columns of one name."""
    unique: dict[str, None] = {}
    for position, name in enumerate(names, start=1):
        name = candidate = name or f"column_{position}"
        count = 1
        while candidate in unique or (count > 1 and candidate in names):
            count += 1
            candidate = f"{name}_{count}"
        unique[candidate] = None
    return list(unique)


def text_schema(names: Sequence[str]) -> pa.Schema:
    """Return the schema of a table whose columns are all text."""
    return pa.schema([(name, pa.string()) for name in unique_names(names)])
