"""Which rows of a table are one molecule to a model, and which share a scaffold."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from osc_featurize import Batch, Featurizer, Texts
from osc_featurize.similarity.keys import Keys, molecule_keys, scaffold_keys
from osc_screen.molecules import canonical

BATCH_ATOMS = 30_000


def _keys(of_batch: Callable[[Batch], Keys], smiles: Sequence[str]) -> Keys:
    batches = Featurizer().batches(Texts.of(smiles), BATCH_ATOMS)
    return np.concatenate([np.empty(0, np.uint64), *map(of_batch, batches)])


def scaffolds(smiles: Sequence[str]) -> list[int]:
    """Return a key for each row's Murcko scaffold."""
    keys: list[int] = _keys(scaffold_keys, smiles).tolist()
    return keys


def first_spellings(smiles: Sequence[str]) -> NDArray[np.intp]:
    """Return, for each row, the first that holds the same molecule. Hashes spare RDKit work."""
    _, first, group = np.unique(
        _keys(molecule_keys, smiles), return_index=True, return_inverse=True
    )
    first, name = first[group], cache(canonical)
    others: dict[str, int] = {}
    for row in np.flatnonzero(first != np.arange(len(first))).tolist():
        text, earlier = smiles[row], smiles[first[row]]
        if text != earlier and name(text) != name(earlier):
            first[row] = others.setdefault(name(text), row)
    return first
