"""How likely an untried design is to earn a place among the best, by the surrogates."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, ndtr

from osc_featurize.fragments.library import Choices
from osc_screen.design.search.history import History
from osc_screen.design.search.surrogate import Floats, Terms, fit

FOCUS = 0.6
"""The fit weighs a design an eighth as much as the best if this share of all rank above it."""
PICKING_STEPS = 32


class Promise:
    """It fits a surrogate to the score, to each window's number, and to being eligible.

    `boldness` falls from 1 to 0 as a search turns from exploring to collecting the best.
    """

    def __init__(self, terms: Terms, history: History, boldness: float) -> None:
        self._terms, self._windows = terms, history.goal.windows
        self._doubt, self._crowding = 0.6 + 0.4 * boldness, 0.3 + 2 * boldness
        cells, known = terms.cells(history.choices), int(history.eligible.sum())
        values = history.values[:known]
        weights = (1 + np.arange(known) / (FOCUS * known)) ** -3.0
        self._score, *self._windowed = (
            fit(terms, cells[:, :known], column, weights) for column in values.T
        )
        self._eligibility = None
        if not history.eligible.all():
            eligible = history.eligible.astype(np.float32)
            self._eligibility = fit(terms, cells, eligible, np.ones(len(eligible)))
        self.bar = float(
            history.best_scores[-1] if len(history.best_scores) else values[:, 0].min()
        )
        """The score that a design must beat."""

    def of(self, choices: Choices, bars: Floats | None = None) -> Floats:
        """Return about the logarithm of each design's expected gain over the bar, or its own."""
        cells = self._terms.cells(choices)
        expected, spread = self._score.guess(cells)
        spread = spread * self._doubt
        lead = (expected - (self.bar if bars is None else bars)) / spread
        promise = log_ndtr(lead) + np.log(spread * np.logaddexp(0, lead.clip(min=-1)))
        for surrogate, (low, high) in zip(self._windowed, self._windows, strict=True):
            expected, spread = surrogate.guess(cells)
            below, above = ((end - expected) / (spread * self._doubt) for end in (low, high))
            # The second term still points towards the window where the chance is nil.
            distance = np.maximum(below, -above).clip(min=0)
            promise += np.log(ndtr(above) - ndtr(below) + 1e-7) - 0.01 * distance
        if self._eligibility:
            expected, spread = self._eligibility.guess(cells)
            promise += log_ndtr((expected - 0.5) / (spread * self._doubt + 0.1))
        return np.asarray(promise)

    def pick(self, choices: Choices, promises: Floats, count: int) -> NDArray[np.intp]:
        """Return `count` promising rows, of which few owe their promise to the same unknown."""
        cells = self._terms.cells(choices)
        shares = self._score.variances.take(cells)
        shares /= shares.sum(axis=0)
        crowds = np.zeros(len(self._score.variances), np.float32)
        promises, picked = promises.copy(), []
        for step in np.array_split(range(min(count, len(choices))), PICKING_STEPS):
            discounted = promises - self._crowding * (shares * crowds.take(cells)).sum(axis=0)
            rows = (-discounted).argsort(kind="stable")[: len(step)]
            promises[rows] = -np.inf
            np.add.at(crowds, cells[:, rows], 2 / max(len(step), 2))
            picked.append(rows)
        return np.concatenate(picked)
