"""Predictions for each example by a model that did not see its fold."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from osc_train.data.examples import Examples, Floats
from osc_train.evaluation import metrics
from osc_train.evaluation.calibration import fit_interval, fit_sharpness, sharpen
from osc_train.networks.model import Model
from osc_train.networks.running import predict

Folds = NDArray[np.intp]


class HeldOut(NamedTuple):
    """These are the predictions for every example, each made while its fold was held out."""

    values: Floats
    """[examples, targets], as are the spreads."""
    spreads: Floats


def out_of_fold(
    examples: Examples, folds: Folds, run: Callable[[int, Examples, Examples], Floats]
) -> Floats:
    """Call `run` for each fold, and return its rows in the order of the examples.

    `run` takes a fold's number, the other folds' examples and its own.
    """
    parts = [
        run(fold, examples[folds != fold], examples[folds == fold])
        for fold in np.unique(folds).tolist()
    ]
    return np.concatenate(parts)[folds.argsort(kind="stable").argsort()]


def cross_validate(
    examples: Examples, folds: Folds, train: Callable[[int, Examples], Model]
) -> HeldOut:
    """Predict each fold by the model that `train` makes of its number and the other examples."""
    both = out_of_fold(
        examples, folds, lambda fold, seen, own: np.stack(predict(train(fold, seen), own), axis=1)
    )
    return HeldOut(both[:, 0], both[:, 1])


def scores(
    held_out: HeldOut, labels: Floats, folds: Folds, classifies: bool, is_ok: NDArray[np.bool_]
) -> list[metrics.Metrics]:
    """Return each target's metrics over all the folds.

    Each fold is calibrated on the others' rows in domain, or its coverage could not be wrong.
    """
    values, widths = held_out.values.copy(), np.full_like(held_out.values, np.nan)
    for own in folds == np.unique(folds)[:, None]:
        if classifies:
            values[own] = sharpen(values[own], fit_sharpness(held_out.values[~own], labels[~own]))
            continue
        others = ~own & is_ok
        for at, spreads in enumerate(held_out.spreads.T):
            if found := fit_interval(values[others, at], spreads[others], labels[others, at]):
                widths[own & is_ok, at] = found.half_width(spreads[own & is_ok])
    if classifies:
        return list(map(metrics.classification, values.T, labels.T, strict=True))
    return list(map(metrics.regression, values.T, labels.T, widths.T, strict=True))
