"""The pieces into which a run is cut. Each is screened on its own, by any thread or machine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np
import pyarrow as pa

from osc_featurize import Texts
from osc_screen import arrow
from osc_screen.model.inputs import Inputs, read_as_polymers
from osc_screen.predict.crossing import Crossing
from osc_screen.predict.encoded import Rows
from osc_screen.predict.predictions import Predictions
from osc_screen.reading import Block, Source
from osc_screen.reading.columns import naming_column
from osc_screen.screener import Screener

LONGEST_NAME = 200


class Position(NamedTuple):
    """This is a unit's place in its run. Units are screened in the order of their positions."""

    file: int
    unit: int


class Records(Protocol):
    """These are the rows that a unit screened, as its input had them."""

    def columns(self, rows: Rows | None) -> dict[str, pa.Array]:
        """Return the input's own columns, for some rows or for all."""

    def smiles(self, rows: Rows | None) -> list[pa.Array]:
        """Return the SMILES of each role, as the model was given them."""

    def names(self, rows: Rows) -> list[list[str]]:
        """Return the rows' names in each file that they come from."""


class Unit(Protocol):
    """A unit is a piece of a run. It can be pickled."""

    @property
    def position(self) -> Position:
        """This is its place in the run."""

    @property
    def share(self) -> float:
        """This share of its file is done when it is."""

    def screen(self, screener: Screener, embeddings: bool) -> tuple[Predictions, Records]:
        """Predict for its rows."""


@dataclass(frozen=True)
class TableRecords:
    """These records are the rows of one table."""

    batch: pa.RecordBatch
    smiles_columns: list[int]
    molecules: list[pa.Array] | None = None
    """The SMILES columns with their repeat units read, if --repeat-units applies to any."""

    @classmethod
    def read(
        cls, batch: pa.RecordBatch, smiles_columns: list[int], are_capped: Sequence[bool]
    ) -> Self:
        """Take a batch, and read the SMILES columns that hold capped units as polymers."""
        records = cls(batch, smiles_columns)
        if not any(are_capped):
            return records
        molecules = [
            arrow.from_texts(read_as_polymers(Texts.of(column))) if is_capped else column
            for column, is_capped in zip(records.smiles(None), are_capped, strict=True)
        ]
        return cls(batch, smiles_columns, molecules)

    @classmethod
    def of(cls, source: Source, batch: pa.RecordBatch) -> Self:
        """Take a batch of a source's rows."""
        return cls.read(batch, source.smiles_columns, source.repeat_units)

    def columns(self, rows: Rows | None) -> dict[str, pa.Array]:
        """Return the table's own columns, for some rows or for all."""
        batch = self.batch if rows is None else self.batch.take(arrow.numbers(rows))
        return dict(zip(batch.schema.names, batch.columns, strict=True))

    def smiles(self, rows: Rows | None) -> list[pa.Array]:
        """Return the SMILES columns, as the model is given them."""
        columns = self.molecules or [self.batch[at].cast(arrow.TEXT) for at in self.smiles_columns]
        return columns if rows is None else [c.take(arrow.numbers(rows)) for c in columns]

    def names(self, rows: Rows) -> list[list[str]]:
        """Return the rows' ids or names, or else their SMILES."""
        at = naming_column(self.batch.schema.names, self.smiles_columns)
        column = self.batch[self.smiles_columns[-1] if at is None else at]
        names = arrow.as_text(column.take(arrow.numbers(rows))).to_pylist()
        return [[(name or "")[:LONGEST_NAME] for name in names]]


@dataclass(frozen=True)
class Molecules:
    """This unit is a block of a file of single molecules, which the worker parses."""

    position: Position
    share: float
    block: Block
    smiles_columns: list[int]
    are_capped: Sequence[bool]

    def screen(self, screener: Screener, embeddings: bool) -> tuple[Predictions, Records]:
        """Parse the block, and predict for its rows."""
        records = TableRecords.read(self.block.load(), self.smiles_columns, self.are_capped)
        return screener.run(Inputs.of(records.smiles(None)), embeddings), records


def molecule_units(file: int, source: Source, span: object = None) -> Iterator[Unit]:
    """Yield a unit for each block of a file, or of one of its spans."""
    for block in source.blocks(span):
        position = Position(file, block.number)
        yield Molecules(position, block.share, block, source.smiles_columns, source.repeat_units)


@dataclass(frozen=True)
class CrossedRows:
    """This unit is a run of the combinations of some tables, whose cells are already encoded."""

    position: Position
    share: float
    tables: Sequence[TableRecords]
    """A block of an input, then the partners if there are any, then a table for each --set."""
    molecule_tables: Sequence[int]
    """The tables that have molecules, in the order of the model's roles."""
    crossing: Crossing
    start: int
    stop: int
    before: int
    """How many rows of the inputs came before this block."""

    def screen(self, screener: Screener, embeddings: bool) -> tuple[Predictions, Records]:
        """Run the head on its combinations."""
        return screener.engine.run_part(self.crossing, self.start, self.stop, embeddings), self

    def columns(self, rows: Rows | None) -> dict[str, pa.Array]:
        """Return the columns of all the tables."""
        columns: dict[str, pa.Array] = {}
        for table, own in zip(self.tables, self._rows_of_tables(rows), strict=True):
            columns |= table.columns(own)
        return columns

    def smiles(self, rows: Rows | None) -> list[pa.Array]:
        """Return the SMILES of each role."""
        own = self._rows_of_tables(rows)
        return [column for at in self.molecule_tables for column in self.tables[at].smiles(own[at])]

    def names(self, rows: Rows) -> list[list[str]]:
        """Return the rows' names in each table that has molecules."""
        own = self._rows_of_tables(rows)
        return [names for at in self.molecule_tables for names in self.tables[at].names(own[at])]

    def _rows_of_tables(self, rows: Rows | None) -> list[Rows]:
        combinations = np.arange(self.start, self.stop) if rows is None else rows + self.start
        return self.crossing.rows_of(combinations)


class GridPart(CrossedRows):
    """This unit is a part of the grid of --with."""

    def places(self) -> Rows:
        """Return [2, rows]: each pair's place along the first role's side, and the second's."""
        own, partners, *_ = self._rows_of_tables(None)
        return np.stack((own + self.before, partners))[list(self.molecule_tables)]

    def side_names(self, most: int) -> list[dict[str, str]]:
        """Return the names of each role's first molecules, as far as they are here, by place."""
        sides = []
        for table, start in zip(self.tables, (self.before, 0), strict=False):
            [names] = table.names(np.arange(min(most - start, len(table.batch))))
            sides.append({str(place): name for place, name in enumerate(names, start)})
        return [sides[at] for at in self.molecule_tables]
