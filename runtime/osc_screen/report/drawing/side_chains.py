"""Finds the alkyl side chains that are long enough to be written as labels, and names them."""

from collections import defaultdict
from typing import NamedTuple

from rdkit import Chem

SHORTEST = 4
"""Carbons in a row. Methyl to propyl take less room drawn than written."""
_STEMS = (
    "meth eth prop but pent hex hept oct non dec undec dodec tridec tetradec pentadec hexadec "
    "heptadec octadec nonadec icos"
).split()
_MULTIPLES = ["", "di", "tri", "tetra"]


class SideChain(NamedTuple):
    """A side chain is a saturated hydrocarbon without rings that hangs from one bond."""

    atoms: list[int]
    """The first one is bonded to the rest of the molecule."""
    name: str
    """Such as 2-ethylhexyl, or C<sub>11</sub>H<sub>23</sub>."""


def find_side_chains(mol: Chem.Mol) -> list[SideChain]:
    """Return the molecule's long alkyl chains. A chain that joins two parts is not one of them."""
    alkyl = {atom.GetIdx() for atom in mol.GetAtoms() if _is_alkyl_carbon(atom)}
    neighbours = [[other.GetIdx() for other in atom.GetNeighbors()] for atom in mol.GetAtoms()]
    chains = []
    for first in sorted(alkyl):
        outside = [other for other in neighbours[first] if other not in alkyl]
        if len(outside) != 1 or not mol.GetAtomWithIdx(outside[0]).GetAtomicNum():
            continue
        atoms, children = [first], {}
        parents = {first: outside[0]}
        for atom in atoms:
            children[atom] = [other for other in neighbours[atom] if other != parents[atom]]
            if not alkyl.issuperset(children[atom]):
                break
            parents |= dict.fromkeys(children[atom], atom)
            atoms += children[atom]
        else:
            if name := _name(atoms, children):
                chains.append(SideChain(atoms, name))
    return chains


def _is_alkyl_carbon(atom: Chem.Atom) -> bool:
    bonds = atom.GetDegree() + atom.GetTotalNumHs()
    return bool(atom.GetAtomicNum() == 6 and bonds == 4 and not atom.IsInRing())


def _name(atoms: list[int], children: dict[int, list[int]]) -> str | None:
    """Return a branched chain's usual name, a straight one's formula, or None for a short one."""
    length: dict[int, int] = {}
    size: dict[int, int] = {}
    for atom in reversed(atoms):
        length[atom] = 1 + max((length[child] for child in children[atom]), default=0)
        size[atom] = 1 + sum(size[child] for child in children[atom])
    atom, main_length = atoms[0], length[atoms[0]]
    if main_length < SHORTEST:
        return None
    formula = f"C<sub>{len(atoms)}</sub>H<sub>{2 * len(atoms) + 1}</sub>"
    if main_length == len(atoms):
        return formula
    positions = defaultdict(list)
    for position in range(1, main_length):
        *branches, atom = sorted(children[atom], key=lambda child: (length[child], size[child]))
        for branch in branches:
            if size[branch] > length[branch] or main_length > len(_STEMS):
                return f"branched {formula}"
            positions[_STEMS[length[branch] - 1]].append(str(position))
    if any(len(places) > len(_MULTIPLES) for places in positions.values()):
        return f"branched {formula}"
    prefixes = [
        f"{','.join(places)}-{_MULTIPLES[len(places) - 1]}{stem}yl"
        for stem, places in sorted(positions.items())
    ]
    return f"{'-'.join(prefixes)}{_STEMS[main_length - 1]}yl"
