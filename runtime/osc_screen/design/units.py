"""Some designs as a unit of a screening job: put together, screened, and given their columns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from osc_featurize import Texts
from osc_featurize.fragments.library import Choices
from osc_screen import arrow
from osc_screen.design.space import Space
from osc_screen.job.tasks import Position, Records
from osc_screen.model.inputs import Inputs
from osc_screen.predict.crossing import Crossing
from osc_screen.predict.encoded import Rows
from osc_screen.predict.predictions import Predictions
from osc_screen.screener import Screener


@dataclass(frozen=True)
class Setup:
    """This is how a space's designs go into a model."""

    space: Space
    sides_by_role: Sequence[int]
    """Which of the space's sides has each of the model's roles."""
    partner_role: str
    """The role of the second side, if there is one."""
    settings: Mapping[str, Sequence[str]]
    """The values of --set, with which every design is crossed."""
    needs_all_sa_scores: bool = False
    """Are rows selected by them? Otherwise only the kept rows get one."""

    @property
    def smiles_names(self) -> list[str]:
        """These are the columns of SMILES, by side."""
        return ["smiles", self.partner_role][: len(self.space.sides)]

    @property
    def sa_score_names(self) -> list[str]:
        """These are the columns for the ease of synthesis, one for each side that is designed."""
        designed = sum(side.is_designed for side in self.space.sides)
        return ["sa_score", f"{self.partner_role}_sa_score"][:designed]

    @property
    def rows_a_design(self) -> int:
        """A design has a row for each combination of the settings."""
        return math.prod(map(len, self.settings.values()))


@dataclass(frozen=True)
class Designs:
    """This unit has designs one by one, or every combination of a range of each side's."""

    position: Position
    share: float
    setup: Setup
    designs: Choices | Sequence[range]

    def screen(self, screener: Screener, embeddings: bool) -> tuple[Predictions, Records]:
        """Put the molecules together, and predict for them."""
        setup, space = self.setup, self.setup.space
        if isinstance(self.designs, np.ndarray):
            by_side = [own for _, own in space.split(self.designs)]
            tables = [0] * len(by_side)
        else:
            ranges = zip(space.sides, self.designs, strict=True)
            by_side = [side.library.numbered(np.arange(r.start, r.stop)) for side, r in ranges]
            tables = list(range(len(by_side)))
        smiles = [side.library.smiles(own) for side, own in zip(space.sides, by_side, strict=True)]
        inputs = Inputs.of([smiles[side] for side in setup.sides_by_role], setup.settings)
        if screener.manifest.has_head:
            crossing = self._crossing(screener, inputs, tables)
            predictions = screener.engine.run_part(crossing, 0, len(crossing), embeddings)
        else:
            crossing = Crossing([len(smiles[0])], [])
            predictions = screener.run(inputs, embeddings)
        records = DesignRecords(setup, by_side, tables, crossing)
        if setup.needs_all_sa_scores:
            predictions = replace(predictions, added=records.sa_scores(smiles))
        return predictions, records

    def _crossing(self, screener: Screener, inputs: Inputs, tables: list[int]) -> Crossing:
        """Encode the inputs, and count them by side rather than by role, as `tables` says."""
        by_role = screener.engine.cross(inputs, as_grid=True)
        places = [tables[side] for side in self.setup.sides_by_role]
        places += range(len(places), len(by_role.sizes))
        sizes = [1] * len(places)
        for place, size in zip(places, by_role.sizes, strict=True):
            sizes[place] = size
        return Crossing(sizes, [side._replace(table=places[side.table]) for side in by_role.sides])


@dataclass(frozen=True)
class DesignRecords:
    """These records make their text only for the rows that are asked for."""

    setup: Setup
    by_side: Sequence[Choices]
    tables: Sequence[int]
    """The table of `crossing` that counts each side's choices. The settings' tables follow."""
    crossing: Crossing

    def columns(self, rows: Rows | None) -> dict[str, pa.Array]:
        """Return the SMILES, the names of the parts, and the settings."""
        columns = self.setup.space.columns(self._choices(rows), self.setup.partner_role)
        own_rows = self._rows_of_tables(rows)[len(self.tables) :]
        for (name, cells), own in zip(self.setup.settings.items(), own_rows, strict=False):
            columns[name] = arrow.strings(cells).take(arrow.numbers(own))
        return columns

    def smiles(self, rows: Rows | None) -> list[pa.Array]:
        """Return the SMILES of each role."""
        by_side = self.setup.space.smiles(self._choices(rows))
        return [arrow.from_texts(by_side[side]) for side in self.setup.sides_by_role]

    def names(self, rows: Rows) -> list[list[str]]:
        """Return the ids of each role."""
        columns = self.columns(rows)
        by_side = ["id", f"{self.setup.partner_role}_id"]
        return [columns[by_side[side]].to_pylist() for side in self.setup.sides_by_role]

    def sa_scores(self, smiles: Sequence[Texts]) -> dict[str, np.ndarray]:
        """Return every row's ease of synthesis, given the SMILES of each side's choices."""
        from osc_screen.predict.synthesis import sa_scores  # slow to import

        own_rows = self._rows_of_tables(None)
        return {
            name: arrow.floats_or_nan(sa_scores(texts))[own_rows[table]]
            for name, texts, table in zip(
                self.setup.sa_score_names, smiles, self.tables, strict=False
            )
        }

    def _rows_of_tables(self, rows: Rows | None) -> list[Rows]:
        return self.crossing.rows_of(np.arange(len(self.crossing)) if rows is None else rows)

    def _choices(self, rows: Rows | None) -> Choices:
        own_rows = self._rows_of_tables(rows)
        sides = zip(self.by_side, self.tables, strict=True)
        return np.hstack([choices[own_rows[table]] for choices, table in sides])
