"""The Python interface for suggestions."""

from functools import partial

import numpy as np
import pyarrow as pa

from osc_featurize import Smiles, Texts
from osc_screen import arrow
from osc_screen.errors import ScreenError, WrongCall
from osc_screen.model.conditions import require_condition
from osc_screen.model.inputs import Conditions, Inputs
from osc_screen.parallel import ordered_map
from osc_screen.predict.encoded import Rows
from osc_screen.predict.predictions import Floats
from osc_screen.predict.selection import Selection, best_rows
from osc_screen.screener import Screener
from osc_screen.suggest.adviser import CHOSEN_FOR, Adviser

ROWS_AT_ONCE = 65_536


def suggest(
    screener: Screener,
    first: Smiles,
    second: Smiles | None = None,
    *,
    conditions: Conditions | None = None,
    grid: bool = True,
    count: int = 10,
    by: str | None = None,
    lowest: bool | None = None,
) -> pa.Table:
    """Return the experiments to do next, with their predictions and what each was chosen for.

    Args:
        screener: The model, usually one that `osc_train.train` made from your own devices.
        first: The molecules, or for pairs those of the first role.
        second: For pairs, the molecules of the second role.
        conditions: The values to try for each condition. One that is left out has its usual value.
        grid: Is every combination a candidate, as in `Screener.grid`? If not, the candidates are
            the rows of the columns, as in `Screener.predict`.
        count: How many experiments to suggest.
        by: The output to improve. By default it is the model's first.
        lowest: Whether lower is better. By default the model says.

    Example:
        Ten of all the ways to pair a donor with some acceptors, in two solvents::

            lab = Screener("lab")
            suggest(lab, donor, acceptors, conditions={"solvent": ["CF", "CB"]}, count=10)
    """
    if count < 1:
        raise WrongCall("count must be at least 1")
    screener, inputs = screener.inputs(first, second, conditions)
    manifest = screener.manifest
    goal = Selection(count, by or "", lowest).completed(manifest)
    adviser = Adviser(screener, goal.by, bool(goal.lowest), count)
    given = {
        require_condition(manifest.conditions, name).name: own
        for name, own in inputs.conditions.items()
    }
    cells = {own.name: given.get(own.name, Texts.of(own.usual)) for own in manifest.conditions}
    candidates = _Candidates(Inputs(inputs.molecules, cells), grid)

    def ranks_of(start: int) -> Floats:
        numbers = np.arange(start, min(start + ROWS_AT_ONCE, candidates.size))
        predictions = screener.run(candidates.inputs(numbers))
        return goal.ranks(adviser.ranking(predictions, partial(candidates.smiles, numbers)))

    parts = ordered_map(ranks_of, range(0, candidates.size, ROWS_AT_ONCE), screener.threads)
    ranks = np.concatenate([np.empty(0, np.float32), *parts])
    allowed = np.flatnonzero(~np.isnan(ranks))
    if not len(allowed):
        raise ScreenError("no candidate can be suggested; Screener.predict's notes say why")
    shortlist = allowed[best_rows(ranks[allowed], adviser.shortlist_size)]
    rows, reasons = adviser.choose(candidates.inputs(shortlist))
    chosen = candidates.inputs(shortlist[rows])
    own = dict(zip(manifest.inputs, chosen.molecules, strict=True)) | dict(chosen.conditions)
    columns = {name: arrow.from_texts(column) for name, column in own.items()}
    columns |= screener.run(chosen).to_arrow()
    return pa.table(columns | {CHOSEN_FOR: arrow.strings(reasons)})


class _Candidates:
    """These are the rows, or all the combinations, of some columns. Each has a number."""

    def __init__(self, inputs: Inputs, grid: bool) -> None:
        self._inputs, self._grid = inputs, grid
        columns = [*inputs.molecules, *inputs.conditions.values()]
        self._columns = [arrow.from_texts(column) for column in columns]
        self._shape = [len(column) for column in columns]
        self.size = int(np.prod(self._shape)) if grid else len(inputs)

    def inputs(self, numbers: Rows) -> Inputs:
        columns = [Texts.of(column) for column in self._take(numbers)]
        roles = len(self._inputs.molecules)
        return Inputs(
            columns[:roles], dict(zip(self._inputs.conditions, columns[roles:], strict=True))
        )

    def smiles(self, numbers: Rows, rows: Rows) -> list[pa.Array]:
        return self._take(numbers[rows])[: len(self._inputs.molecules)]

    def _take(self, numbers: Rows) -> list[pa.Array]:
        if self._grid:
            places = list(np.unravel_index(numbers, self._shape))
        else:  # a column of one goes with every row
            places = [numbers % length for length in self._shape]
        pairs = zip(self._columns, places, strict=True)
        return [column.take(arrow.numbers(own)) for column, own in pairs]
