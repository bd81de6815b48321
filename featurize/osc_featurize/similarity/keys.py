"""64-bit keys of whole molecules and of their scaffolds, from a batch that is not merged."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from osc_featurize.molecule.structure import DOUBLE
from osc_featurize.tensors.batch import Batch, gather

ROUNDS = 10

Keys = NDArray[np.uint64]


def _scramble(keys: Keys) -> Keys:
    keys = (keys ^ keys >> 31) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray(keys ^ keys >> 29, np.uint64)


def _hash(batch: Batch, atoms: Keys) -> Keys:
    """Weisfeiler and Lehman's, of the atoms whose key is not 0."""
    tensors, kept = batch.tensors, atoms != 0
    bonds = 2 * tensors["atom_bond_kinds"].astype(np.uint64) + 1
    for _ in range(ROUNDS):
        atoms = _scramble(atoms)
        around = (gather(atoms, tensors["atom_neighbours"]) * bonds).sum(axis=0)
        atoms = (_scramble(atoms) + around) * kept
    return batch.reduce_nodes(np.add, _scramble(atoms))


def _by_atom(batch: Batch, by_type: NDArray[Any]) -> Keys:
    return batch.widen(0, by_type.astype(np.uint64)).take(batch.tensors["atom_environment"])


def molecule_keys(batch: Batch) -> Keys:
    """Return keys that are equal for equal molecules however spelled, and for few others."""
    return _hash(batch, _by_atom(batch, batch.environment_keys[0]))


def scaffold_keys(batch: Batch) -> Keys:
    """Return keys that are equal for molecules with one Murcko scaffold, and for few others."""
    neighbours, kinds = batch.tensors["atom_neighbours"], batch.tensors["atom_bond_kinds"]
    kept = np.ones(neighbours.shape[1], np.bool_)
    while (ends := kept & (gather(kept, neighbours).sum(axis=0, dtype=np.int16) < 2)).any():
        kept &= ~ends
    kept |= (gather(kept, neighbours) & (kinds == DOUBLE)).any(axis=0)
    return _hash(batch, _by_atom(batch, batch.elements + 1) * kept)
