"""Tanimoto similarity over counts of atom environments, up to two bonds out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from osc_featurize.featurizer import Featurizer
from osc_featurize.similarity.keys import Keys, molecule_keys
from osc_featurize.similarity.overlap import add_overlaps
from osc_featurize.texts import Smiles, Texts

BATCH_ATOMS = 30_000
MOST_COUNTED = 4
"""Of one environment, so that long side chains do not outweigh the core."""


class _Features(NamedTuple):
    """An entry for each feature of each molecule."""

    rows: NDArray[np.int32]
    keys: Keys
    counts: NDArray[np.uint8]


def _parts(texts: Texts) -> Iterator[_Features]:
    yield _Features(np.empty(0, np.int32), np.empty(0, np.uint64), np.empty(0, np.uint8))
    start = 0
    for batch in Featurizer().batches(texts, BATCH_ATOMS):
        rows, nodes = batch.members()
        environments = batch.tensors["atom_environment"].take(nodes)
        for radius, keys in enumerate(batch.environment_keys):
            numbers = batch.widen(radius, np.arange(len(keys))).take(environments)
            cells, counts = np.unique(rows * len(keys) + numbers, return_counts=True)
            holders, numbers = np.divmod(cells, len(keys))
            capped = counts.clip(max=MOST_COUNTED).astype(np.uint8)
            yield _Features((holders + start).astype(np.int32), keys[numbers], capped)
        # The whole molecule is a feature too, so that isomers are not quite alike.
        read = np.flatnonzero(batch.valid).astype(np.int32)
        yield _Features(read + start, molecule_keys(batch)[read], np.ones(len(read), np.uint8))
        start += len(batch)


def _features(texts: Texts) -> tuple[_Features, NDArray[np.float32]]:
    """And how many each molecule has."""
    found = _Features(*map(np.concatenate, zip(*_parts(texts), strict=True)))
    return found, np.bincount(found.rows, found.counts, len(texts)).astype(np.float32)


class SimilarityIndex:
    """An index compares any molecule with all of a fixed set."""

    def __init__(self, smiles: Smiles) -> None:
        found, self._sizes = _features(Texts.of(smiles))
        order = found.keys.argsort(kind="stable")
        self._index = _Features._make(column[order] for column in found)

    def __len__(self) -> int:
        return len(self._sizes)

    def similarities(self, smiles: Smiles) -> NDArray[np.float32]:
        """Return [rows, indexed molecules]: 1 for the same molecule, 0 if either is unreadable."""
        (rows, keys, counts), sizes = _features(Texts.of(smiles))
        distinct, number = np.unique(keys, return_inverse=True)
        starts = self._index.keys.searchsorted(distinct)[number]
        stops = self._index.keys.searchsorted(distinct, "right")[number]
        shared = np.zeros((len(sizes), len(self)), np.float32)
        index = self._index.rows, self._index.counts
        add_overlaps(shared, rows.astype(np.int64), starts, stops, counts, *index)
        either = np.maximum(sizes, 1)[:, None] + self._sizes
        either -= shared
        shared /= either
        return shared
