"""What a search is looking for, and what it remembers of the designs that were scored."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from osc_featurize.fragments.library import Choices
from osc_screen.design.search.surrogate import Floats

BEST_REMEMBERED = 5000
OTHERS_REMEMBERED = 3000
MISS_COST = 2.0
"""What lying one standard deviation outside a window costs, in those of the score."""


class Goal(NamedTuple):
    """A search looks for the `top` designs that have the best score and lie in all windows."""

    top: int
    lowest: bool = False
    windows: tuple[tuple[float, float], ...] = ()


class History:
    """It knows every design that was tried, but keeps the numbers of only some thousands.

    Those are in order of merit: the eligible ones first, by their score less what they miss the
    windows by. A score is higher for a better design, whichever way the model's column runs.
    """

    def __init__(
        self, goal: Goal, axes: int, rng: np.random.Generator, shard: tuple[int, int]
    ) -> None:
        self.goal, self._rng, self._shard = goal, rng, shard
        # A design's key depends on no seed, so that all shards agree on whose it is.
        self._multipliers = 2 * np.random.default_rng(0).integers(2**62, size=axes) + 1
        self._tried = np.empty(0, np.int64)
        self.choices: Choices = np.empty((0, axes), np.int32)
        self.values: Floats = np.empty((0, 1 + len(goal.windows)), np.float32)
        """The score, and then the number that each window is about."""
        self.eligible = np.empty(0, np.bool_)
        self.best_scores: Floats = np.empty(0, np.float32)
        """Of the best `top` designs that are eligible and within the windows, best first."""

    def __len__(self) -> int:
        return len(self._tried)

    def untried(self, choices: Choices) -> NDArray[np.intp]:
        """Return the first row of each distinct design that is this shard's and is untried."""
        keys = choices @ self._multipliers
        index, count = self._shard
        own = np.flatnonzero((keys >> 32) % count == index)
        keys, firsts = np.unique(keys[own], return_index=True)
        rows = own[firsts]
        if len(self._tried):
            rows = rows[self._tried.take(self._tried.searchsorted(keys), mode="clip") != keys]
        return np.sort(rows)

    def add(self, choices: Choices, values: Floats, eligible: NDArray[np.bool_]) -> None:
        """Record a round's designs, with the ranked column and then each window's column."""
        keys = np.sort(choices @ self._multipliers)
        self._tried = np.insert(self._tried, self._tried.searchsorted(keys), keys)
        eligible = eligible & np.isfinite(values).all(axis=1)
        values = np.where(eligible[:, None], values, 0)
        if self.goal.lowest:
            values[:, 0] *= -1
        scores = values[eligible & ~self._misses(values).any(axis=1), 0]
        self.best_scores = np.sort(np.append(self.best_scores, scores))[::-1][: self.goal.top]

        choices, values = np.vstack((self.choices, choices)), np.vstack((self.values, values))
        eligible = np.append(self.eligible, eligible)
        rows = np.flatnonzero(eligible)
        if len(rows):
            rows = rows[(-self._merits(values[rows])).argsort(kind="stable")]
        rows = np.append(rows, np.flatnonzero(~eligible))
        best = min(max(BEST_REMEMBERED, self.goal.top), int(eligible.sum()))
        others = best + np.sort(self._rng.permutation(len(rows) - best)[:OTHERS_REMEMBERED])
        rows = np.append(rows[:best], rows[others])
        self.choices, self.values, self.eligible = choices[rows], values[rows], eligible[rows]

    def _misses(self, values: Floats) -> Floats:
        low, high = np.array(self.goal.windows, np.float32).reshape(-1, 2).T
        return np.asarray(np.maximum(low - values[:, 1:], values[:, 1:] - high).clip(min=0))

    def _merits(self, values: Floats) -> Floats:
        scatter = values.std(axis=0) + 1e-9
        # A design gains nothing by a score that no design within the windows comes near.
        ceiling = self.best_scores[0] if len(self.best_scores) else values[:, 0].min()
        missed = (self._misses(values) / scatter[1:]).sum(axis=1)
        return np.asarray(np.minimum(values[:, 0], ceiling) / scatter[0] - MISS_COST * missed)
