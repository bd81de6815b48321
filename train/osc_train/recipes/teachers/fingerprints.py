"""Fingerprints of atom environments, for the teachers that compare a material with known ones."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from osc_featurize import Featurizer, Texts
from osc_featurize.tensors.pi_systems import list_pi_systems

AT_ONCE = 1000
THRESHOLDS = (1, 2, 3, 5, 9, 17, 33)
"""An environment has a bit for each of these counts that it reaches."""

Bits = tuple[NDArray[np.intp], NDArray[np.uint64]]
"""For each bit that is set, its molecule and its key."""


def _bits(smiles: Sequence[str], conjugated_only: bool) -> Iterator[Bits]:
    featurizer, texts = Featurizer(), Texts.of(smiles)
    for start in range(0, len(texts), AT_ONCE):
        some = texts.slice(start, start + AT_ONCE)
        batch = featurizer.batch(some)
        rows, nodes = batch.members()
        if conjugated_only:
            rows, nodes = list_pi_systems(some.data, some.offsets)[0][:, :2].T.astype(np.intp)
        environments = batch.tensors["atom_environment"][nodes]
        for radius, keys in enumerate(batch.environment_keys):
            numbers = batch.widen(radius, np.arange(len(keys)))[environments]
            cells, counts = np.unique(rows * len(keys) + numbers, return_counts=True)
            for threshold in THRESHOLDS:
                holders, own = np.divmod(cells[counts >= threshold], len(keys))
                yield holders + start, keys[own] + np.uint64(threshold << 56)


class Fingerprinter:
    """Has a column for each bit of the known materials.

    With `conjugated_only` it sees no more of a side chain than its first two atoms.
    """

    def __init__(self, known: Sequence[str], conjugated_only: bool = False) -> None:
        self._conjugated_only = conjugated_only
        self._keys = np.unique(np.concatenate([keys for _, keys in _bits(known, conjugated_only)]))
        self.known, self._sizes = self(known)
        self._dense = np.ascontiguousarray(self.known.T.toarray())

    def __call__(self, smiles: Sequence[str]) -> tuple[sparse.csr_array, NDArray[np.float32]]:
        """Return the fingerprints, and how many bits each has with those that have no column."""
        rows, keys = map(np.concatenate, zip(*_bits(smiles, self._conjugated_only), strict=True))
        columns = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        found = self._keys[columns] == keys
        cells = rows[found].astype(np.int32), columns[found].astype(np.int32)
        shape = len(smiles), len(self._keys)
        matrix = sparse.csr_array((np.ones(found.sum(), np.float32), cells), shape)
        return matrix, np.bincount(rows, minlength=len(smiles)).astype(np.float32)

    def similarities(
        self, bits: sparse.csr_array, sizes: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """Return Tanimoto's similarity of each of these fingerprints with each known material."""
        shared: NDArray[np.float32] = bits @ self._dense
        shared /= np.maximum(sizes, 1)[:, None] + self._sizes - shared
        return shared
