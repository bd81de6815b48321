"""Tables whose columns have types: data frames in memory, and what they share with Parquet."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from osc_screen import arrow
from osc_screen.errors import ScreenError
from osc_screen.reading.choosing import Choice, choose_smiles_columns
from osc_screen.reading.columns import weigh_columns
from osc_screen.reading.request import ColumnRequest
from osc_screen.reading.source import Block, Source, unique_names
from osc_screen.reading.streams import Stream

SAMPLE_ROWS = 200


@dataclass
class MemorySource(Source):
    """This source holds its records in memory, as one block."""

    records: pa.RecordBatch

    @property
    def can_be_read_again(self) -> bool:
        """Tell that the records stay at hand."""
        return True

    def blocks(self, span: None = None) -> Iterator[Block]:
        """Yield the only block."""
        yield Block(0, partial(conform, self.records, self.schema), 1.0)


def conform(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """Give a batch the schema's names and types."""
    return batch.rename_columns(schema.names).cast(schema)


def _plain_type(kind: pa.DataType) -> pa.DataType:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if kind in (pa.large_binary(), pa.binary_view()):
        return pa.binary()
    return pa.string() if kind in (pa.large_string(), pa.string_view(), pa.null()) else kind


def _sample_cell(item: object) -> str:
    """Return a cell as text, with 0 standing for any value that is not text."""
    if isinstance(item, bytes):
        return item.decode(errors="replace")
    if isinstance(item, str):
        return item
    return "" if item is None else "0"


def survey_typed(
    name: str, sample: pa.RecordBatch, wanted: ColumnRequest
) -> tuple[pa.Schema, Choice]:
    """Return the schema in which a typed table is read, and its SMILES columns."""
    types = [_plain_type(kind) for kind in sample.schema.types]
    schema = pa.schema(zip(unique_names(sample.schema.names), types, strict=True))
    cells = [map(_sample_cell, column.to_pylist()) for column in sample.columns]
    weights = weigh_columns(list(map(list, zip(*cells, strict=True))), schema.names)
    choice = choose_smiles_columns(name, schema.names, weights, wanted)
    for at in choice.columns:
        if types[at] not in (pa.string(), pa.binary()):
            raise ScreenError(f"the column {schema.names[at]!r} of {name} is not text")
        schema = schema.set(at, schema.field(at).with_type(pa.string()))
    return schema, choice


def _as_array(column: Any) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except pa.ArrowInvalid, pa.ArrowTypeError:  # numbers mixed with text, such as 5.7 and "8 %"
        return arrow.strings(["" if cell is None else str(cell) for cell in column])


def open_frame(frame: Any, wanted: ColumnRequest, name: str = "the table") -> Source:
    """Open a pandas or Polars data frame, an Arrow table, or a dictionary of columns."""
    if hasattr(frame, "items"):
        columns = list(frame.items())
        arrays = [_as_array(column) for _, column in columns]
        frame = pa.table(arrays, names=[str(header) for header, _ in columns])
    table = pa.table(frame)
    records = pa.concat_batches(
        table.to_batches() or [pa.RecordBatch.from_pylist([], table.schema)]
    )
    schema, choice = survey_typed(name, records.slice(0, SAMPLE_ROWS), wanted)
    return MemorySource(Stream(name, b""), schema, choice, records, has_header=True)
