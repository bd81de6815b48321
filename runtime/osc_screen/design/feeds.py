"""The two ways in which a space feeds a screening job: all its designs, or those of a search."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from osc_featurize import Texts
from osc_screen import arrow
from osc_screen.design.units import Designs, Setup
from osc_screen.job.feed import Feed
from osc_screen.job.tasks import Position, Unit
from osc_screen.job.work import Feedback, Result, Work
from osc_screen.parallel import ordered_map
from osc_screen.predict.selection import Selection

MOLECULES_A_UNIT = 2048
PARTNERS_A_UNIT = 512
WRITTEN_ROWS_A_UNIT = 16_384
RANKED_ROWS_A_UNIT = 131_072
UNITS_A_ROUND = 8
SA_SCORE_DECIMALS = 2


class Listing(Feed):
    """This feed gives every design of a space."""

    def __init__(self, setup: Setup, selection: Selection, remarks: list[str]) -> None:
        self.setup, self._remarks = setup, remarks
        space = setup.space
        nothing = np.empty((0, len(space.axes)), np.int32)
        names = [*space.columns(nothing, setup.partner_role), *setup.settings]
        self.schema = pa.schema((name, arrow.TEXT) for name in names)
        self.smiles_names = [setup.smiles_names[side] for side in setup.sides_by_role]
        if not space.sides[-1].is_designed:
            self.screened_role = setup.sides_by_role.index(0)
            self.capped_roles = [space.repeat_units and side == 1 for side in setup.sides_by_role]
        if selection.top or setup.needs_all_sa_scores:
            self.added = dict.fromkeys(setup.sa_score_names, SA_SCORE_DECIMALS)

    def identity(self) -> Any:
        """Return a hash of the parts."""
        return self.setup.space.checksum()

    def describe(self) -> str:
        """Name the space and its partners."""
        return f"designs of {self.setup.space.name}"

    def rounds(self, work: Work) -> Iterator[Iterator[Unit]]:
        """Yield the only round."""
        self.setup.space.check_listable()
        yield self._tiles(RANKED_ROWS_A_UNIT if work.selection.top else WRITTEN_ROWS_A_UNIT)

    def _tiles(self, most_rows: int) -> Iterator[Unit]:
        """Cut pairs into tiles, in which few molecules are encoded for many rows."""
        first, *second = (range(side.library.size) for side in self.setup.space.sides)
        partners = second[0] if second else range(1)
        width = min(len(partners), PARTNERS_A_UNIT)
        height = min(max(most_rows // (width * self.setup.rows_a_design), 1), MOLECULES_A_UNIT)
        number = 0
        for top in first[::height]:
            own = first[top : top + height]
            for left in partners[::width]:
                tile = [own, partners[left : left + width]] if second else [own]
                yield Designs(Position(0, number), own.stop / len(first), self.setup, tile)
                number += 1

    def finish(self, kept: pa.RecordBatch) -> pa.RecordBatch:
        """Add how hard each designed molecule is to make."""
        from osc_screen.predict.synthesis import sa_scores  # slow to import

        for name, column in zip(self.added, self.setup.smiles_names, strict=False):
            kept = kept.append_column(name, sa_scores(Texts.of(kept[column])))
        return kept

    def extent(self) -> str:
        """Say whether the space was scored whole or searched."""
        return f"went through all {self.setup.space.size:,} designs"

    def remarks(self) -> list[str]:
        """Say how much of the space was scored, and what was decided on the user's behalf."""
        return [self.extent(), *self._remarks]


class Searching(Listing):
    """This feed gives the designs that a search picks, round by round."""

    wants_feedback = True

    def __init__(
        self, setup: Setup, selection: Selection, remarks: list[str], budget: int, seed: int
    ) -> None:
        super().__init__(setup, selection, remarks)
        self._budget, self._seed = budget, seed
        self._feedback: list[Feedback] = []
        self._scored, self._own_budget = 0, budget

    def identity(self) -> Any:
        """Return a hash of the parts, and all else that steers the search."""
        return [super().identity(), self._budget, self._seed]

    def rounds(self, work: Work) -> Iterator[Iterator[Unit]]:
        """Yield each round's units. A resumed search scores its earlier rounds again, unwritten."""
        from osc_screen.design.search.history import Goal  # SciPy is slow to import
        from osc_screen.design.search.rounds import Search

        selection, (shard, shards) = work.selection, work.shard
        assert selection.top
        windows = tuple((low, high) for _, low, high in selection.ranges)
        goal = Goal(selection.top, bool(selection.lowest), windows)
        self._own_budget = len(range(shard, self._budget, shards))
        search = Search(self.setup.space, goal, self._own_budget, self._seed, work.shard)
        for number, choices in enumerate(search.rounds()):
            count = max(
                min(UNITS_A_ROUND, len(choices) // 100), len(choices) // MOLECULES_A_UNIT + 1
            )
            # These positions make every unit this shard's own.
            units = [
                Designs(
                    Position(number, at * shards + (shard - number) % shards), 0, self.setup, own
                )
                for at, own in enumerate(np.array_split(choices, count))
            ]
            self._feedback = []
            done = [unit for unit in units if not work.is_due(unit)]
            for result in ordered_map(work, done, work.screener.threads):
                self.learn(result)
            if len(done) < len(units):
                yield iter(units)
            search.history.add(choices, *self._best_settings(selection))
            self._scored = len(search.history)

    def learn(self, result: Result) -> None:
        """Keep a unit's numbers for the search."""
        assert result.feedback
        self._feedback.append(result.feedback)

    def _best_settings(self, selection: Selection) -> Feedback:
        """Return the round's numbers by design. Of a design's rows under --set, the best counts."""
        values, eligible = map(np.concatenate, zip(*self._feedback, strict=True))
        missed = np.zeros(len(values), np.float32)
        for column, (_, low, high) in zip(values.T[1:], selection.ranges, strict=True):
            missed += np.abs(column - column.clip(low, high))
        keys = selection.ranks(values[:, 0]), missed, ~eligible
        each = self.setup.rows_a_design
        rows = np.lexsort([key.reshape(-1, each) for key in keys])[:, 0]
        rows += np.arange(0, len(values), each)
        return Feedback(values[rows], eligible[rows])

    def extent(self) -> str:
        """Say how many designs were scored, and why the search ended."""
        why = "it found nothing better"
        if self._scored >= self._own_budget:
            why = "the --budget was spent"
        return f"searched {self._scored:,} of {self.setup.space.size:,} designs, until {why}"
