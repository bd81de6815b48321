"""--top, --range and --new: which rows to keep."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from osc_screen.model.manifest import Manifest
from osc_screen.predict.predictions import Floats, Predictions
from osc_screen.predict.status import Flags
from osc_screen.predict.variety import pool_size, shortlist

LEFT_OUT = -1
"""The group of rows that are out of domain, which are ranked only to be counted."""

Rows = NDArray[np.intp]
SmilesOf = Callable[[Rows], list[pa.Array]]


def best_rows(ranks: Floats, count: int) -> Rows:
    """Return the rows of the lowest ranks, best first. Of equal ones the earlier wins."""
    rows = np.arange(len(ranks))
    if len(ranks) > count:
        rows = np.flatnonzero(ranks <= np.partition(ranks, count - 1)[count - 1])
    return rows[ranks[rows].argsort(kind="stable")[:count]]


class Range(NamedTuple):
    """This is a window on one column, with both ends included."""

    column: str
    low: float
    high: float


@dataclass(frozen=True)
class Selection:
    """A selection keeps the rows inside all its ranges, or the best `top` for each model."""

    top: int | None = None
    by: str = ""
    """The column that ranks the rows; by default the first output."""
    lowest: bool | None = None
    """Is lower better? By default the model says."""
    ranges: tuple[Range, ...] = ()
    include_out_of_domain: bool = False
    new: bool = False
    """Leave out what the model learnt from."""
    diverse: bool = False
    """Trade a little score for rows that differ from each other."""
    distinct: bool = False
    """Keep each molecule only once, however it is spelt."""

    def __bool__(self) -> bool:
        return bool(self.top or self.ranges or self.new)

    def completed(self, manifest: Manifest) -> Selection:
        """Fill in the column to rank by and its better direction, where they were left open."""
        by = self.by or manifest.outputs[0].column
        lowest = self.lowest
        if lowest is None:
            named = [output for output in manifest.outputs if by in (output.name, output.column)]
            lowest = any(output.better == "lower" for output in named)
        return replace(self, by=by, lowest=lowest)

    @property
    def columns(self) -> list[str]:
        """These are the columns that it looks at: the one to rank by, and those of the ranges."""
        windows = [name for name, _, _ in self.ranges]
        return [self.by, *windows] if self.top else windows

    def ranks(self, values: Floats) -> Floats:
        """Turn values of the `by` column into ranks, of which the lowest is best."""
        return values if self.lowest else -values

    def ranks_of(self, predictions: Predictions) -> Floats:
        """Return each row's rank, which is NaN for a row that cannot be ranked."""
        if predictions.ranking is not None:
            return self.ranks(predictions.ranking)
        return self.ranks(predictions.column(self.by))

    def eligible(self, predictions: Predictions) -> Flags:
        """Say which rows could be kept, were it not for the ranges."""
        if self.new and predictions.is_new is not None:
            return predictions.has_prediction & predictions.is_new
        return predictions.has_prediction

    def groups(self, predictions: Predictions) -> NDArray[np.int8]:
        """Return the group within which each row is ranked: its model, or LEFT_OUT."""
        if predictions.ranking is not None:
            return predictions.model_numbers
        return np.where(predictions.has_prediction, predictions.model_numbers, np.int8(LEFT_OUT))

    def apply(
        self, predictions: Predictions, smiles_of: SmilesOf | None = None
    ) -> tuple[Rows, int]:
        """Return the rows to pass on, and how many the ranges lost for being out of domain.

        For --top the best rows out of domain are passed on too, so that they can be counted.
        """
        inside = predictions.verdicts.is_read
        if self.new and predictions.is_new is not None:
            inside &= predictions.is_new
        for name, low, high in self.ranges:
            values = predictions.column(name)
            inside &= (values >= low) & (values <= high)
        if not self.top:
            kept = inside & predictions.has_prediction
            return np.flatnonzero(kept), int(inside.sum() - kept.sum())
        ranks, groups = self.ranks_of(predictions), self.groups(predictions)
        inside &= ~np.isnan(ranks)
        chosen = [np.empty(0, np.intp)]
        for group in (*range(len(predictions.models) or 1), LEFT_OUT):
            rows = np.flatnonzero(inside & (groups == group))
            chosen.append(self._best(rows, ranks[rows], None if group == LEFT_OUT else smiles_of))
        return np.concatenate(chosen), 0

    def _best(self, rows: Rows, ranks: Floats, smiles_of: SmilesOf | None) -> Rows:
        """Return the best of these rows, and enough others for a diverse choice among them."""
        assert self.top
        if smiles_of is None or not (self.distinct or self.diverse):
            return rows[best_rows(ranks, self.top)]
        if not self.distinct:
            return rows[best_rows(ranks, pool_size(self.top))]
        places, _ = shortlist(ranks, lambda some: smiles_of(rows[some]), self.top, self.diverse)
        return rows[places]
