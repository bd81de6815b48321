"""Hands the attributions of the featurizer's nodes to the atoms as the user wrote them.

A polymer's nodes are those of its smallest repeating unit. If several units are written, each
copy of an atom gets an equal share, and the `*` ends get nothing.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from osc_featurize import featurize
from osc_featurize.smiles.reader import Reader
from osc_screen.molecules import with_ends
from osc_train.explaining.explanation import Part, Ring
from osc_train.explaining.path import Doubles, Record

MOLECULES_REMEMBERED = 4096


class _Written(NamedTuple):
    elements: list[str]
    atom_nodes: NDArray[np.intp]
    """For each written atom its node, or -1 for a polymer's end."""
    rings: list[tuple[int, tuple[int, ...]]]
    """For each written ring its node and its atoms."""
    units: int
    atom_count: int
    ring_count: int
    """How many nodes of each kind the featurizer makes."""


def parts_of(roles: Sequence[str], record: Record, nodes: Doubles, family: str) -> list[Part]:
    """Split a record's attributions among its molecules, and spread each ring's over its atoms."""
    molecules = [_written(smiles, family) for smiles in record]
    atoms_at, rings_at = 0, sum(molecule.atom_count for molecule in molecules)
    has_rings, parts = len(nodes) > rings_at, []
    for role, smiles, own in zip(roles, record, molecules, strict=True):
        atoms = np.where(own.atom_nodes < 0, 0, nodes[atoms_at + own.atom_nodes] / own.units)
        rings = []
        for node, members in own.rings:
            value = float(nodes[rings_at + node]) / own.units if has_rings else 0.0
            rings.append(Ring(members, value))
            if value:
                atoms[list(members)] += value / len(members)
        is_chain = own.atom_count < len(atoms)
        parts.append(Part(role, smiles, list(own.elements), atoms, rings, is_chain=is_chain))
        atoms_at, rings_at = atoms_at + own.atom_count, rings_at + own.ring_count
    return parts


@lru_cache(MOLECULES_REMEMBERED)
def _written(smiles: str, family: str) -> _Written:
    batch, mol = featurize(smiles, family), with_ends(smiles)
    atom_count, ring_count = int(batch.facts["atoms"][0]), int(batch.ring_counts[0])
    is_closed = atom_count < mol.GetNumAtoms()  # the first families cap the ends with methyl
    nodes = np.array(Reader().unit_atoms(smiles)) if is_closed else np.arange(atom_count)
    units, rings = int((nodes >= 0).sum()) // atom_count, []
    for ring, slots in enumerate(batch.tensors["ring_atoms"].T[:ring_count]):
        members = np.flatnonzero(np.isin(nodes, slots[slots > 0] - 1)).tolist()
        rings += [(ring, tuple(sorted(copy))) for copy in _copies(mol, members)]
    elements = [atom.GetSymbol() for atom in mol.GetAtoms()]
    return _Written(elements, nodes, rings, units, atom_count, ring_count)


def _copies(mol: Chem.Mol, members: list[int]) -> Iterator[list[int]]:
    """Yield the sets of these atoms that ring bonds hold together: a ring in each written unit."""
    remaining = set(members)
    while remaining:
        copy = [min(remaining)]
        remaining.remove(copy[0])
        for atom in copy:
            bonds = mol.GetAtomWithIdx(atom).GetBonds()
            joined = {bond.GetOtherAtomIdx(atom) for bond in bonds if bond.IsInRing()} & remaining
            remaining -= joined
            copy += joined
        yield copy
