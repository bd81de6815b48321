"""Trains the Hückel teacher, and runs it on many molecules."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from osc_featurize import Featurizer
from osc_train.data.examples import Examples, Floats
from osc_train.fit.fitting import Schedule
from osc_train.fit.stepper import Stepper
from osc_train.recipes.teachers.huckel import Huckel
from osc_train.recipes.teachers.orbitals import huckel_tensors

AT_ONCE = 256


def fit_huckel(teacher: Huckel, examples: Examples, schedule: Schedule) -> None:
    """Train on examples that have the teacher's columns."""
    rng, featurizer = np.random.default_rng(0), Featurizer()
    steps_per_epoch = -(-len(examples) // schedule.batch_size)
    network: Any = teacher.train()  # Stepper needs only its parameters and its loss
    stepper = Stepper(network, schedule.optimizer, schedule.weight_decay)
    rates = schedule.rates(schedule.epochs * steps_per_epoch)
    for _ in tqdm(range(schedule.epochs), unit="epoch", disable=None, leave=False):
        for rows in np.array_split(rng.permutation(len(examples)), steps_per_epoch):
            batch = huckel_tensors(examples.smiles[rows, 0].tolist(), featurizer)
            stepper(batch | {"labels": examples.labels[rows]}, next(rates))
    teacher.eval()


@torch.no_grad()
def run_huckel(teacher: Huckel, smiles: Sequence[str]) -> tuple[Floats, Floats]:
    """Return [molecules, SCALES, QUANTITIES] and the hidden vectors, as `Huckel` gives them."""
    featurizer, parts = Featurizer(), []
    for start in range(0, len(smiles), AT_ONCE):
        # Benzene comes last, so that no batch is without a matrix.
        batch = huckel_tensors([*smiles[start : start + AT_ONCE], "c1ccccc1"], featurizer)
        outputs = teacher({name: torch.from_numpy(array) for name, array in batch.items()})
        parts.append([output[:-1].numpy() for output in outputs])
    values, hidden = map(np.concatenate, zip(*parts, strict=True))
    return values, hidden
