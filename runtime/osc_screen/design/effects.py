"""Which parts help and which hurt, found by swapping each one into the best designs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from osc_featurize.fragments.library import UNUSED, Choices
from osc_screen.design.space import Axis, Space, column_name

MOST_DESIGNS = 20
SWAPS_AT_ONCE = 16_384

Scorer = Callable[[Choices], NDArray[np.float32]]
"""It gives the ranked column for some designs, and NaN for those that are out of domain."""


class PartEffect(NamedTuple):
    """This is what one part does to the best designs."""

    name: str
    smiles: str
    effect: float
    """The mean change of the ranked column against the slot's average part, or NaN if unknown."""
    trusted: float
    """The share of its swaps that were in the model's domain. Only those count."""


class SlotEffects(NamedTuple):
    """These are the effects of all the parts of one list, the most helpful first."""

    column: str
    title: str
    parts: list[PartEffect]


class PartEffects(NamedTuple):
    """These are the effects on the column `by`, in its unit, for every list that has a choice."""

    by: str
    lowest: bool
    designs: int
    """Into how many of the best designs each part was swapped."""
    slots: list[SlotEffects]


def part_effects(
    space: Space, best: Choices, score: Scorer, by: str, lowest: bool, partner_role: str
) -> PartEffects:
    """Swap every part into each of the best designs, and compare it with its list's average."""
    best = best[:MOST_DESIGNS]
    # A swap may open a slot that a design did not have. That gets the best designs' usual part.
    usual = [np.bincount(own[own != UNUSED], minlength=1).argmax() for own in best.T]
    filled = np.where(best == UNUSED, usual, best).astype(np.int32)
    slots = []
    for place, axis in sorted(enumerate(space.axes), key=lambda own: (own[1].side, own[1].slot)):
        side = space.sides[axis.side]
        hosts = filled[best[:, place] != UNUSED]
        if not side.is_designed or len(axis.parts) < 2 or not len(hosts):
            continue
        swaps = hosts.repeat(len(axis.parts), axis=0)
        swaps[:, place] = np.tile(np.arange(len(axis.parts)), len(hosts))
        batches = np.split(swaps, range(SWAPS_AT_ONCE, len(swaps), SWAPS_AT_ONCE))
        scores = np.concatenate([score(space.without_unused(batch)) for batch in batches])
        title = side.titles.get(axis.slot, f"slot {axis.slot}" if axis.slot else "core")
        parts = _ranked(axis, scores.reshape(len(hosts), -1), lowest)
        slots.append(SlotEffects(column_name(axis, partner_role), title, parts))
    return PartEffects(by, lowest, len(best), slots)


def _ranked(axis: Axis, scores: NDArray[np.float32], lowest: bool) -> list[PartEffect]:
    """`scores` is [designs, parts]."""
    trusted = np.ma.masked_invalid(scores)
    effects = (trusted - trusted.mean(axis=1, keepdims=True)).mean(axis=0).filled(np.nan)
    shares = trusted.count(axis=0) / len(scores)
    order = (effects if lowest else -effects).argsort(kind="stable")
    return [
        PartEffect(
            axis.parts[at].name, axis.parts[at].smiles, float(effects[at]), float(shares[at])
        )
        for at in order.tolist()
    ]
