"""Reads with RDKit what the native reader declines."""

import contextlib
import re
import threading
from collections.abc import Iterator, Sequence

from rdkit import Chem, rdBase

from osc_featurize.molecule import structure
from osc_featurize.molecule.problems import Unreadable
from osc_featurize.molecule.record import Problem
from osc_featurize.molecule.structure import AtomRecord, Bond
from osc_featurize.smiles import drawings

_STAR = re.compile(rb"\[\d*(\*|#0)[^]]*\]|\*")
_ORDERS = {
    Chem.BondType.SINGLE: structure.SINGLE,
    Chem.BondType.DOUBLE: structure.DOUBLE,
    Chem.BondType.TRIPLE: structure.TRIPLE,
    Chem.BondType.AROMATIC: structure.AROMATIC,
    Chem.BondType.DATIVE: structure.DATIVE,
}
# RDKit's log is one for the process: two threads that each block and restore it can leave it off.
_LOG_LOCK = threading.Lock()


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """Keep RDKit from printing its complaints, which become a row's note instead."""
    with _LOG_LOCK, rdBase.BlockLogs():
        yield


def read_with_rdkit(
    smiles: bytes, stand_ins: Sequence[str] = ()
) -> tuple[list[AtomRecord], list[Bond], int]:
    """Return the heavy atoms, their bonds, and the number of hydrogens bonded to none of them.

    `stand_ins` are the symbols of the elements that take the places of the * ends, in order.
    """
    smiles = smiles.replace(b"[R]", b"*")
    for symbol in stand_ins:
        atom_text = symbol if symbol in tuple("BCNOPS") else f"[{symbol}]"
        smiles = _STAR.sub(atom_text.encode(), smiles, count=1)
    with silenced():
        mol = Chem.MolFromSmiles(smiles)
        if mol is None:
            raise _diagnose(smiles)
    atoms: list[AtomRecord] = []
    numbers: dict[int, int] = {}
    loose = 0
    for index in range(mol.GetNumAtoms()):
        atom = mol.GetAtomWithIdx(index)
        if atom.GetAtomicNum() == 1:
            loose += all(other.GetAtomicNum() == 1 for other in atom.GetNeighbors())
            continue
        numbers[index] = len(atoms)
        atoms.append(
            AtomRecord(
                atom.GetAtomicNum(),
                atom.GetFormalCharge(),
                atom.GetTotalNumHs(True),
                atom.GetIsAromatic(),
                atom.GetNumRadicalElectrons(),
            )
        )
    bonds = []
    for bond in map(mol.GetBondWithIdx, range(mol.GetNumBonds())):
        start, end = numbers.get(bond.GetBeginAtomIdx()), numbers.get(bond.GetEndAtomIdx())
        if start is not None and end is not None:
            bonds.append((start, end, _ORDERS.get(bond.GetBondType(), structure.UNUSUAL)))
    return atoms, bonds, loose


def _diagnose(smiles: bytes) -> Unreadable:
    mol = Chem.MolFromSmiles(smiles, sanitize=False)
    try:
        if mol is not None:
            Chem.SanitizeMol(mol)
    except Chem.AtomValenceException as error:
        atom = mol.GetAtomWithIdx(error.cause.GetAtomIdx())
        orders = sum(bond.GetValenceContrib(atom) for bond in atom.GetBonds())
        valence = int(orders) + atom.GetNumExplicitHs()
        return Unreadable(Problem.VALENCE, atom.GetAtomicNum() << 16 | valence)
    except Chem.AtomKekulizeException:
        return Unreadable(Problem.AROMATIC_OUTSIDE_RING)
    except Chem.KekulizeException:
        return Unreadable(Problem.NO_KEKULE_FORM)
    except ValueError, RuntimeError:
        pass
    return Unreadable(Problem.REJECTED_BY_RDKIT)


def smiles_of(mol: Chem.Mol) -> str:
    """Return a molecule's SMILES, since reading that natively is faster than walking its atoms.

    Labels and brackets mean what they mean in a molfile.
    """
    with silenced():
        if drawings.is_plain(mol):
            return str(Chem.MolToSmiles(mol, isomericSmiles=False, canonical=False))
        return drawings.smiles_as_drawn(mol)


def smiles_of_molfile(molfile: str) -> str | None:
    """Return the SMILES as drawn, for the native reader to judge, or None if it is malformed."""
    with silenced():
        mol = Chem.MolFromMolBlock(molfile, sanitize=False, strictParsing=False)
        if mol is None:
            return None
        try:
            drawings.label_misread_symbols(mol, molfile)
            # Only V3000 has bonds with several end points, which the quick check does not see.
            if drawings.is_plain(mol) and "ENDPTS" not in molfile:
                return drawings.written(mol)
            return drawings.smiles_as_drawn(mol)
        except ValueError, RuntimeError:
            return None
