"""A quick stand-in for the model, which guesses a design's numbers from its parts alone.

It is a ridge regression with an effect for each part, and for each two and three parts together.
The search refits it after every round, and uses it only to choose what the model scores next.
"""

import math
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from osc_featurize.fragments.library import Choices

Floats = NDArray[np.floating[Any]]
Cells = NDArray[np.intp]
"""[terms, designs]: a number among the cells of all the terms."""

MOST_JOINT_TERMS = 40
MOST_CELLS = 40_009
"""A term with more combinations of parts lets some share a cell. It is a prime, to spread them."""

# These three are shares of the scatter of the number that is fitted.
NOISE = 0.03
LEAST_INFLUENCE = 0.15
INTERACTION = 0.6
"""A joint effect is expected to be this much of the product of its axes' own effects."""


class Terms:
    """A term is a set of axes, and has a cell for each combination of their parts."""

    def __init__(self, lengths: list[int]) -> None:
        varied = [axis for axis, length in enumerate(lengths) if length > 1]
        joint = [*combinations(varied, 2), *combinations(varied, 3)]
        joint.sort(key=lambda axes: (len(axes), -math.prod(lengths[axis] for axis in axes)))
        self.axes = [(axis,) for axis in varied] + joint[:MOST_JOINT_TERMS]
        self._radices = [length + 1 for length in lengths]  # with one for UNUSED
        self.sizes = [self._size(axes) for axes in self.axes]

    def _size(self, axes: tuple[int, ...]) -> int:
        size = math.prod(self._radices[axis] for axis in axes)
        return size if len(axes) == 1 else min(size, MOST_CELLS)

    def cells(self, choices: Choices) -> Cells:
        """Return each design's cell in each term."""
        parts = np.ascontiguousarray(choices.T, np.intp) + 1
        cells = np.empty((len(self.axes), len(choices)), np.intp)
        start = 0
        for own, (first, *others), size in zip(cells, self.axes, self.sizes, strict=True):
            own[:] = parts[first]
            for axis in others:
                own *= self._radices[axis]
                own += parts[axis]
            if size == MOST_CELLS:
                own %= size
            own += start
            start += size
        return cells


class Surrogate(NamedTuple):
    """This is the fit of one number. Its tables have an entry for each cell of each term."""

    mean: float
    effects: Floats
    variances: Floats

    def guess(self, cells: Cells) -> tuple[Floats, Floats]:
        """Return each design's expected number, and how far off that may be."""
        spread = np.sqrt(self.variances.take(cells).sum(axis=0))
        return self.mean + self.effects.take(cells).sum(axis=0), spread


def fit(terms: Terms, cells: Cells, values: Floats, weights: Floats) -> Surrogate:
    """Fit the effects to the values of the scored designs, which lie in these cells."""
    mean = float(np.average(values, weights=weights))
    scatter = _scatter(values, weights) or 1.0
    targets = (values - mean) / scatter
    # A first fit of single parts shows which axes matter, and so how large each term may be.
    singles = {axes[0]: at for at, axes in enumerate(terms.axes) if len(axes) == 1}
    loose = np.full(sum(terms.sizes[: len(singles)]), 3.0)
    alone = _ridge(cells[: len(singles)], targets, weights, loose, steps=15)
    influence = {
        axis: _scatter(alone[cells[at]], weights) + LEAST_INFLUENCE for axis, at in singles.items()
    }
    by_term = [
        math.prod(influence[axis] for axis in axes) * INTERACTION ** (len(axes) - 1)
        for axes in terms.axes
    ]
    priors = np.repeat(np.square(by_term), terms.sizes)
    effects = _ridge(cells, targets, weights, priors / NOISE**2, steps=40)
    # The exact posterior would take too long. A cell's doubt shrinks with the designs seen in it.
    seen = np.bincount(cells.ravel(), np.tile(weights, len(cells)), len(priors))
    variances = (priors / (1 + 3 * seen) + NOISE**2 / len(cells)) * scatter**2
    return Surrogate(mean, (effects * scatter).astype(np.float32), variances.astype(np.float32))


def _scatter(values: Floats, weights: Floats) -> float:
    deviations = values - np.average(values, weights=weights)
    return math.sqrt(np.average(deviations**2, weights=weights))


def _ridge(cells: Cells, targets: Floats, weights: Floats, priors: Floats, steps: int) -> Floats:
    """Take some steps of conjugate gradients. `priors` are variances, in units of the noise."""
    is_seen = np.zeros(len(priors), np.bool_)
    is_seen[cells] = True
    columns = (is_seen.cumsum() - 1)[cells.T].ravel()
    roots, priors = np.sqrt(weights), priors[is_seen]
    row_starts = np.arange(0, cells.size + 1, len(cells))
    matrix = sparse.csr_array((roots.repeat(len(cells)), columns, row_starts))
    transposed = matrix.T
    normal = LinearOperator(
        (len(priors),) * 2, lambda x: transposed @ (matrix @ x) + x / priors, dtype=float
    )
    # With this preconditioner the large, well-known effects settle first.
    scaling = sparse.diags_array(priors / np.sqrt(1 + transposed @ roots))
    effects = np.zeros(len(is_seen))
    effects[is_seen], _ = cg(normal, transposed @ (roots * targets), maxiter=steps, M=scaling)
    return effects
