"""RDKit molecules of just what the featurizer sees. RDKit's own reading can take minutes."""

from rdkit import Chem

from osc_featurize.molecule import structure
from osc_featurize.molecule.structure import Structure
from osc_featurize.smiles.reader import Reader
from osc_screen.parallel import Pool

_READERS = Pool(Reader)
_BOND_TYPES = {
    structure.SINGLE: Chem.BondType.SINGLE,
    structure.DOUBLE: Chem.BondType.DOUBLE,
    structure.TRIPLE: Chem.BondType.TRIPLE,
    structure.AROMATIC: Chem.BondType.AROMATIC,
}


def molecule(smiles: str) -> Chem.Mol:
    """Return the heavy atoms in the order written, without stereochemistry or isotopes.

    A repeat unit's ends are methyl groups.
    """
    with _READERS.borrow() as reader:
        return _as_mol(reader.structure(smiles))


def with_ends(smiles: str) -> Chem.Mol:
    """Return the same as `molecule`, but with a repeat unit's ends as * atoms."""
    with _READERS.borrow() as reader:
        return _as_mol(reader.structure(smiles, ends="kept"))


def closed(smiles: str, units: int = 1) -> Chem.Mol:
    """Return a molecule as it is, and a polymer as a ring of so many of its smallest units.

    The ring is the same wherever the unit was cut. RDKit cannot join an atom to itself or to a
    neighbour again, so a unit whose ends are that close is taken three times as often.
    """
    with _READERS.borrow() as reader:
        is_polymer = -1 in reader.unit_atoms(smiles)
        atoms, bonds, rings = reader.structure(smiles, ends="closed")
    if is_polymer:
        *inner, (last, first, order) = bonds
        if last == first or any({a, b} == {first, last} for a, b, _ in inner):
            units *= 3
        size, starts = len(atoms), range(0, units * len(atoms), len(atoms))
        atoms = atoms * units
        bonds = [(start + a, start + b, kind) for start in starts for a, b, kind in inner]
        bonds += [(start + last, (start + size + first) % len(atoms), order) for start in starts]
    return _as_mol(Structure(atoms, bonds, rings))


def _as_mol(found: Structure) -> Chem.Mol:
    atoms, bonds, _ = found
    mol = Chem.RWMol()
    for record in atoms:
        atom = Chem.Atom(record.element)
        atom.SetFormalCharge(record.charge)
        atom.SetNumExplicitHs(record.hydrogens)
        atom.SetNumRadicalElectrons(record.radicals)
        atom.SetNoImplicit(True)
        atom.SetIsAromatic(record.aromatic)
        mol.AddAtom(atom)
    for start, end, order in bonds:
        mol.AddBond(start, end, _BOND_TYPES.get(order, Chem.BondType.ZERO))
    mol.UpdatePropertyCache(strict=False)
    Chem.FastFindRings(mol)
    return mol


def written(mol: Chem.Mol) -> str:
    """Return the canonical SMILES, without stereochemistry."""
    return str(Chem.MolToSmiles(mol, isomericSmiles=False))


def canonical(smiles: str) -> str:
    """Return a text that is equal only for equal molecules, or for spellings of one polymer."""
    with _READERS.borrow() as reader:
        is_polymer = -1 in reader.unit_atoms(smiles)
    return written(closed(smiles)) + (" n" if is_polymer else "")
