"""Decides which atoms of a molecule are drawn, which are written as labels, and where they go."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rdkit import Chem, rdBase

from osc_screen.report.drawing.backbone import BOND, Points, lay_out, unit
from osc_screen.report.drawing.fullerenes import Ball, find_ball
from osc_screen.report.drawing.side_chains import find_side_chains


class Group(NamedTuple):
    """A group is a set of atoms that a label stands for: a side chain, or a fullerene's back."""

    name: str
    atoms: list[int]
    """Numbered as in the molecule given."""
    anchor: int
    """The drawn atom that the label stands beside."""
    stub: int | None
    """The drawn atom at the end of the label's bond; a fullerene's label has no bond."""


@dataclass(frozen=True)
class Depiction:
    """A depiction is a molecule cut down to what is drawn, with a place for each atom."""

    mol: Chem.Mol
    points: Points
    sources: list[int]
    """For each drawn atom, its number in the molecule given."""
    groups: list[Group]
    ends: list[int]
    """A polymer's two drawn end atoms, left and right; none for a molecule."""


def depict(mol: Chem.Mol, brackets: bool = True) -> Depiction:
    """Lay out a molecule. With `brackets`, one that has two `*` ends is a polymer."""
    mol = Chem.Mol(mol)
    with rdBase.BlockLogs():
        Chem.KekulizeIfPossible(mol, clearAromaticFlags=True)
    _perceive(mol)
    stars = [atom for atom in mol.GetAtoms() if not atom.GetAtomicNum()]
    is_polymer = brackets and len(stars) == 2 and all(star.GetDegree() == 1 for star in stars)
    ends = [star.GetIdx() for star in stars] if is_polymer else []
    chains = find_side_chains(mol)
    hidden = {atom for chain in chains for atom in chain.atoms[1:]}
    kept = [atom for atom in range(mol.GetNumAtoms()) if atom not in hidden]
    points, balls = _place(mol, kept, ends, [chain.atoms[0] for chain in chains])

    sources = sorted(points)
    drawn = {source: at for at, source in enumerate(sources)}
    groups = []
    for chain in chains:
        stub = mol.GetAtomWithIdx(chain.atoms[0])
        [anchor] = {atom.GetIdx() for atom in stub.GetNeighbors()}.difference(chain.atoms)
        groups.append(Group(chain.name, chain.atoms, drawn[anchor], drawn[stub.GetIdx()]))
    for atoms in balls:
        lowest = min((atom for atom in atoms if atom in points), key=lambda a: points[a].imag)
        back = [atom for atom in atoms if atom not in points]
        groups.append(Group(f"C<sub>{len(atoms)}</sub>", back, drawn[lowest], None))
    places = np.array([points[source] for source in sources], np.complex128)
    return Depiction(_only(mol, sources), places, sources, groups, [drawn[end] for end in ends])


def _perceive(mol: Chem.Mol) -> None:
    mol.UpdatePropertyCache(strict=False)
    with rdBase.BlockLogs():
        Chem.SanitizeMol(mol, Chem.SANITIZE_SYMMRINGS | Chem.SANITIZE_SETHYBRIDIZATION)


def _only(mol: Chem.Mol, atoms: Collection[int]) -> Chem.Mol:
    """Return the part of the molecule that has these atoms, in their old order."""
    part = Chem.RWMol(mol)
    part.BeginBatchEdit()
    for atom in set(range(mol.GetNumAtoms())).difference(atoms):
        part.RemoveAtom(atom)
    part.CommitBatchEdit()
    _perceive(part)
    return part


def _place(
    mol: Chem.Mol, atoms: Sequence[int], ends: Sequence[int], stubs: Sequence[int]
) -> tuple[dict[int, complex], list[list[int]]]:
    """Return the places of those of `atoms` that are visible, and each fullerene's atoms."""
    part = _only(mol, atoms)
    if ball := find_ball(part):
        return _place_around(ball._replace(atoms=np.array(atoms)[ball.atoms]), mol, atoms, stubs)
    own_ends = [atoms.index(end) for end in ends]
    points = lay_out(part, own_ends, [atoms.index(stub) for stub in stubs if stub in atoms])
    return dict(zip(atoms, points.tolist(), strict=True)), []


def _place_around(
    ball: Ball, mol: Chem.Mol, atoms: Sequence[int], stubs: Sequence[int]
) -> tuple[dict[int, complex], list[list[int]]]:
    """Lay out each addend with the cage atoms that hold it, and turn it away from the ball."""
    cage = ball.atoms.tolist()
    rim = dict(zip(cage, ball.points.tolist(), strict=True))
    points = {atom: rim[atom] for atom in ball.atoms[ball.is_visible].tolist()}
    balls, rest = [cage], [atom for atom in atoms if atom not in rim]
    for fragment in Chem.GetMolFrags(_only(mol, rest)):
        addend = [rest[at] for at in fragment]
        bonds = [
            (atom, other.GetIdx())
            for atom in addend
            for other in mol.GetAtomWithIdx(atom).GetNeighbors()
            if other.GetIdx() in rim
        ]
        holders = sorted({holder for _, holder in bonds})
        own, more_balls = _place(mol, sorted(addend + holders), (), stubs)
        if bonds:
            foot = complex(np.mean([own[holder] for holder in holders]))
            target = complex(np.mean([rim[holder] for holder in holders]))
            turn = unit(target) / unit(complex(np.mean([own[atom] for atom, _ in bonds])) - foot)
            moved = {atom: target + (place - foot) * turn for atom, place in own.items()}
            misfit = sum(abs(moved[holder] - rim[holder]) for holder in holders)
            mirrored = {
                atom: place.conjugate() * unit(target) ** 2 for atom, place in moved.items()
            }
            if sum(abs(mirrored[holder] - rim[holder]) for holder in holders) < misfit:
                moved = mirrored
        else:  # a counter-ion or a solvent
            shift = max(p.real for p in points.values()) - min(p.real for p in own.values())
            moved = {atom: place + shift + 2 * BOND for atom, place in own.items()}
        points = moved | points
        balls += more_balls
    return points, balls
