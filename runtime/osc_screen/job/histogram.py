"""Exact counts in a bounded number of bins, of values whose range is not known beforehand."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

BINS = 80
FINEST = 2.0**-40

Doubles = NDArray[np.float64]


class Histogram(NamedTuple):
    """A histogram's bin widths are powers of two, so that the bins of any two always nest."""

    widths: Doubles
    """[axes]"""
    corners: Doubles
    """[axes, bins]: the lower ends of the bins that hold anything."""
    sums: Doubles
    """[1 + weights, bins]: how many points each holds, and the sums of their weights."""

    @property
    def is_spread(self) -> bool:
        """Do the points fill more than one bin along every axis?"""
        return bool(np.ptp(self.corners, axis=1).all())

    def merged(self, other: Histogram) -> Histogram:
        """Return the histogram of this one's points and the other's together."""
        corners, sums = np.hstack((self.corners, other.corners)), np.hstack((self.sums, other.sums))
        return _binned(corners, list(sums), np.maximum(self.widths, other.widths))

    def coarsened(self, bins: float) -> Histogram:
        """Return the same counts in no more than about so many bins along each axis."""
        finest = np.maximum(self.widths, np.ptp(self.corners, axis=1) / bins)
        return _binned(self.corners, list(self.sums), finest)

    def dense(self) -> tuple[list[Doubles], Doubles]:
        """Return the bins' edges along each axis, and `sums` as a full array over those axes."""
        low = self.corners.min(axis=1)
        cells = ((self.corners - low[:, None]) / self.widths[:, None]).round().astype(np.intp)
        sums = np.zeros((len(self.sums), *(cells.max(axis=1) + 1)))
        sums[:, *cells] = self.sums
        steps = zip(low, self.widths, sums.shape[1:], strict=True)
        return [start + width * np.arange(count + 1) for start, width, count in steps], sums


def histogram(points: NDArray[Any], *weights: NDArray[Any], finest: float = FINEST) -> Histogram:
    """Count `points`, which are [axes, one or more], and add up each of the `weights` by bin."""
    return _binned(points, [None, *weights], np.full(len(points), finest))


def _binned(points: NDArray[Any], weights: list[Any], finest: Doubles) -> Histogram:
    low, high = points.min(axis=1).astype(np.float64), points.max(axis=1).astype(np.float64)
    widths = 2.0 ** np.ceil(np.log2(np.maximum((high - low) / (BINS - 1), finest)))
    origin, flat = np.floor(low / widths), 0
    for values, width, start in zip(points, widths, origin, strict=True):
        flat = flat * (BINS + 1) + (np.floor(values * (1 / width)) - start)
    cells = np.asarray(flat, np.intp)
    sums = np.array([np.bincount(cells, weight) for weight in weights], np.float64)
    filled = np.flatnonzero(sums[0])
    numbers = np.array(np.unravel_index(filled, (BINS + 1,) * len(points)))
    return Histogram(widths, (numbers + origin[:, None]) * widths[:, None], sums[:, filled])
