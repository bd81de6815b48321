"""Makes intervals and probabilities mean what they say, on examples that were not trained on."""

import math

import numpy as np
from numpy.typing import NDArray

from osc_screen.model.manifest import Interval
from osc_train.evaluation.metrics import Floats, log_loss

COVERAGE = 0.9
UNEVENNESS = 0.015
FEWEST_LABELS = 20


def conformal_bound(scores: NDArray[np.floating]) -> float:
    """Return the bound that nine in ten further scores will keep."""
    rank = min(math.ceil((len(scores) + 1) * COVERAGE), len(scores))
    return float(np.sort(scores)[rank - 1])


def fit_interval(values: Floats, spreads: Floats, labels: Floats) -> Interval | None:
    """Calibrate a 90% interval by split conformal prediction, if there are enough labels.

    The pinball loss decides how far to trust the spread, among the choices that cover narrow and
    wide intervals alike.
    """
    known = ~np.isnan(labels)
    misses, spreads = np.abs(values - labels)[known], spreads[known]
    if len(misses) < FEWEST_LABELS:
        return None
    candidates = []
    for doubt in (0.0, 0.03, 0.1, 0.2, 0.4, 0.7, 1.0):
        offset, trust = doubt * float(spreads.mean()), 1 - doubt
        shape = offset + trust * spreads
        scale = conformal_bound(misses / shape)
        excess = misses - scale * shape
        pinball = np.maximum(COVERAGE * excess, (COVERAGE - 1) * excess).mean()
        thirds = np.array_split((excess <= 0)[spreads.argsort()], 3)
        shortfall = max(COVERAGE - UNEVENNESS - min(third.mean() for third in thirds), 0)
        candidates.append(((shortfall, pinball), Interval(scale * offset, scale * trust)))
    return min(candidates, key=lambda candidate: candidate[0])[1]


def sharpen(probabilities: Floats, factor: float) -> Floats:
    """Multiply the logits of the probabilities by a factor."""
    p = probabilities.clip(1e-6, 1 - 1e-6)
    return np.asarray(1 / (1 + np.exp(-factor * np.log(p / (1 - p)))), np.float32)


def fit_sharpness(probabilities: Floats, labels: Floats) -> float:
    """Return the factor on the logits with the lowest log loss. They are not shifted."""
    if (~np.isnan(labels)).sum() < FEWEST_LABELS:
        return 1.0
    factors = np.geomspace(0.25, 4, 65).tolist()
    return float(min(factors, key=lambda factor: log_loss(sharpen(probabilities, factor), labels)))
