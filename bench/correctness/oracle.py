"""RDKit's view of a SMILES, written apart from the product's own use of RDKit, to check it by."""

from rdkit import Chem, rdBase

from osc_featurize.molecule.problems import FIRST_LIMIT, Unreadable
from osc_featurize.molecule.structure import AtomRecord, Structure
from osc_featurize.smiles.reader import Reader

ORDERS = ["", "SINGLE", "DOUBLE", "TRIPLE", "AROMATIC", "DATIVE"]


def rdkit_structure(smiles: str) -> Structure | None:
    """None where the product must say invalid. Hydrogens are folded, and * ends become methyl."""
    smiles = smiles.strip(" \t\r\n")
    if not smiles.isascii() or not smiles.isprintable() or " " in smiles:
        return None
    with rdBase.BlockLogs():
        mol = Chem.MolFromSmiles(smiles)
    if mol is None or all(atom.GetAtomicNum() <= 1 for atom in mol.GetAtoms()):
        return None
    heavy = [atom for atom in mol.GetAtoms() if atom.GetAtomicNum() != 1]
    number = {atom.GetIdx(): position for position, atom in enumerate(heavy)}
    bonds = [
        (number[start], number[end], ORDERS.index(kind) if kind in ORDERS else len(ORDERS))
        for bond in mol.GetBonds()
        for start, end in [(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx())]
        for kind in [bond.GetBondType().name]
        if start in number and end in number
    ]
    atoms = [
        AtomRecord(
            atom.GetAtomicNum(),
            atom.GetFormalCharge(),
            atom.GetTotalNumHs(True),
            atom.GetIsAromatic(),
            atom.GetNumRadicalElectrons(),
        )
        for atom in heavy
    ]
    for position, atom in enumerate(atoms):
        is_star = atom.element == 0 and not atom.charge
        if is_star and [order for *ends, order in bonds if position in ends] == [1]:
            atoms[position] = atom._replace(element=6, hydrogens=3)
    rings = [
        frozenset(number[atom] for atom in ring)
        for ring in mol.GetRingInfo().AtomRings()
        if len(ring) <= 12 and number.keys() >= set(ring)
    ]
    return Structure(atoms, bonds, rings)


def disagreement(reader: Reader, smiles: str) -> str | None:
    """What the reader and RDKit disagree on: validity, atoms, bonds or rings."""
    try:
        ours = reader.structure(smiles)
    except Unreadable as error:
        if error.problem >= FIRST_LIMIT:
            return None
        return "validity" if rdkit_structure(smiles) else None
    theirs = rdkit_structure(smiles)
    if theirs is None:
        return "validity"
    if ours.atoms != theirs.atoms:
        return "atoms"
    if _bond_set(ours) != _bond_set(theirs):
        return "bonds"
    if sorted(map(sorted, ours.rings)) != sorted(map(sorted, theirs.rings)):
        return "rings"
    return None


def _bond_set(structure: Structure) -> set[tuple[int, int, int]]:
    return {(min(a, b), max(a, b), order) for a, b, order in structure.bonds}
