"""How good predictions are."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr
from sklearn import metrics as sklearn_metrics

Floats = NDArray[np.float32]
Metrics = dict[str, float]
CALIBRATION_BINS = 10


def log_loss(probabilities: Floats, labels: Floats) -> float:
    """Return the mean log loss over the labels that are not NaN.

    A label may itself be a probability, so each counts as a weighted 1 and a weighted 0.
    """
    known = ~np.isnan(labels)
    said, truth = probabilities[known].clip(1e-6, 1 - 1e-6), labels[known]
    if not len(truth) or np.isnan(said).any():
        return math.nan
    ones_then_zeros = np.repeat([1, 0], len(truth))
    weights = np.concatenate((truth, 1 - truth))
    return float(sklearn_metrics.log_loss(ones_then_zeros, np.tile(said, 2), sample_weight=weights))


def _defined(count: int, metrics: dict[str, float]) -> Metrics:
    finite = {name: value for name, value in metrics.items() if math.isfinite(value)}
    return {"n": count} | {name: float(f"{value:.6g}") for name, value in finite.items()}


def regression(values: Floats, labels: Floats, widths: Floats | None = None) -> Metrics:
    """Measure the errors of the rows that have both a value and a label.

    `widths` are the half-widths of the intervals, and NaN where a row has none.
    """
    known = ~np.isnan(labels) & ~np.isnan(values)
    said, truth = values[known].astype(np.float64), labels[known].astype(np.float64)
    if not len(truth):
        return {"n": 0}
    metrics = {
        "mae": sklearn_metrics.mean_absolute_error(truth, said),
        "rmse": sklearn_metrics.root_mean_squared_error(truth, said),
    }
    if np.ptp(truth) > 0:
        metrics["r2"] = sklearn_metrics.r2_score(truth, said)
    if np.ptp(truth) > 0 and np.ptp(said) > 0:
        metrics["spearman"] = spearmanr(said, truth).statistic
        if tenth := len(truth) // 10:
            chosen = np.argsort(-said, kind="stable")[:tenth]
            metrics["top_tenth_recall"] = (truth[chosen] >= np.sort(truth)[-tenth]).mean()
    if widths is not None:
        metrics |= _coverage(np.abs(said - truth), widths[known])
    return _defined(len(truth), metrics)


def _coverage(misses: NDArray[np.float64], widths: Floats) -> Metrics:
    has_interval = ~np.isnan(widths)
    misses, widths = misses[has_interval], widths[has_interval]
    if len(widths) < 3:
        return {}
    covered = (misses <= widths)[widths.argsort(kind="stable")]
    return {
        "coverage": covered.mean(),
        "lowest_third_coverage": min(third.mean() for third in np.array_split(covered, 3)),
        "median_err": float(np.median(widths)),
    }


def classification(probabilities: Floats, labels: Floats) -> Metrics:
    """Measure a classifier on the rows that have both a probability and a label."""
    known = ~np.isnan(labels) & ~np.isnan(probabilities)
    probabilities, truth = probabilities[known], labels[known] >= 0.5
    if not len(truth):
        return {"n": 0}
    said = probabilities >= 0.5
    (_, precision), (specificity, recall), *_ = sklearn_metrics.precision_recall_fscore_support(
        truth, said, labels=[False, True], average=None, zero_division=np.nan
    )
    metrics = {
        "accuracy": sklearn_metrics.accuracy_score(truth, said),
        "precision": precision,
        "recall": recall,
        "specificity": specificity,
    }
    if truth.any() and not truth.all():
        metrics["auc"] = sklearn_metrics.roc_auc_score(truth, probabilities)
    bins = np.minimum(probabilities * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    excess_by_bin = np.bincount(bins, probabilities - truth)
    metrics["calibration_error"] = np.abs(excess_by_bin).sum() / len(truth)
    return _defined(len(truth), metrics)
