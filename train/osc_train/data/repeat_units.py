"""What stays the same when a table writes a polymer with another cut, or other ends or chains."""

from itertools import pairwise

from rdkit import Chem

from osc_screen.molecules import molecule, with_ends, written

_METHYL_END = Chem.MolFromSmarts("[CH3]-[#6;X3,X2;!$(*=[O,S])]")


def with_hydrogen_ends(smiles: str) -> str:
    """Return the canonical SMILES with hydrogen for each end. A methyl side group goes too."""
    return _without_methyls(molecule(smiles))


def _without_methyls(capped: Chem.Mol) -> str:
    mol = Chem.RWMol(capped)
    ends = mol.GetSubstructMatches(_METHYL_END)
    for atom in (mol.GetAtomWithIdx(carbon) for _, carbon in ends):
        atom.SetNumExplicitHs(atom.GetNumExplicitHs() + 1)
    for methyl, _ in sorted(ends, reverse=True):
        mol.RemoveAtom(methyl)
    return written(mol)


def hydrogen_capped_units(polymer: str) -> set[str]:
    """Return `with_hydrogen_ends` of a unit with * ends, for each single bond that can be cut."""
    mol = molecule(polymer)
    ends = [atom.GetIdx() for atom in with_ends(polymer).GetAtoms() if not atom.GetAtomicNum()]
    first_end, *backbone, last_end = Chem.GetShortestPath(mol, *ends)
    first, last, units = backbone[0], backbone[-1], {_without_methyls(mol)}
    if first == last or mol.GetBondBetweenAtoms(first, last):
        return units
    for a, b in pairwise(backbone):
        bond = mol.GetBondBetweenAtoms(a, b)
        if bond.GetBondType() == Chem.BondType.SINGLE and not bond.IsInRing():
            unit = Chem.RWMol(mol)
            for pair in ((first_end, first), (last_end, last), (a, b)):
                unit.RemoveBond(*pair)
            for pair in ((first, last), (a, first_end), (b, last_end)):
                unit.AddBond(*pair, Chem.BondType.SINGLE)
            units.add(_without_methyls(unit))
    return units


def ring_systems(smiles: str) -> str:
    """Return the kinds of ring system in a molecule or a unit, without the links between them."""
    mol = Chem.RWMol(molecule(smiles))
    in_rings = [bond.GetIdx() for bond in mol.GetBonds() if bond.IsInRing()]
    rings = Chem.PathToSubmol(mol, in_rings)
    for atom in rings.GetAtoms():
        atom.SetNumExplicitHs(0)
    return ".".join(sorted(set(written(rings).split("."))))
