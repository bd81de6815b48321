"""Draws a fullerene as a ball seen from the front, with its addends around the rim."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from osc_screen.report.drawing.backbone import BOND, Points

FEWEST_ATOMS = 36
RIM = -0.12
"""Atoms behind this depth are hidden; the front of the ball is at 1, and its back at -1."""


class Ball(NamedTuple):
    """A ball is the view of one fullerene cage, centred on the origin."""

    atoms: NDArray[np.intp]
    points: Points
    is_visible: NDArray[np.bool_]


def find_ball(mol: Chem.Mol) -> Ball | None:
    """Return the view of the molecule's first fullerene cage, if it has one."""
    bonds = Chem.GetAdjacencyMatrix(mol)
    # Only a closed cage is left when atoms with fewer than three neighbours are peeled off.
    in_cage = np.ones(len(bonds), np.bool_)
    while (peeled := in_cage & (bonds @ in_cage < 3)).any():
        in_cage &= ~peeled
    if in_cage.sum() < FEWEST_ATOMS:
        return None
    reached = [int(in_cage.argmax())]
    for atom in reached:
        reached += [n for n in np.flatnonzero(bonds[atom] * in_cage).tolist() if n not in reached]
    atoms = np.array(sorted(reached))
    own_bonds = bonds[np.ix_(atoms, atoms)]
    has_addend = bonds[atoms].sum(axis=1) > own_bonds.sum(axis=1)

    # The three slowest modes of a cage's graph are its shape in space (Manolopoulos and Fowler).
    strengths, modes = np.linalg.eigh(np.diag(own_bonds.sum(axis=1)) - own_bonds)
    places = modes[:, 1:4] / np.sqrt(strengths[1:4])
    places /= np.linalg.norm(places, axis=1).mean()
    if has_addend.any():
        places = places @ np.linalg.svd(places[has_addend])[2].T  # puts the addends on the rim
    depth = places[:, 2]
    is_visible = (depth > RIM) | has_addend
    while (dangling := is_visible & ~has_addend & (own_bonds @ is_visible < 2)).any():
        is_visible &= ~dangling

    points = (places[:, 0] + 1j * places[:, 1]) / (1 + 0.12 * depth.clip(0))  # spreads the rim
    starts, stops = np.nonzero(own_bonds * np.outer(is_visible, is_visible))
    if not len(starts):
        return None
    return Ball(atoms, points * BOND / np.abs(points[starts] - points[stops]).mean(), is_visible)
