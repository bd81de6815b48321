"""The questions that a model is tested on, and the baselines that answer them too."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from osc_train.data.examples import Examples, Floats, Rows
from osc_train.data.replicates import material_numbers
from osc_train.data.splits import FOLDS
from osc_train.evaluation import metrics
from osc_train.evaluation.forest import forest_predictions
from osc_train.evaluation.metrics import Metrics

NEW_CONDITIONS, NEW_MATERIALS = "new conditions of known materials", "new materials"
MODEL, START, FOREST, MEAN = "this model", "starting model", "fingerprint forest", "training mean"
MOST_FOR_A_FOREST = 100_000
"""A forest on more training rows takes hours, and one on fewer rows would be no fair baseline."""


class Trial(NamedTuple):
    """In a trial, a model learns the rows `seen` and is tested on the rows `held_out`."""

    seen: Rows
    held_out: Rows


@dataclass(frozen=True)
class Question:
    """A question is answered by some trials, which hold no row out twice."""

    title: str
    examples: Examples
    trials: Sequence[Trial]

    @classmethod
    def of_folds(cls, title: str, examples: Examples, folds: NDArray[np.intp]) -> Question:
        """Hold each fold out in turn. With only one fold there is no trial."""
        masks = [folds == fold for fold in np.unique(folds)]
        trials = [Trial(np.flatnonzero(~own), np.flatnonzero(own)) for own in masks]
        return cls(title, examples, trials if len(trials) > 1 else [])

    @classmethod
    def of_split(cls, title: str, train: Examples, test: Examples) -> Question:
        """Learn `train`, and hold `test` out."""
        rows = np.split(np.arange(len(train) + len(test)), [len(train)])
        return cls(title, train + test, [Trial(*rows)] if test else [])

    @classmethod
    def of_new_conditions(cls, examples: Examples, seed: int) -> Question:
        """Hold out devices whose molecules are still seen under other conditions."""
        materials = material_numbers(examples)
        order = np.lexsort((np.random.default_rng(seed).random(len(examples)), materials))
        folds = order.argsort() % FOLDS  # each material's devices go to the folds in turn
        is_repeated = np.bincount(materials)[materials] > 1
        trials = [
            Trial(np.flatnonzero(folds != fold), np.flatnonzero((folds == fold) & is_repeated))
            for fold in range(FOLDS)
        ]
        return cls(NEW_CONDITIONS, examples, [trial for trial in trials if len(trial.held_out)])

    @property
    def held_out(self) -> Rows:
        """These are all the held-out rows, trial after trial."""
        return np.concatenate([np.empty(0, np.intp), *(trial.held_out for trial in self.trials)])

    @property
    def labels(self) -> Floats:
        """These are the labels of the held-out rows."""
        return self.examples.labels[self.held_out]

    def answer(self, predict: Callable[[Examples, Examples], Floats]) -> Floats:
        """Return what `predict(seen, held_out)` gives for the held-out rows of every trial."""
        rows = self.examples
        return np.concatenate([predict(rows[seen], rows[own]) for seen, own in self.trials])

    def baselines(self, classifies: bool, seed: int, threads: int) -> dict[str, list[Metrics]]:
        """Return each target's errors for a forest and for the mean, on the very same rows."""

        def forest(seen: Examples, unseen: Examples) -> Floats:
            return forest_predictions(seen, unseen, seed=seed, threads=threads)

        def mean(seen: Examples, unseen: Examples) -> Floats:
            means = np.ma.masked_invalid(seen.labels).mean(axis=0).filled(np.nan)
            return np.tile(means, (len(unseen), 1))

        score = metrics.classification if classifies else metrics.regression
        found = {}
        if len(self.trials[0].seen) <= MOST_FOR_A_FOREST:
            found[FOREST] = list(map(score, self.answer(forest).T, self.labels.T, strict=True))
        found[MEAN] = list(map(score, self.answer(mean).T, self.labels.T, strict=True))
        for of_target in found[MEAN]:
            for rank in ("spearman", "auc"):  # the folds' means differ, but rank nothing
                of_target.pop(rank, None)
        return found
