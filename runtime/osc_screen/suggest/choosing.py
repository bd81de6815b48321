"""Chooses a batch of experiments, each for what it may add to those chosen before it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from osc_screen.suggest.likeness import Likeness

Floats = NDArray[np.floating[Any]]

# These three are in units of a row's 90% half-width.
OPTIMISM = 1.5
"""The boldest pick is hoped to beat its prediction by so much."""
TWIN_COST = 0.5
"""Every pick loses so much for being nearly the same as an earlier one."""
RELATIVE_COST = 1.0
"""The boldest pick also loses up to so much for being merely like the earlier ones."""

# A higher power of the likeness leaves only closer rows.
TWIN_POWER, RELATIVE_POWER = 12, 2
BOLDNESS_POWER = 6
"""Boldness rises from 0 to 1 through the batch, so late that about its last third explores."""


class Suggestions(NamedTuple):
    """These are the chosen rows, in the order of choosing, and why each was chosen."""

    rows: NDArray[np.intp]
    reasons: list[str]


def places(scores: Floats, errors: Floats) -> NDArray[np.intp]:
    """Return each row's place, from 0, by its score or by the boldest hope, whichever is better."""
    by_score, by_hope = ((-own).argsort().argsort() for own in (scores, scores + OPTIMISM * errors))
    return np.asarray(np.minimum(by_score, by_hope))


def choose(scores: Floats, errors: Floats, likeness: Likeness, count: int) -> Suggestions:
    """Choose `count` rows by their scores (higher is better), 90% half-widths and likeness.

    A row is `promising` if it is among the best `count` by its score alone, and `uncertain` if it
    is among them only by its hope. It is `different` if it needed its unlikeness to the others.
    """
    count = min(count, len(scores))
    no_twin, no_relative = np.ones(len(scores)), np.ones(len(scores))
    rows: list[int] = []
    reasons = []
    for boldness in np.linspace(0, 1, count) ** BOLDNESS_POWER:
        hopes = scores + boldness * OPTIMISM * errors
        costs = TWIN_COST * (1 - no_twin) + boldness * RELATIVE_COST * (1 - no_relative)
        worth = hopes - costs * errors
        worth[rows] = -np.inf
        row = int(worth.argmax())
        rows.append(row)
        if (scores > scores[row]).sum() < count:
            reasons.append("promising")
        elif (hopes > hopes[row]).sum() < count:
            reasons.append("uncertain")
        else:
            reasons.append("different")
        alike = likeness.to(row)
        no_twin *= 1 - alike**TWIN_POWER
        no_relative *= 1 - alike**RELATIVE_POWER
    return Suggestions(np.array(rows, np.intp), reasons)
