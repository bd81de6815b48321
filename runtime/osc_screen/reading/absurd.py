"""Finds labels that cannot be measurements, such as a PCE of 1e6 or -999 for a missing value."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from osc_screen.reading.quantities import QUANTITIES

FEWEST_LABELS = 6
"""Fewer labels say too little about what is usual."""
JUMP = 30.0
"""An absurd label is this many times as far from the median as any ordinary label is."""
JUMP_OF_A_WIDE_COLUMN = 1e4
"""The same for a property, such as a mobility, whose ordinary values span orders of magnitude."""


def absurd_labels(
    labels: NDArray[np.floating[Any]], quantity: str | None = None
) -> NDArray[np.bool_]:
    """Tell for each label whether it is absurd beside the others. NaN is not.

    A known property is absurd outside its physical limits, if most labels are within them. Any
    other label is absurd if a wide gap parts it, and only a few more, from all the rest.
    """
    values = labels.astype(np.float64)
    known = values[~np.isnan(values)]
    physics = QUANTITIES.get(quantity or "")
    if physics and physics.limits:
        lowest, highest = physics.limits
        outside = (values < lowest) | (values > highest) | (np.abs(values) < physics.least_size)
        if 2 * outside.sum() < len(known):
            return outside
    return _far_from_the_rest(values, known)


def _far_from_the_rest(
    values: NDArray[np.float64], known: NDArray[np.float64]
) -> NDArray[np.bool_]:
    if len(known) >= FEWEST_LABELS:
        median = np.median(known)
        distances = np.sort(np.abs(known - median))
        lower, upper = np.quantile(np.abs(known), [0.25, 0.75])
        is_wide = lower > 0 and upper > 10 * lower and np.ptp(np.sign(known)) == 0
        jump = JUMP_OF_A_WIDE_COLUMN if is_wide else JUMP
        # A few ordinary labels can lie very close together, so the gap must exceed their size too.
        reach = np.maximum(jump * distances[:-1], 10 * abs(median))
        for last in np.flatnonzero((distances[1:] > reach) & (distances[:-1] > 0)):
            far = distances[last + 1 :]
            is_a_sentinel = len(np.unique(far)) <= 2 and 2 * len(far) < len(known)
            if is_a_sentinel or 10 * len(far) <= len(known):
                return np.asarray(np.abs(values - median) > distances[last])
    return np.zeros(len(values), np.bool_)
