"""Parquet input. Its columns keep their types."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from osc_screen.errors import ScreenError
from osc_screen.reading.frames import SAMPLE_ROWS, conform, survey_typed
from osc_screen.reading.request import ColumnRequest
from osc_screen.reading.source import Block, Source
from osc_screen.reading.streams import Stream

ROWS_A_BLOCK = 8192


class RowGroup(NamedTuple):
    """A row group is the part of a Parquet file that can be read by itself."""

    number: int
    rows: int
    first_block: int


@contextlib.contextmanager
def _opened(stream: Stream) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(stream.path, buffer_size=1 << 20, pre_buffer=False) as file:
            yield file
    except (OSError, pa.ArrowException) as error:
        raise ScreenError(
            f"{stream.name} is cut off or damaged ({error}); copy or download it again"
        ) from error


@dataclass
class ParquetSource(Source):
    """This source reads a Parquet file."""

    def spans(self) -> Iterator[RowGroup]:
        """Yield the row groups."""
        with _opened(self.stream) as file:
            first_block = 0
            for number in range(file.num_row_groups):
                rows = file.metadata.row_group(number).num_rows
                yield RowGroup(number, rows, first_block)
                first_block += math.ceil(rows / ROWS_A_BLOCK)

    def blocks(self, span: RowGroup | None = None) -> Iterator[Block]:
        """Yield the blocks of the whole file, or of one row group."""
        with _opened(self.stream) as file:
            for group in [span] if span else self.spans():
                batches = file.iter_batches(ROWS_A_BLOCK, [group.number], use_threads=False)
                for number, batch in enumerate(batches, group.first_block):
                    done = min((number - group.first_block + 1) * ROWS_A_BLOCK / group.rows, 1)
                    share = (group.number + done) / file.num_row_groups
                    yield Block(number, partial(conform, batch, self.schema), share)


def open_parquet(stream: Stream, wanted: ColumnRequest) -> ParquetSource:
    """Open a Parquet file, which cannot be compressed again or come through a pipe."""
    if not stream.is_plain:
        raise ScreenError(f"{stream.name} is Parquet, which must be given as an unpacked file")
    with _opened(stream) as file:
        sample = next(file.iter_batches(SAMPLE_ROWS), None)
        if sample is None:
            sample = pa.RecordBatch.from_pylist([], file.schema_arrow)
    return ParquetSource(stream, *survey_typed(stream.name, sample, wanted), has_header=True)
