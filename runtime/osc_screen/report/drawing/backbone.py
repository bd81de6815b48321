"""Lays a molecule out with its backbone straight and level, and its groups clear of each other.

RDKit places the rings. The groups on either side of a bond are then turned over, bent aside or
moved out, for as long as that makes the drawing straighter or less crowded.
"""

from collections.abc import Collection, Iterator
from itertools import combinations
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import rdCoordGen, rdDepictor

Points = NDArray[np.complex128]
"""Places in the plane, each as x + iy."""

BOND = 1.5
CLEARANCE = 2.0
"""Atoms that are three or more bonds apart should be at least this far from each other."""
BEND = np.radians(15)
DISTORTION_COST = 0.4
"""A bond is bent only if that relieves at least so much crowding."""
CROSSING_COST = 3.0
MOST_ATOMS, COORDGEN_ATOMS, MOST_BONDS_IN_PAIRS, MOST_ROUNDS = 400, 100, 16, 40
"""These bound the search, which otherwise grows quickly with the molecule."""


class _Hinge(NamedTuple):
    """A bond outside the rings, and the atoms on its smaller side."""

    fixed: int
    moving: int
    side: NDArray[np.bool_]

    def flipped(self, points: Points) -> Points:
        origin = points[self.fixed]
        direction = unit(points[self.moving] - origin)
        return np.where(self.side, origin + (points - origin).conj() * direction**2, points)

    def bent(self, points: Points, angle: float) -> Points:
        origin = points[self.fixed]
        return np.where(self.side, origin + (points - origin) * np.exp(1j * angle), points)

    def stretched(self, points: Points, length: float) -> Points:
        return points + self.side * length * unit(points[self.moving] - points[self.fixed])


def unit(vector: complex) -> complex:
    """Return the vector at length one. A vector without length points to the right."""
    return vector / abs(vector) if vector else 1


def lay_out(mol: Chem.Mol, ends: Collection[int] = (), labels: Collection[int] = ()) -> Points:
    """Return a place for each atom.

    Args:
        mol: The molecule, with its rings perceived.
        ends: A polymer's two end atoms, which come to lie on one level line.
        labels: The atoms that stand for side chains, and so need room beyond them.
    """
    points = _first_layout(Chem.Mol(mol))
    if len(points) < 2:
        return np.asarray(points)
    is_backbone = ~np.isin(np.arange(len(points)), list(labels))
    if len(points) <= MOST_ATOMS and len(Chem.GetMolFrags(mol)) == 1:
        points = _Search(mol, list(ends), list(labels)).improve(points)
    return _levelled(points, list(ends), is_backbone, mol)


def _first_layout(mol: Chem.Mol) -> Points:
    rdDepictor.Compute2DCoords(mol, useRingTemplates=True)
    coinciding = np.argwhere(np.triu(Chem.Get3DDistanceMatrix(mol, force=True) < 0.3, 1))
    if len(coinciding) and mol.GetNumAtoms() <= COORDGEN_ATOMS:
        # RDKit hides one wing of a bridged system behind another; CoordGen is slower, but does not.
        rings = mol.GetRingInfo()
        if all(map(rings.NumAtomRings, coinciding.ravel().tolist())):
            rdCoordGen.AddCoords(mol)
            rdDepictor.NormalizeDepiction(mol, canonicalize=0)
    return np.asarray(mol.GetConformer().GetPositions() @ np.array([1, 1j, 0]))


class _Search:
    def __init__(self, mol: Chem.Mol, ends: list[int], labels: list[int]) -> None:
        steps = Chem.GetDistanceMatrix(mol)
        self._hinges = list(_hinges(mol, steps))
        self._labels, self._anchors = labels, [int((steps[at] == 1).argmax()) for at in labels]
        owners = [*range(len(steps)), *labels]
        self._first, self._second = np.nonzero(np.triu(steps[np.ix_(owners, owners)] >= 3))
        self._bonds = np.argwhere(np.triu(steps == 1)).T
        open_bonds = [(hinge.fixed, hinge.moving) for hinge in self._hinges]
        self._open_bonds = np.array(open_bonds, np.intp).reshape(-1, 2).T
        self._ends = ends
        self._end_anchors = [int((steps[end] == 1).argmax()) for end in ends]
        if ends:
            detour = steps[ends[0]] + steps[ends[1]] - steps[ends[0], ends[1]]
            self._backbone = np.flatnonzero(detour <= 2)
        else:
            self._backbone = np.setdiff1d(np.arange(len(steps)), labels)

    def _crowding(self, points: Points) -> float:
        beyond_labels = 2 * points[self._labels] - points[self._anchors]
        points = np.concatenate((points, beyond_labels))
        distances = np.abs(points[self._first] - points[self._second])
        return float(((CLEARANCE - distances[distances < CLEARANCE]) ** 2).sum())

    def _crossings(self, points: Points) -> int:
        """Count the bonds that a bond outside the rings crosses."""
        starts, stops = points[self._bonds]
        origins, tips = points[self._open_bonds][:, :, None]
        along = tips - origins
        start, stop = (starts - origins) / along, (stops - origins) / along
        straddles = start.imag * stop.imag < -1e-6
        start, stop = start[straddles], stop[straddles]
        met = start.real + (stop - start).real * start.imag / (start - stop).imag
        return int(((met > 0) & (met < 1)).sum())

    def _mess(self, points: Points) -> float:
        return self._crowding(points) + CROSSING_COST * self._crossings(points)

    def _cost(self, points: Points) -> float:
        backbone = points[self._backbone] - points[self._backbone].mean()
        if not self._ends:
            return self._crowding(points) - 2 * float(np.sqrt(np.mean(np.abs(backbone) ** 2)))
        span = points[self._ends[1]] - points[self._ends[0]]
        off_line = np.sqrt(np.mean((backbone / unit(span)).imag ** 2))
        left, right = points[self._ends] - points[self._end_anchors]
        kink = abs(left + right)  # zero if the next unit would go on in the same direction
        return float(self._crowding(points) + 2 * off_line + 0.3 * kink - 0.5 * abs(span))

    def _flips(self, points: Points) -> Iterator[Points]:
        for hinge in self._hinges:
            yield hinge.flipped(points)
        if len(self._hinges) <= MOST_BONDS_IN_PAIRS:
            for first, second in combinations(self._hinges, 2):
                yield second.flipped(first.flipped(points))

    def improve(self, points: Points) -> Points:
        """Return the layout after the flips, and then the distortions, that lower its cost."""
        for _ in range(MOST_ROUNDS):
            best = min(self._flips(points), key=self._cost, default=points)
            if self._cost(best) > self._cost(points) - 0.01:
                break
            points = best
        for _ in range(MOST_ROUNDS):
            mess = self._mess(points)
            if mess < DISTORTION_COST:
                break
            moves = [(self._mess(p) + cost, p) for cost, p in self._distortions(points)]
            cost, best = min(moves, key=itemgetter(0), default=(mess, points))
            if cost >= mess:
                break
            points = best
        return points

    def _distortions(self, points: Points) -> Iterator[tuple[float, Points]]:
        """Yield the layouts with one bond bent or lengthened, each after its cost."""
        for hinge in self._hinges:
            for steps in (1, -1, 2, -2):
                yield DISTORTION_COST * abs(steps), hinge.bent(points, steps * BEND)
            for bonds in (1, 2, 3):
                yield 3 * DISTORTION_COST * (bonds + 1), hinge.stretched(points, bonds * BOND)


def _hinges(mol: Chem.Mol, steps: NDArray[np.float64]) -> Iterator[_Hinge]:
    for bond in mol.GetBonds():
        if not bond.IsInRing():
            fixed, moving = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
            side = steps[moving] < steps[fixed]
            if side.mean() > 0.5:
                fixed, moving, side = moving, fixed, ~side
            if side.sum() > 2:
                yield _Hinge(fixed, moving, side)


def _levelled(
    points: Points, ends: list[int], is_backbone: NDArray[np.bool_], mol: Chem.Mol
) -> Points:
    """Turn the drawing so that it runs from left to right, and a curved one arches upwards."""
    points = points - points[is_backbone].mean()
    backbone = points[is_backbone]
    if ends:
        left, right = points[ends]
        return np.asarray(points / unit(right - left))
    elongation = (backbone**2).sum()
    points = points / np.sqrt(unit(elongation))
    if abs(elongation) < 0.7 * (np.abs(backbone) ** 2).sum() and mol.GetNumBonds():
        # A compact molecule looks tidier with its bonds at multiples of 30 degrees.
        bonds = [points[b.GetEndAtomIdx()] - points[b.GetBeginAtomIdx()] for b in mol.GetBonds()]
        points = points / unit(sum(unit(bond) ** 12 for bond in bonds)) ** (1 / 12)
    is_sagging = (points.real**2 * points.imag)[is_backbone].sum() > 0
    return np.asarray(-points if is_sagging else points)
