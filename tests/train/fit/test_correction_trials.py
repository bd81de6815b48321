import numpy as np
import pytest
import torch

from osc_screen.materials.catalogue import find
from osc_train.data.dataset import Dataset
from osc_train.data.examples import Examples
from osc_train.evaluation.questions import Question
from osc_train.fit.correcting import NORMAL_90
from osc_train.fit.correction_trials import Answers, calibrate, fit_calibration, score_test_split
from osc_train.fit.fine_tuning import Start
from osc_train.fit.frozen import Frozen


def make_predictions(residuals, scatter, noise=1.0):
    labels = np.array(residuals, np.float32)[:, None]
    zeros, row_count = np.zeros_like(labels), len(labels)
    return Answers(
        labels=labels,
        values=zeros,
        scatter=zeros + np.array(scatter, np.float32).reshape(-1, 1),
        novelty=zeros,
        inherited=zeros,
        noise=zeros + noise,
        folds=np.arange(row_count) % 5,
        is_ok=np.ones(row_count, np.bool_),
    )


@pytest.mark.parametrize("scatter", [0, 1e-3, 1])
def test_the_factor_for_known_materials_does_not_depend_on_fading(scatter):
    new = make_predictions([2, -2] * 5, scatter)
    assert fit_calibration(new[:0], new, 0).scatter == pytest.approx(NORMAL_90**2)


def test_known_rows_without_scatter_do_not_set_the_factor():
    predictions = make_predictions([2] * 10 + [0, 5], [1] * 10 + [0, 0])
    assert fit_calibration(predictions, predictions[:0], 0).scatter == pytest.approx(4)


@torch.no_grad()
def test_fine_tuning_on_unrelated_pairs_gives_intervals_on_the_scale_of_the_labels():
    donors = "PM6 PM6 PM6 PM6 PM6 P3HT P3HT P3HT P3HT P3HT".split()
    acceptors = "Y6 Y7 L8-BO BTP-eC9 Y5 PC61BM PC71BM ITIC O-IDTBR N2200".split()
    columns = [[find(name).smiles for name in names] for names in (donors, acceptors)]
    labels = np.array([[15, 15.5, 17, 16.5, 8, 3, 3.5, 1.2, 6, 0.5]], np.float32).T
    examples = Examples.of(columns, labels)
    frozen = Frozen.of(Start.open("blend", ["pce"], 2), ["pce"], 2)
    new = Answers.to(Question.of_folds("", examples, np.arange(10) // 5), frozen, False)
    assert not new.scatter.any()  # each fold is beyond the reach of the other's correction
    rows = frozen.encode(examples)
    correction = frozen.fit(rows, labels)
    assert calibrate(correction, new[:0], new) == [True]
    half_widths = rows.predict(correction)[1][:, 0]
    assert ((half_widths > 0.3) & (half_widths < NORMAL_90 * labels.std())).all()


def test_a_test_split_is_scored_on_the_targets_and_not_on_the_kept_outputs():
    acceptors = [find(name).smiles for name in "Y6 Y7 L8-BO ITIC IT-4F IDIC".split()]
    examples = Examples.of([acceptors], np.array([[15, 15, 17, 10, 13, 9]], np.float32).T)
    data = Dataset(["smiles"], ["pce"], examples[:4], examples[:0], examples[4:], False, [])
    frozen = Frozen.of(Start.open("acceptor", ["pce"], 1), ["pce"], 1)
    correction = frozen.fit(frozen.encode(data.train), data.train.labels)
    assert frozen.kept_outputs
    [metrics] = score_test_split(correction, frozen, data, np.ones(2, np.bool_))
    assert metrics["n"] == 2
    assert metrics["mae"] < 2
