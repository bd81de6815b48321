"""CSV and TSV, a block at a time, so that the workers do the formatting and the compressing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from osc_screen import arrow
from osc_screen.writing.lines import Column, join_lines, number_columns, text_column


@dataclass(frozen=True)
class TextFormat:
    """This writes delimited text, in which no cell can be taken for a spreadsheet's formula."""

    delimiter: str
    compression: str | None
    decimals: Mapping[str, int]
    """For each float32 column that is to be rounded."""
    decimals_by_model: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """Those that hold instead in the rows whose `model` column names one of these."""

    def header(self, schema: pa.Schema) -> bytes:
        """Return the first line. An embedding is spread over numbered columns."""
        names = []
        for column in schema:
            if column.name in self.decimals and pa.types.is_fixed_size_list(column.type):
                names += [f"embedding_{at}" for at in range(column.type.list_size)]
            else:
                names.append(column.name)
        return self._lines([_texts(arrow.strings([name])) for name in names], np.zeros(1, np.int8))

    def rows(self, batch: pa.RecordBatch) -> bytes:
        """Return the lines of a batch."""
        if not len(batch):
            return b""
        columns = [
            self._numbers(name, column) if name in self.decimals else _texts(column)
            for name, column in zip(batch.schema.names, batch.columns, strict=True)
        ]
        return self._lines(columns, self._models_of(batch))

    def write(self, file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
        """Write a whole file."""
        file.write(self.header(schema))
        file.writelines(map(self.rows, batches))

    def _models_of(self, batch: pa.RecordBatch) -> NDArray[np.int8]:
        """Return each row's place in `decimals_by_model`, counted from 1, or else 0."""
        if not self.decimals_by_model:
            return np.zeros(len(batch), np.int8)
        places = pc.index_in(batch["model"], arrow.strings(list(self.decimals_by_model)))
        numbers = (arrow.values_of(places, np.int32) + 1).astype(np.int8)
        present = arrow.present_of(places)
        return np.asarray(numbers if present is None else numbers * present, np.int8)

    def _numbers(self, name: str, column: pa.Array) -> Column:
        usual = self.decimals[name]
        decimals = [usual, *(own.get(name, usual) for own in self.decimals_by_model.values())]
        if pa.types.is_fixed_size_list(column.type):
            matrix = arrow.floats_of(column.values).reshape(-1, column.type.list_size)
            values = matrix[column.offset : column.offset + len(column)]
        else:
            values = arrow.floats_of(column).reshape(-1, 1)
        return number_columns(values, arrow.present_of(column), np.array(decimals, np.int8))

    def _lines(self, columns: list[Column], models: NDArray[np.int8]) -> bytes:
        text = join_lines(columns, models, self.delimiter)
        if self.compression is None:
            return text
        # Archives that follow one another are one archive.
        return bytes(pa.Codec(self.compression, 1).compress(text, asbytes=True))


def _texts(column: pa.Array) -> Column:
    texts = column if column.type == arrow.TEXT else arrow.as_text(column)
    return text_column(*arrow.text_of(texts), arrow.present_of(texts))
