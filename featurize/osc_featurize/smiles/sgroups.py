"""Applies the brackets of a drawing: a counted one is written out, and n makes a polymer."""

import re
from dataclasses import dataclass

from rdkit import Chem

MOST_ATOMS = 5000
_ALREADY_DRAWN_OUT = ("SUP", "MUL", "DAT")
"""Superatoms and multiple groups list all their atoms, and data groups change none."""


class NotExpandable(ValueError):
    """A label or a bracket does not stand for one definite structure. The message is its text."""


@dataclass
class Bracket:
    """A bracket encloses atoms that repeat."""

    label: str
    atoms: set[int]

    def refusal(self) -> NotExpandable:
        """Return the error that names this bracket."""
        return NotExpandable(f"bracket {self.label}")


def brackets_of(mol: Chem.Mol) -> list[Bracket]:
    """Return the brackets that change the structure, the innermost first."""
    brackets = []
    for group in Chem.GetMolSubstanceGroups(mol):
        kind = group.GetProp("TYPE")
        label = group.GetProp("LABEL").strip() if group.HasProp("LABEL") else ""
        joining = group.GetProp("CONNECT").strip().upper() if group.HasProp("CONNECT") else ""
        if kind in _ALREADY_DRAWN_OUT or (kind == "GEN" and not label):
            continue
        if kind not in ("SRU", "GEN"):
            raise NotExpandable(f"bracket {label or kind.lower()}")
        if joining.startswith("HH"):
            raise NotExpandable("head-to-head bracket")
        brackets.append(Bracket(label or "n", set(group.GetAtoms())))
    return sorted(brackets, key=lambda bracket: len(bracket.atoms))


def apply_brackets(mol: Chem.RWMol, brackets: list[Bracket]) -> None:
    """Write out the counted brackets, and cut a polymer down to its unit with two `*` ends."""
    open_ended = [bracket for bracket in brackets if not bracket.label.isdecimal()]
    for bracket in brackets:
        if bracket.label.isdecimal():
            unit = set(bracket.atoms)
            copies = _write_out(mol, bracket)
            for other in brackets:
                if unit <= other.atoms:
                    other.atoms |= copies
    for bracket in open_ended:
        if len(open_ended) > 1 or not re.fullmatch("[nmxyN]", bracket.label):
            raise bracket.refusal()
        _cut_out(mol, bracket)


def _crossings(mol: Chem.Mol, bracket: Bracket) -> list[tuple[int, int]]:
    """Return the inner and the outer atom of the two equal bonds that leave a bracket."""
    crossings = [
        (inner, outer.GetIdx())
        for inner in sorted(bracket.atoms)
        for outer in mol.GetAtomWithIdx(inner).GetNeighbors()
        if outer.GetIdx() not in bracket.atoms
    ]
    orders = {mol.GetBondBetweenAtoms(*crossing).GetBondType() for crossing in crossings}
    if len(crossings) != 2 or len(orders) != 1:
        raise bracket.refusal()
    return crossings


def _write_out(mol: Chem.RWMol, bracket: Bracket) -> set[int]:
    """Repeat the unit head to tail, and return the new atoms."""
    (head, _), (tail, after) = _crossings(mol, bracket)
    count, first_new = int(bracket.label), mol.GetNumAtoms()
    if not count or first_new + count * len(bracket.atoms) > MOST_ATOMS:
        raise bracket.refusal()
    Chem.RemoveStereochemistry(mol)  # it depends on the order of the bonds, which changes
    joint = mol.GetBondBetweenAtoms(tail, after).GetBondType()
    bonds = [
        (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), bond.GetBondType())
        for bond in mol.GetBonds()
        if {bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()} <= bracket.atoms
    ]
    mol.RemoveBond(tail, after)
    last = tail
    for _ in range(count - 1):
        copy = {atom: mol.AddAtom(mol.GetAtomWithIdx(atom)) for atom in sorted(bracket.atoms)}
        for start, end, order in bonds:
            mol.AddBond(copy[start], copy[end], order)
        mol.AddBond(last, copy[head], joint)
        last = copy[tail]
    mol.AddBond(last, after, joint)
    return set(range(first_new, mol.GetNumAtoms()))


def _cut_out(mol: Chem.RWMol, bracket: Bracket) -> None:
    """Replace the end groups by `*`. A bracket in a side chain or a ring makes no polymer."""
    crossings = _crossings(mol, bracket)
    cut = Chem.RWMol(mol)
    for crossing in crossings:
        cut.RemoveBond(*crossing)
    ends = [outer for _, outer in crossings]
    end_groups = [atoms for atoms in Chem.GetMolFrags(cut) if set(atoms) & set(ends)]
    if len(end_groups) != 2 or max(map(len, end_groups)) > len(bracket.atoms):
        raise bracket.refusal()
    for end in ends:
        mol.ReplaceAtom(end, Chem.Atom(0))
    for atom in sorted(set().union(*end_groups) - set(ends), reverse=True):
        mol.RemoveAtom(atom)
