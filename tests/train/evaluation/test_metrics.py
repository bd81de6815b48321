import numpy as np
import pytest
from sklearn.metrics import precision_score, r2_score, recall_score

from osc_train.evaluation import metrics
from osc_train.evaluation.calibration import fit_interval, fit_sharpness

RNG = np.random.default_rng(0)


def test_intervals_cover_nine_in_ten_and_follow_a_telling_spread():
    spreads = RNG.uniform(0.1, 3, 20_000).astype("f")
    labels = (2 * spreads * RNG.normal(size=20_000)).astype("f")
    interval = fit_interval(np.zeros(4000, "f"), spreads[:4000], labels[:4000])
    widths = interval.offset + interval.factor * spreads[4000:]
    found = metrics.regression(np.zeros(16_000, "f"), labels[4000:], widths)
    assert found["coverage"] == pytest.approx(0.9, abs=0.015)
    assert found["lowest_third_coverage"] > 0.87
    assert fit_interval(labels[:10], spreads[:10], labels[:10]) is None


def test_overconfident_probabilities_are_tempered():
    logits = RNG.normal(size=20_000)
    labels = (RNG.random(20_000) < 1 / (1 + np.exp(-logits))).astype("f")
    assert fit_sharpness(1 / (1 + np.exp(-2 * logits)), labels) == pytest.approx(0.5, abs=0.05)


def test_metrics_agree_with_scikit_learn():
    said, truth = RNG.random(500).astype("f"), RNG.random(500).astype("f")
    assert metrics.regression(said, truth)["r2"] == pytest.approx(r2_score(truth, said), abs=1e-4)
    found = metrics.classification(said, truth.round())
    assert found["precision"] == pytest.approx(precision_score(truth > 0.5, said > 0.5), abs=1e-4)
    assert found["specificity"] == pytest.approx(recall_score(truth < 0.5, said < 0.5), abs=1e-4)


def test_the_error_of_a_small_quantity_is_not_rounded_away():
    assert metrics.regression(np.float32([1e-8, 3e-8]), np.float32([2e-8, 2e-8]))["mae"] == 1e-8
