"""Takes each record's path integral by Simpson's rule, with more steps where it is furthest off.

Over any stretch the slopes must add up to the change in the output, so each one's error is known.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from osc_screen.parallel import ordered_map
from osc_train.explaining.path import Doubles, Path, Record

FIRST_STRETCHES = 4
MOST_STEPS = 2000
SHORTEST = 2.0**-20
TOLERANCE = 0.002
"""The largest miss of the whole sum, in units of the output's spread."""
LOCAL_TOLERANCE = 0.01
"""The same for the stretches' errors in quadrature, so that large ones cannot cancel."""


class Attributions(NamedTuple):
    """These are one record's attributions, in the order of the featurizer's nodes."""

    nodes: Doubles
    """The atoms of all its molecules, and then their rings if the network has ring features."""
    baseline: float
    value: float
    """The output at the end of the path."""
    steps: int

    @property
    def miss(self) -> float:
        """This is how far the attributions are from adding up to the change in the output."""
        return float(self.nodes.sum()) - (self.value - self.baseline)


def integrate(
    path: Path,
    records: Iterable[Record],
    spread: float,
    characters_at_once: float,
    threads: int = 1,
) -> dict[Record, Attributions]:
    """Integrate along each record's path, in passes of about so many characters of SMILES."""
    integrals = {record: _Integral(spread) for record in records}

    def evaluate(
        points: list[tuple[Record, float]],
    ) -> Iterator[tuple[Record, float, float, Doubles]]:
        some, places = zip(*points, strict=True)
        return zip(some, places, *path(some, np.array(places)), strict=True)

    pending = sorted(integrals, key=_length)  # like sizes together, for less padding
    while pending:
        points = iter([(record, place) for record in pending for place in integrals[record].wanted])
        passes = [
            [(record, place), *islice(points, int(characters_at_once / _length(record)))]
            for record, place in points
        ]
        for evaluated in ordered_map(evaluate, passes, min(threads, len(passes))):
            for record, place, value, slope in evaluated:
                integrals[record].add(place, value, slope)
        for record in pending:
            integrals[record].refine()
        pending = [record for record in pending if integrals[record].wanted]
    return {record: integral.result() for record, integral in integrals.items()}


def _length(record: Record) -> int:
    return sum(map(len, record))


class _Stretches(NamedTuple):
    places: Doubles
    values: Doubles
    """The places and the outputs at the stretches' ends."""
    fine: Doubles
    coarse: Doubles
    """[stretches, nodes]: the integrals by Simpson's rule, and by the trapezoidal rule."""


class _Integral:
    def __init__(self, spread: float) -> None:
        self._spread = spread
        self._values: dict[float, float] = {}
        self._slopes: dict[float, Doubles] = {}
        self.wanted: list[float] = np.linspace(0, 1, 2 * FIRST_STRETCHES + 1).tolist()
        """The places to be evaluated next; none once it is done."""

    def add(self, place: float, value: float, slope: Doubles) -> None:
        self._values[place], self._slopes[place] = float(value), slope

    def _stretches(self) -> _Stretches:
        places = sorted(self._values)
        values = np.array([self._values[place] for place in places[::2]])
        slopes = np.array([self._slopes[place] for place in places])
        ends, middles = (slopes[:-1:2] + slopes[2::2]) / 2, slopes[1::2]
        lengths = np.diff(places[::2])[:, None]
        simpson, trapezia = (ends + 2 * middles) / 3, (ends + middles) / 2
        return _Stretches(np.array(places[::2]), values, lengths * simpson, lengths * trapezia)

    def refine(self) -> None:
        places, values, fine, coarse = self._stretches()
        misses = (fine.sum(axis=1) - np.diff(values)) / self._spread
        # Atoms can be wrong although their sum is right. The two rules' difference shows that.
        errors = np.hypot(misses, 2 * np.abs(fine - coarse).max(axis=1) / self._spread)
        is_even = np.linalg.norm(errors) <= LOCAL_TOLERANCE
        if (is_even and abs(misses.sum()) <= TOLERANCE) or len(self._values) >= MOST_STEPS:
            self.wanted = []
            return
        lengths = np.diff(places)
        errors = np.where(lengths > SHORTEST, np.abs(misses) if is_even else errors, 0)
        worst = errors > errors.max() / 2
        starts, lengths = places[:-1][worst], lengths[worst]
        self.wanted = np.concatenate((starts + lengths / 4, starts + 3 * lengths / 4)).tolist()

    def result(self) -> Attributions:
        nodes = self._stretches().fine.sum(axis=0)
        return Attributions(nodes, self._values[0.0], self._values[1.0], len(self._values))
