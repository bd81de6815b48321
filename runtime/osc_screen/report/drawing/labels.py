"""Finds each label a place where it covers no atom, no bond and no other label."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from osc_screen.report.drawing.backbone import BOND, Points, unit

FONT = 0.95
"""The labels' font size, in the units of the layout."""
LINE_HEIGHT = 1.3
"""In font sizes, with room for subscripts."""
MARGIN = 0.55
"""Kept free around an atom, for its symbol."""
_TURNS = np.radians([0, 15, -15, 30, -30, 45, -45, 60, -60])
_LENGTHS = (0.8 * BOND, 1.3 * BOND, 2 * BOND, 2.8 * BOND)
_SIDES = (1, -1, 1j, -1j, 0.8 + 1j, -0.8 + 1j, 0.8 - 1j, -0.8 - 1j)
"""Where a label's middle may lie from the tip of its bond, in halves of its width and height."""


class Box(NamedTuple):
    """A box is where a label stands. Its bond runs to `tip`."""

    tip: complex
    centre: complex
    half: complex
    """Half of its width, and i times half of its height."""


class Request(NamedTuple):
    """A label wants a place beyond the bond from `anchor` to `tip`."""

    anchor: complex
    tip: complex
    lines: Sequence[str]


def half_size(lines: Sequence[str]) -> complex:
    """Return about half the width and half the height of a label's text."""
    widths = []
    for line in lines:
        letters = re.sub("</?sub>", "", line)
        subscripts = "".join(re.findall("<sub>(.*?)</sub>", line))
        narrow = sum(letter in ",.ilt " for letter in letters) + len(subscripts)
        capitals = sum(map(str.isupper, letters))
        widths.append(0.55 * len(letters) - 0.22 * narrow + 0.2 * capitals)
    return FONT * complex(max(widths) / 2 + 0.15, LINE_HEIGHT / 2 * len(lines))


def place_labels(requests: Sequence[Request], obstacles: Points) -> list[Box]:
    """Return a box for each label. `obstacles` are the atoms and the middles of the bonds."""
    choices = [_Choices(request, obstacles) for request in requests]
    # At first every label keeps clear of the lines along which the others would like to stand.
    wishes = [(anchor, Box(2 * tip - anchor, 2 * tip - anchor, 0j)) for anchor, tip, _ in requests]
    boxes = [choice.best(wishes[:at] + wishes[at + 1 :]) for at, choice in enumerate(choices)]
    for _ in range(3):
        for at, choice in enumerate(choices):
            others = [(requests[n].anchor, box) for n, box in enumerate(boxes) if n != at]
            boxes[at] = choice.best(others)
    return boxes


def _overlap(offsets: Points, reach: complex) -> np.ndarray:
    """Return how deep each point lies within a rectangle around the origin."""
    depth = np.minimum(reach.real - np.abs(offsets.real), reach.imag - np.abs(offsets.imag))
    return np.asarray(depth.clip(0))


class _Choices:
    """The places that one label could take, and what each costs apart from the other labels."""

    def __init__(self, request: Request, obstacles: Points) -> None:
        self._half = half = half_size(request.lines)
        turns, lengths, sides = map(np.array, zip(*product(_TURNS, _LENGTHS, _SIDES), strict=True))
        directions = unit(request.tip - request.anchor) * np.exp(1j * turns)
        self._tips = request.anchor + directions * lengths
        self._centres = self._tips + sides.real * half.real + 1j * sides.imag * half.imag
        self._bonds = request.anchor + np.outer(directions * lengths, [0.6, 0.8, 1])

        outwards = np.where(sides.imag, 1j * sides.imag, sides)
        askew = 1 - (outwards / directions).real
        self._costs = 1.2 * np.abs(turns) + 0.5 * lengths + 1.5 * askew**2 + 0.3 * np.abs(sides)
        covered = _overlap(obstacles - self._centres[:, None], half + MARGIN * (1 + 1j))
        far = obstacles[np.abs(obstacles - request.anchor) > 0.1]
        crossed = (MARGIN - np.abs(self._bonds[:, :, None] - far)).clip(0)
        self._costs += 10 * covered.sum(axis=1) + 10 * crossed.sum(axis=(1, 2))

    def best(self, others: Sequence[tuple[complex, Box]]) -> Box:
        """Return the cheapest place, given the other labels and the atoms that they hang from."""
        costs = self._costs.copy()
        for anchor, box in others:
            costs += 20 * _overlap(self._centres - box.centre, self._half + box.half + 0.3 + 0.1j)
            costs += 10 * _overlap(self._bonds - box.centre, box.half).sum(axis=1)
            for point in np.linspace(anchor, box.tip, 4)[1:]:
                costs += 10 * _overlap(self._centres - point, self._half)
                costs += 5 * (MARGIN - np.abs(self._bonds - point)).clip(0).sum(axis=1)
        at = costs.argmin()
        return Box(self._tips[at], self._centres[at], self._half)
