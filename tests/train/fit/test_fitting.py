from dataclasses import replace

import numpy as np
import pytest
import torch

from generate import ROOT
from osc_export.probes import oligomers
from osc_screen import Screener, ScreenError
from osc_screen.model.inputs import Inputs
from osc_train.data.examples import Examples
from osc_train.fit import checkpoints, fingerprint, presets
from osc_train.fit.checkpoints import Checkpoints
from osc_train.fit.cross_validation import HeldOut, out_of_fold, scores
from osc_train.fit.fine_tuning import ENCODER, Start
from osc_train.fit.fitting import Recipe, Schedule
from osc_train.fit.stepper import Stepper
from osc_train.networks.model import Network
from osc_train.networks.running import featurized, on_device, predict

SMILES = oligomers(60)
EXAMPLES = Examples.of([SMILES], [len(text) for text in SMILES])


def fine_tuning(model, targets, roles=1, **changes):
    recipe = presets.fine_tuning(Start.open(model, targets, roles), 60, roles == 2)
    return replace(
        recipe, architecture=replace(recipe.architecture, targets=len(targets), **changes)
    )


@pytest.mark.parametrize("stop", [5, 12, 17])
def test_a_resumed_run_gives_the_weights_of_an_unbroken_one(tmp_path, monkeypatch, stop):
    recipe = replace(fine_tuning(ENCODER, ["y"], members=2), schedule=Schedule(3, 16, 1e-2))
    unbroken = recipe.train(EXAMPLES, EXAMPLES[:9], 3).state_dict()
    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN", 0)
    monkeypatch.setattr(checkpoints, "MOST_TIME_SAVING", np.inf)
    step, taken = Stepper.__call__, []

    def counted(*arguments):
        taken.append(1)
        if len(taken) == stop + 1:
            raise KeyboardInterrupt
        step(*arguments)

    def run(resume, identity=(recipe, EXAMPLES)):
        with Checkpoints.beside(tmp_path / "model", identity, resume) as kept:
            return recipe.train(EXAMPLES, EXAMPLES[:9], 3, kept.root).state_dict()

    monkeypatch.setattr(Stepper, "__call__", counted)
    with pytest.raises(KeyboardInterrupt):
        run(resume=False)
    with pytest.raises(ScreenError, match="the data, the options or the program changed"):
        run(True, (recipe, EXAMPLES[1:]))
    torch.testing.assert_close(run(resume=True), unbroken)
    assert len(taken) == 2 * 12 + 1
    assert not any(tmp_path.iterdir())


def test_mixed_precision_keeps_pooling_and_the_head_in_float32():
    network = Network(presets.fast_ringformer()).train()
    torch.nn.init.normal_(network.head.output.weight)
    network.head.adapt(EXAMPLES.labels)
    tensors = on_device(next(featurized(network, EXAMPLES, [np.arange(60)])), network)
    exact, kinds = network.loss(tensors, tensors["labels"]), {}
    for name in ("encoder.stem", "encoder.pooling", "head.output"):
        network.get_submodule(name).register_forward_hook(
            lambda _module, _inputs, output, name=name: kinds.update({name: output.dtype})
        )
    network.mixed_precision = True
    mixed = network.loss(tensors, tensors["labels"])
    mixed.backward()
    assert list(kinds.values()) == [torch.bfloat16, torch.float32, torch.float32]
    assert mixed.item() == pytest.approx(exact.item(), rel=0.03)
    assert network.encoder.stem.embed.weight.grad.isfinite().all()


@pytest.mark.parametrize(
    ("model", "targets"), [("format2_single", ["homo", "PCE"]), ("format2_pair", ["pce"])]
)
def test_fine_tuning_starts_from_the_models_own_predictions(model, targets):
    model = ROOT / "tests/fixtures" / model
    screener = Screener(model, include_out_of_domain=True)
    columns = [SMILES] * len(screener.manifest.inputs)
    before = np.column_stack([screener.predict(*columns)[t.lower()] for t in targets])
    recipe = replace(fine_tuning(model, targets, len(columns)), schedule=Schedule(1, 64, 0.0))
    examples = Examples.of(columns, before * 1.5 + 1)
    after = predict(recipe.train(examples), examples)[0]
    np.testing.assert_allclose(after[before != 0], before[before != 0], atol=1e-3)  # 0 is a floor


def test_the_pre_trained_encoder_beats_a_fresh_one_on_few_rows(cep):
    smiles = list(dict.fromkeys(oligomers(500)[1::2]))
    examples = Examples.of([smiles], cep.run(Inputs.of([smiles])).column("homo"))
    train, test = examples[:60], examples[60:]
    recipe = fine_tuning(ENCODER, ["y"])
    errors = [
        np.abs(predict(candidate.train(train), test)[0] - test.labels).mean()
        for candidate in (recipe, Recipe(presets.fast_ringformer(48), Schedule(100, 32, 3e-3)))
    ]
    assert errors[0] < 0.8 * errors[1]


def test_no_fold_is_predicted_or_calibrated_with_its_own_labels():
    rng = np.random.default_rng(0)
    folds = rng.integers(5, size=len(EXAMPLES))

    def run(fold, seen, unseen):
        assert len(seen) + len(unseen) == len(EXAMPLES)
        return unseen.labels + 1000 * fold

    assert (out_of_fold(EXAMPLES, folds, run) == EXAMPLES.labels + 1000 * folds[:, None]).all()
    folds = np.arange(500) % 5
    labels = (rng.normal(size=500) + 100 * (folds == 0))[:, None]
    held_out = HeldOut(np.zeros((500, 1)), np.ones((500, 1)))
    [found] = scores(held_out, labels, folds, False, np.ones(500, bool))
    assert (found["n"], found["coverage"]) == (500, 0.8)
    # Rows out of domain get no interval, and widen no other row's.
    [found] = scores(held_out, labels, folds, False, folds > 0)
    assert found["median_err"] == pytest.approx(1.645, abs=0.2)


def test_a_fingerprint_follows_the_data_the_files_and_the_code(tmp_path, monkeypatch):
    (tmp_path / "network.py").write_text("WIDTH = 1")
    (tmp_path / "data.csv").write_text("1")
    monkeypatch.setattr(fingerprint, "CODE", [tmp_path])

    def taken(examples=EXAMPLES):
        fingerprint._code_digest.cache_clear()
        found = fingerprint.fingerprint(examples, tmp_path / "data.csv")
        fingerprint._code_digest.cache_clear()
        return found

    seen = [taken(), taken(replace(EXAMPLES, labels=EXAMPLES.labels + 1))]
    assert taken() == seen[0]
    for name in ("data.csv", "network.py"):
        (tmp_path / name).write_text("2")
        seen.append(taken())
    assert len(set(seen)) == 4


@pytest.mark.parametrize("steps", [1, 20, 1000])
def test_the_learning_rate_warms_up_and_decays(steps):
    rates = np.array(list(Schedule(1, 1, 0.5).rates(steps)))
    assert (len(rates), rates[0]) == (steps, pytest.approx(0.02))
    if steps > 1:
        assert (rates.max(), rates[-1]) == pytest.approx((0.5, 0), abs=1e-4)
        assert rates.argmax() <= steps / 20


def test_importing_the_package_is_light_and_keeps_threads_from_spinning(python):
    code = (
        "import os, sys; os.environ.pop('OMP_WAIT_POLICY', None); import osc_train.cli.train\n"
        "print(os.environ['OMP_WAIT_POLICY'], 'torch' in sys.modules, 'sklearn' in sys.modules)"
    )
    assert python(code).split() == ["PASSIVE", "False", "False"]
