"""The molecule record as plain Python, for checks and for the RDKit reader."""

from typing import NamedTuple

SINGLE, DOUBLE, TRIPLE, AROMATIC, DATIVE, UNUSUAL = range(1, 7)

Bond = tuple[int, int, int]
"""Two atoms and one of the orders above."""


class AtomRecord(NamedTuple):
    """This is one heavy atom, with its hydrogens counted."""

    element: int
    charge: int
    hydrogens: int
    aromatic: bool
    radicals: int


class Structure(NamedTuple):
    """A structure has the heavy atoms as written, their bonds, and the rings of up to 12 atoms."""

    atoms: list[AtomRecord]
    bonds: list[Bond]
    rings: list[frozenset[int]]
