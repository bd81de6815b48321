"""All the molecules that some cores and lists of parts make, counted and numbered."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np
from numpy.typing import NDArray

from osc_featurize.fragments.part import Part, PartError
from osc_featurize.fragments.spelling import Spellings
from osc_featurize.texts import Texts

Choices = NDArray[np.int32]
"""[designs, lists]: the place of each design's part in each list, or UNUSED."""

UNUSED = -1
MOST_SLOTS = 60
"""A set of lists is kept as the bits of one integer."""

_BOND_NAMES = {1: "single", 2: "double", 3: "triple"}


class Library:
    """A library holds every way to choose a core, and a part for each slot number it reaches.

    Designs are numbered with the cores outermost, and each list in its own order.
    """

    def __init__(self, cores: Sequence[Part], parts: Mapping[int, Sequence[Part]]) -> None:
        self.slots = _nesting_order(cores, parts)
        """The slot numbers, each after those whose parts have such a slot."""
        self.lists = [list(cores), *(list(parts[number]) for number in self.slots)]
        _check_bonds(self.lists, parts)
        levels = {number: level for level, number in enumerate(self.slots, start=1)}
        self._spellings = Spellings(self.lists, levels)
        self._needs = [
            np.array([sum({1 << levels[s.number] for s in part.slots}) for part in own], np.int64)
            for own in self.lists
        ]
        """For each part of each list, the lists that its slots take from."""
        self._counts: dict[int, int] = {0: 1}
        self.size = self._count(1)

    def _count(self, needed: int) -> int:
        """Return in how many ways parts can be chosen from these lists, and for their own slots."""
        if needed not in self._counts:
            level = (needed & -needed).bit_length() - 1
            kinds, parts = np.unique(self._needs[level], return_counts=True)
            rest = needed - (1 << level)
            self._counts[needed] = sum(
                count * self._count(rest | kind)
                for kind, count in zip(kinds.tolist(), parts.tolist(), strict=True)
            )
        return self._counts[needed]

    def numbered(self, numbers: NDArray[np.int64]) -> Choices:
        """Return the designs of these numbers, which count from 0. The size must fit 63 bits."""
        choices = np.full((len(numbers), len(self.lists)), UNUSED, np.int32)
        needed, remainders = np.ones(len(numbers), np.int64), numbers.copy()
        for level, needs in enumerate(self._needs):
            bit = 1 << level
            kinds, kind_of_part = np.unique(needs, return_inverse=True)
            for lists in np.unique(needed[needed & bit > 0]).tolist():
                rows = np.flatnonzero(needed == lists)
                sizes = np.array([self._count(lists - bit | kind) for kind in kinds.tolist()])
                ends = sizes[kind_of_part].cumsum()
                chosen = ends.searchsorted(remainders[rows], "right")
                remainders[rows] -= ends[chosen] - sizes[kind_of_part[chosen]]
                choices[rows, level] = chosen
                needed[rows] = lists - bit | needs[chosen]
        return choices

    def without_unused(self, choices: Choices) -> Choices:
        """Take a part from every list, and return UNUSED for those that have no slot to go to."""
        choices = choices.copy()
        needed = np.ones(len(choices), np.int64)
        for level, needs in enumerate(self._needs):
            used = needed & (1 << level) > 0
            needed |= needs[choices[:, level]] * used
            choices[~used, level] = UNUSED
        return choices

    def smiles(self, choices: Choices) -> Texts:
        """Return the designs' SMILES, for choices that this library has given."""
        # The native code checks no bounds. An unused list's choice is never read.
        last = np.array([len(own) - 1 for own in self.lists], np.int32)
        return self._spellings.smiles(choices.clip(0, last))


def slots_reached(cores: Sequence[Part], parts: Mapping[int, Sequence[Part]]) -> dict[int, Part]:
    """Return each slot number that the cores lead to, and the first core or part that has it."""
    reached: dict[int, Part] = {}
    hosts = list(cores)
    for host in hosts:
        for slot in host.slots:
            if slot.number not in reached:
                reached[slot.number] = host
                hosts += parts.get(slot.number, ())
    return reached


def unused_list(number: int) -> PartError:
    """Return the error for a list of parts that no slot takes."""
    return PartError(
        f"there is a list of parts for slot {number}, but no core or part has that slot; "
        f"write [*:{number}] where they go, or leave out --part {number}"
    )


def _nesting_order(cores: Sequence[Part], parts: Mapping[int, Sequence[Part]]) -> list[int]:
    if not cores:
        raise PartError("there are no cores; give at least one, like c1cc([*:1])sc1")
    reached = slots_reached(cores, parts)
    for number, host in reached.items():
        if not parts.get(number):
            raise PartError(
                f"{host.name!r} has the slot [*:{number}], but there are no parts for it; "
                f"give them with --part {number}=FILE"
            )
    for number in parts.keys() - reached.keys():
        raise unused_list(number)
    if len(reached) > MOST_SLOTS:
        raise PartError(f"there are {len(reached)} slot numbers; use at most {MOST_SLOTS}")
    order = TopologicalSorter(dict.fromkeys(sorted(reached), ()))
    for number in sorted(reached):
        for inner in sorted({slot.number for part in parts[number] for slot in part.slots}):
            order.add(inner, number)
    try:
        return list(order.static_order())
    except CycleError as error:
        path = ", whose parts have ".join(f"[*:{number}]" for number in error.args[1])
        raise PartError(
            f"the parts nest without end: there is the slot {path}; give one of these a new number"
        ) from error


def _check_bonds(lists: Sequence[Sequence[Part]], parts: Mapping[int, Sequence[Part]]) -> None:
    by_order = {
        number: {part.joint.order: part for part in reversed(own) if part.joint}
        for number, own in parts.items()
    }
    for host in (host for own in lists for host in own):
        for slot in host.slots:
            for order, part in by_order[slot.number].items():
                if order != slot.joint.order:
                    raise PartError(
                        f"no bond can be made between {host.name!r}, whose [*:{slot.number}] has a "
                        f"{_BOND_NAMES[slot.joint.order]} bond, and {part.name!r}, whose * has a "
                        f"{_BOND_NAMES[order]} bond; write the same bond on both"
                    )
