"""Tests a correction on held-out rows, and calibrates its intervals on them."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray

from osc_train.data.dataset import Dataset
from osc_train.data.examples import Floats
from osc_train.data.splits import FOLDS
from osc_train.evaluation import metrics
from osc_train.evaluation.calibration import FEWEST_LABELS, conformal_bound
from osc_train.evaluation.questions import Question
from osc_train.fit.correcting import NORMAL_90
from osc_train.fit.frozen import Frozen
from osc_train.networks.correction import Correction

FEWEST_FOR_A_BOUND = 9
"""The largest of nine misses is the first that bounds nine in ten."""
KNOWN_TO_NEW = 0.25
"""Without evidence, a known material's squared interval is at least this share of a new one's."""


class Calibration(NamedTuple):
    """These turn an estimate's scatter and novelty into a squared half-width."""

    scatter: float
    novelty: float


@dataclass(frozen=True)
class Answers:
    """These are held-out rows' labels and estimates, each [rows, targets]. See `Estimate`."""

    labels: Floats
    values: Floats
    scatter: Floats
    novelty: Floats
    inherited: Floats
    noise: Floats
    """The variance between devices. `scatter` includes it only as far as the correction reaches."""
    folds: NDArray[np.intp]
    is_ok: NDArray[np.bool_]

    @classmethod
    @torch.no_grad()
    def to(cls, question: Question, frozen: Frozen, classifies: bool) -> Self:
        """Fit a correction for each of a question's trials."""
        rows = frozen.encode(question.examples)
        labels, count = question.examples.labels, len(question.held_out)
        parts = [np.empty((5, 0, labels.shape[1]), np.float32)]
        for seen, held_out in question.trials:
            correction = frozen.fit(rows[seen], labels[seen], classifies)
            estimate = rows[held_out].estimate(correction)
            columns = (*estimate, correction.noise.expand_as(estimate.values))
            part = torch.stack(columns)[:, :, : labels.shape[1]].numpy()
            part[:, :, np.isnan(labels[seen]).all(axis=0)] = np.nan  # the fold lacked this target
            parts.append(part)
        folds = np.arange(count) % FOLDS
        if len(question.trials) > 1:
            sizes = [len(trial.held_out) for trial in question.trials]
            folds = np.arange(len(sizes)).repeat(sizes)
        values, scatter, novelty, inherited, noise = np.concatenate(parts, axis=1)
        is_ok = np.ones(count, np.bool_)
        return cls(question.labels, values, scatter, novelty, inherited, noise, folds, is_ok)

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, **{name: array[rows] for name, array in vars(self).items()})

    def for_calibration(self, at: int) -> Self:
        """Return one target's labelled rows: those in domain, if there are enough of them."""
        is_known = ~np.isnan(self.labels[:, at] + self.values[:, at])
        if (is_known & self.is_ok).sum() >= FEWEST_LABELS:
            is_known &= self.is_ok
        rows = self[is_known]
        return replace(rows, **{n: a[:, at] for n, a in vars(rows).items() if a.ndim == 2})

    @property
    def unexplained(self) -> Floats:
        """This is the part of each squared miss that the earlier model's interval leaves."""
        return np.asarray(np.square(self.values - self.labels) - self.inherited, np.float32)


def fit_calibration(known: Answers, new: Answers, at: int) -> Calibration | None:
    """Calibrate one target for known materials and then for new ones, each to cover 90%."""
    known, new = known.for_calibration(at), new.for_calibration(at)
    known = known[known.scatter > 0]  # no factor changes the interval of a row with scatter 0
    has_known, has_new = (len(own.labels) >= FEWEST_FOR_A_BOUND for own in (known, new))
    if has_known:
        scatter = max(conformal_bound(known.unexplained / known.scatter), 0)
    elif has_new:
        # The misses cannot tell noise from novelty, so neither is allowed to take them all.
        for_new = conformal_bound(np.square(new.values - new.labels))
        # The factor applies to known materials, where the correction has not faded.
        unfaded_scatter = float(np.maximum(new.scatter, new.noise).mean())
        whole = min(for_new, NORMAL_90**2 * float(new.labels.var())) / unfaded_scatter
        scatter = float(np.clip(NORMAL_90**2, KNOWN_TO_NEW * whole, (1 - KNOWN_TO_NEW) * whole))
    else:
        return None
    if not has_new:  # nothing shows that the model tells one material from another
        return Calibration(scatter, float(NORMAL_90**2 * known.labels.var()))
    left_over = new.unexplained - scatter * new.scatter
    novelty = conformal_bound((left_over / new.novelty.clip(min=1e-3)).astype(np.float32))
    least = KNOWN_TO_NEW * scatter * float(np.median(new.scatter))
    most = max(2 * float(left_over.max()), least)
    return Calibration(scatter, float(np.clip(novelty, least, most)))


@torch.no_grad()
def calibrate(correction: Correction, known: Answers, new: Answers) -> list[bool]:
    """Set the correction's intervals, and tell for each target whether that was possible."""
    found = [fit_calibration(known, new, at) for at in range(known.labels.shape[1])]
    for at, factors in enumerate(found):
        if factors:
            correction.scatter_factor[at], correction.novelty_factor[at] = factors
    return [factors is not None for factors in found]


def score(tested: Answers, known: Answers, new: Answers, classifies: bool) -> list[metrics.Metrics]:
    """Return each target's metrics for `tested`, which is `known` or `new`.

    Each fold's intervals are calibrated on the others, or their coverage could not be wrong.
    """
    if classifies:
        return list(map(metrics.classification, tested.values.T, tested.labels.T, strict=True))
    widths = np.full_like(tested.values, np.nan)
    for fold in np.unique(tested.folds):
        own, others = (tested.folds == fold) & tested.is_ok, tested[tested.folds != fold]
        for at in range(widths.shape[1]):
            sets = (others, new) if tested is known else (known, others)
            if factors := fit_calibration(*sets, at):
                squares = factors.scatter * tested.scatter + factors.novelty * tested.novelty
                widths[own, at] = np.sqrt(squares + tested.inherited)[own, at]
    return list(map(metrics.regression, tested.values.T, tested.labels.T, widths.T, strict=True))


@torch.no_grad()
def score_test_split(
    correction: Correction, frozen: Frozen, data: Dataset, is_ok: NDArray[np.bool_]
) -> list[metrics.Metrics]:
    """Return each target's metrics on the test split, for a correction that is calibrated."""
    predictions = frozen.encode(data.test).predict(correction)
    values, widths = (part[:, : len(data.targets)].numpy() for part in predictions)
    if data.classifies:
        return list(map(metrics.classification, values.T, data.test.labels.T, strict=True))
    widths[~is_ok] = np.nan
    return list(map(metrics.regression, values.T, data.test.labels.T, widths.T, strict=True))
