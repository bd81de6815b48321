"""Takes the blocks' results in order, and makes the output of them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Protocol

import pyarrow as pa

from osc_screen.errors import WrongCall
from osc_screen.model.manifest import Manifest
from osc_screen.predict.best import Best
from osc_screen.predict.nearest import SIMILARITY
from osc_screen.writing.destination import Destination, PartialFile
from osc_screen.writing.text import TextFormat

ROWS_A_GROUP = 65536
BYTES_A_GROUP = 32 << 20
BYTES_A_BATCH = 4 << 20
EMBEDDING_DECIMALS = 5
SIMILARITY_DECIMALS = 3
_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}


@dataclass(frozen=True)
class ParquetFormat:
    """This writes Parquet, in row groups of bounded size."""

    metadata: Mapping[str, str]

    def write(self, file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
        """Write a whole file."""
        import pyarrow.parquet as pq

        with pq.ParquetWriter(
            file,
            schema.with_metadata(dict(self.metadata)),
            compression="zstd",
            use_dictionary=["model", "status", "note"],
        ) as writer:
            group: list[pa.RecordBatch] = []
            rows = size = 0
            for batch in batches:
                group.append(batch)
                rows, size = rows + len(batch), size + batch.nbytes
                if rows >= ROWS_A_GROUP or size >= BYTES_A_GROUP:
                    writer.write_table(pa.Table.from_batches(group))
                    group, rows, size = [], 0, 0
            if group:
                writer.write_table(pa.Table.from_batches(group))


Format = TextFormat | ParquetFormat


def format_for(
    path: Path | None, decimals: Mapping[str, int], metadata: Mapping[str, str]
) -> Format:
    """Return the format that a file's name asks for. Standard output gets CSV.

    Text keeps `decimals` of the float32 columns that it names, and Parquet keeps `metadata`.
    """
    suffixes = [suffix.lower() for suffix in path.suffixes] if path else []
    compression = _COMPRESSIONS.get(suffixes[-1]) if suffixes else None
    if compression:
        suffixes.pop()
    suffix = suffixes[-1] if suffixes else ""
    if suffix in (".parquet", ".pq") and not compression:
        return ParquetFormat(metadata)
    if suffix not in (".csv", ".tsv", ".txt", ""):
        raise WrongCall(
            f"cannot write {path}: name the output .csv, .tsv (either with .gz or .zst) or .parquet"
        )
    return TextFormat("\t" if suffix == ".tsv" else ",", compression, decimals)


def decimals_of(manifest: Manifest, results: Collection[str]) -> dict[str, int]:
    """Return the decimals that text keeps of those of a model's columns that are in `results`."""
    decimals = {"embedding": EMBEDDING_DECIMALS, SIMILARITY: SIMILARITY_DECIMALS}
    for output in manifest.outputs:
        decimals[output.column] = decimals[output.error_column] = output.written_decimals
    return {name: count for name, count in decimals.items() if name in results}


class Sink(Protocol):
    """A sink takes the units' rows in order."""

    def add(self, rows: Any) -> None:
        """Take one unit's rows."""

    def finish(self) -> None:
        """Complete the output, and give it its name."""


class TextSink:
    """This sink sends the workers' text straight out."""

    def __init__(self, destination: Destination, header: bytes) -> None:
        self._destination = destination
        if not destination.resumed:
            destination.file.write(header)

    def add(self, rows: bytes) -> None:
        """Write one unit's lines."""
        self._destination.file.write(rows)

    def finish(self) -> None:
        """Give the output its name."""
        self._destination.publish()


class BatchSink:
    """This sink writes Parquet at the end. Until then the partial file holds Arrow batches."""

    def __init__(self, destination: Destination, format: Format, schema: pa.Schema) -> None:
        if not isinstance(destination, PartialFile):
            raise WrongCall("Parquet cannot go to a pipe or a device; name a file with -o")
        self._destination, self._format, self._schema = destination, format, schema

    def add(self, rows: pa.RecordBatch) -> None:
        """Keep one unit's rows in the partial file."""
        _spool(self._destination, rows)

    def finish(self) -> None:
        """Write the kept rows in their real format."""
        batches = _spooled(self._destination, self._schema)
        self._destination.publish(lambda file: self._format.write(file, self._schema, batches))


class BestSink:
    """This sink writes the best rows. The partial file holds those that were once among them."""

    def __init__(self, destination: Destination, format: Format, best: Best) -> None:
        self._destination, self._format, self._best = destination, format, best
        if destination.resumed:
            for batch in _spooled(destination, best.schema):
                best.add(batch)

    def add(self, rows: pa.RecordBatch) -> None:
        """Let one unit's rows compete."""
        for batch in self._best.add(rows):
            _spool(self._destination, batch)

    def choose(
        self, finish: Callable[[pa.RecordBatch], pa.RecordBatch]
    ) -> tuple[pa.RecordBatch, int]:
        """Settle the rows to write. Return them, and how many out of domain lost a place."""
        kept, passed_over = self._best.result()
        self._kept = finish(kept)
        return self._kept, passed_over

    def finish(self) -> None:
        """Write the rows that were chosen."""
        kept = self._kept
        step = max(BYTES_A_BATCH * len(kept) // max(kept.nbytes, 1), 1)
        batches = (kept.slice(at, step) for at in range(0, len(kept), step))
        self._destination.publish(lambda file: self._format.write(file, kept.schema, batches))


def _spool(destination: Destination, batch: pa.RecordBatch) -> None:
    if isinstance(destination, PartialFile) and len(batch):
        destination.file.write(batch.serialize())


def _spooled(destination: Destination, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    destination.file.seek(0)
    for message in pa.ipc.MessageReader.open_stream(pa.PythonFile(destination.file, "r")):
        yield pa.ipc.read_record_batch(message, schema)
