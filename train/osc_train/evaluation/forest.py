"""A random forest on Morgan counts: the yardstick that a network has to beat."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rdkit.Chem import rdFingerprintGenerator
from sklearn.ensemble import RandomForestRegressor

from osc_screen.molecules import molecule
from osc_train.data.examples import Examples, Floats

TREES = 100


def _fingerprints(examples: Examples, bits: int) -> NDArray[np.uint8]:
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=bits)

    @lru_cache(maxsize=100_000)
    def counts(smiles: str) -> NDArray[np.uint8]:
        found = generator.GetCountFingerprintAsNumPy(molecule(smiles))
        return np.asarray(found.clip(0, 255), np.uint8)

    return np.array([np.concatenate([counts(smiles) for smiles in row]) for row in examples.smiles])


def _with_conditions(fingerprints: NDArray[np.uint8], conditions: Floats, seen: int) -> Floats:
    """Add the numbers and one column for each category. The first `seen` rows are for training.

    A few materials make many bits that are equal in every training row. They are merged, or the
    trees would seldom be offered a condition.
    """
    _, distinct = np.unique(fingerprints[:seen], axis=1, return_index=True)
    columns: list[Any] = [fingerprints[:, distinct], conditions[:, 0::2]]
    columns += [own[:, None] == np.unique(own[:seen]) for own in conditions[:, 1::2].T]
    return np.hstack(columns, dtype=np.float32)


def forest_predictions(
    train: Examples,
    test: Examples,
    bits: int = 1024,
    seed: int = 0,
    most_rows: int | None = None,
    threads: int = -1,
) -> Floats:
    """Train a forest for each target, and return its predictions, [test examples, targets].

    It gets the conditions too. For labels of 0 and 1 the predictions are probabilities. It learns
    from every training row, unless `most_rows` is given.
    """
    train = train[np.random.default_rng(seed).permutation(len(train))[:most_rows]]
    both = Examples(train.smiles, train.labels[:, :0], train.conditions)
    both += Examples(test.smiles, test.labels[:, :0], test.conditions)
    features: NDArray[Any] = _fingerprints(both, bits)
    share_offered = 0.1
    if both.conditions is not None:
        features, share_offered = _with_conditions(features, both.conditions, len(train)), 1 / 3
    seen, unseen = np.split(features, [len(train)])
    predictions = np.full((len(test), train.labels.shape[1]), np.nan, np.float32)
    for at, labels in enumerate(train.labels.T):
        if (rows := ~np.isnan(labels)).any():
            forest = RandomForestRegressor(
                TREES, max_features=share_offered, n_jobs=threads, random_state=seed
            )
            predictions[:, at] = forest.fit(seen[rows], labels[rows]).predict(unseen)
    return predictions
