"""What a model learnt from, as 64-bit keys, from which no structure can be read back."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from osc_featurize import Featurizer, Smiles, Texts
from osc_featurize.similarity.keys import Keys, molecule_keys

BATCH_ATOMS = 30_000
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def keys_of(smiles: Smiles) -> Keys:
    """Return each molecule's key, which no spelling changes. An unreadable row has 0."""
    batches = Featurizer().batches(Texts.of(smiles), BATCH_ATOMS)
    return np.concatenate([np.empty(0, np.uint64), *map(molecule_keys, batches)])


def experiment_keys(roles: Sequence[Keys], conditions: NDArray[np.float32] | None = None) -> Keys:
    """Return a key for each whole row, from each role's keys and the conditions' vectors.

    For single molecules without conditions it is the molecule's own key.
    """
    keys, *others = roles
    if conditions is not None:
        one_spelling = np.nan_to_num(conditions, nan=np.inf) + np.float32(0)  # of NaN and of -0
        others += list(one_spelling.view(np.uint32).T.astype(np.uint64))
    for other in others:
        keys = (keys ^ keys >> np.uint64(29)) * _MULTIPLIER + other
    return keys


def pack_learnt(
    columns: Sequence[Smiles],
    conditions: NDArray[np.float32] | None = None,
    earlier: Keys | None = None,
) -> bytes:
    """Return the content of a folder's learnt_keys.bin: sorted, distinct, little-endian keys.

    It has the key of each molecule in `columns`, which has a column for each role, of each pair,
    and of each whole row. `earlier` are the keys of the model that this one was fine-tuned from.
    """
    roles = [keys_of(column) for column in columns]
    parts = [*roles, experiment_keys(roles), experiment_keys(roles, conditions)]
    if earlier is not None:
        parts.append(earlier)
    keys = np.unique(np.concatenate(parts))
    return bytes(keys[keys != 0].astype("<u8").tobytes())


def is_among(keys: Keys, learnt: Keys) -> NDArray[np.bool_]:
    """Say for each key whether it is among the sorted keys `learnt`."""
    if not len(learnt):
        return np.zeros(len(keys), np.bool_)
    return np.asarray(learnt.take(learnt.searchsorted(keys), mode="clip") == keys)
