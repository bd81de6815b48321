"""Models that learn a lab's conditions, and fine-tuning that keeps what a model knew."""

from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
from click.testing import CliRunner

import osc_train
from bench.accuracy.sheets import ANNEAL, NOISE_COLUMN, PCE, Lab
from generate import read_csv
from osc_export.precision import lower_precision
from osc_export.probes import oligomers
from osc_screen import Screener
from osc_screen.materials.catalogue import find
from osc_screen.model.conditions import encode_conditions
from osc_screen.model.folder import ModelFolder
from osc_screen.model.inputs import Inputs
from osc_train.cli.explain import main as explain_command
from osc_train.data.examples import Examples
from osc_train.evaluation.comparison import describe
from osc_train.evaluation.questions import FOREST, MEAN, MODEL, NEW_CONDITIONS, NEW_MATERIALS
from osc_train.explaining import explain
from osc_train.families.loading import load_model
from osc_train.fit import gaussian_process
from osc_train.fit.fine_tuning import Start
from osc_train.fit.fitting import Recipe, Schedule
from osc_train.fit.frozen import Frozen
from osc_train.fit.lab import LabLearner
from osc_train.fit.presets import fast_ringformer
from osc_train.networks.running import predict, run_batches

LAB = Lab.generate(3)
PLANNED = LAB.devices(300, np.random.default_rng(1))
ROLES = [PLANNED["donor"], PLANNED["acceptor"]]
SETTINGS = {name: PLANNED[name] for name in LAB.conditions}


def smiles(*names):
    return [find(name).smiles for name in names]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return osc_train.train(LAB.sheet(200, 0), tmp_path_factory.mktemp("lab") / "model")


def test_two_errors_are_reported_beside_a_forest(lab):
    known, new = (lab.errors[question]["pce"] for question in (NEW_CONDITIONS, NEW_MATERIALS))
    assert known[MODEL]["n"] == known[FOREST]["n"] == new[MODEL]["n"] == new[FOREST]["n"]
    assert known[MODEL]["mae"] < 0.8 * known[FOREST]["mae"] < 0.8 * known[MEAN]["mae"]
    assert known[MODEL]["mae"] < new[MODEL]["mae"]
    assert NEW_CONDITIONS in (lab.path / "README.md").read_text(encoding="utf-8")


def test_new_devices_are_predicted_and_covered(lab):
    said = Screener(lab).predict(*ROLES, conditions=SETTINGS).to_pandas()
    assert (said.status == "ok").all()
    assert np.abs(said.pce - LAB.true_pce(PLANNED)).mean() < 0.5
    measured = LAB.measure(PLANNED, np.random.default_rng(2))
    assert 0.84 < (np.abs(said.pce - measured) <= said.pce_err).mean() < 0.98
    scores = osc_train.evaluate(PLANNED | {PCE: measured}, lab)
    assert scores.metrics["pce"]["mae"] == pytest.approx(np.abs(said.pce - measured).mean(), 1e-3)


def test_the_best_temperature_is_found(lab):
    temperatures = list(range(40, 181, 5))
    said = Screener(lab).grid(ROLES[0][0], ROLES[1][0], conditions={ANNEAL: temperatures})
    assert temperatures[np.argmax(said["pce"])] == pytest.approx(LAB.best_anneal, abs=15)


def test_the_shares_of_the_conditions_add_up(lab):
    folder = ModelFolder.open(lab)
    model, conditions = load_model(folder), folder.manifest.conditions
    examples = Examples.of(ROLES, conditions=encode_conditions(conditions, SETTINGS))
    [shares] = run_batches(model, model.condition_shares, examples)
    sizes = dict(zip(LAB.conditions, shares[:, :, 0].abs().mean(dim=0).tolist(), strict=True))
    assert max(sizes, key=sizes.get) == ANNEAL
    difference = predict(model, examples)[0] - predict(model, Examples.of(ROLES))[0]
    np.testing.assert_allclose(shares.sum(dim=1), difference, atol=1e-4)


def test_a_column_of_noise_seldom_has_any_effect():
    """By chance, noise looks like an effect in about one sheet of ten or twenty."""
    dry, humid = (SETTINGS | {NOISE_COLUMN: [cell] * 300} for cell in ("20", "40"))
    cells = {name: SETTINGS[name] + dry[name] + humid[name] for name in SETTINGS}
    learner, rng = LabLearner([column * 3 for column in ROLES], cells), np.random.default_rng(0)
    effects = []
    for _ in range(8):
        done = rng.permutation(300)[:120]
        values, _ = learner.predict(done, LAB.measure(PLANNED, rng)[done])
        effects.append(np.abs(values[300:600] - values[600:]).max())
    assert np.count_nonzero(np.array(effects) > 1e-4) <= 1


def test_intervals_are_wider_for_a_new_material_and_for_an_empty_cell(lab):
    acceptors = [ROLES[1][0], ROLES[1][0], *smiles("N2200")]
    inputs = Inputs.of([[ROLES[0][0]], acceptors], {ANNEAL: ["100", "", "100"]})
    known, empty, new = Screener(lab).run(inputs).spread[:, 0]
    assert known < min(empty, new) / 1.2


def test_the_devices_lie_beside_the_folder_and_not_in_it(lab):
    folder = ModelFolder.open(lab)
    table = pq.read_table(folder.own_table())
    assert table.column_names == ["donor", "acceptor", *LAB.conditions, "pce"]
    sizes = {size for tensor in load_model(folder).state_dict().values() for size in tensor.shape}
    assert len(table) not in sizes


def test_a_lab_model_can_be_halved(lab, tmp_path):
    assert "training rows" in lower_precision(ModelFolder.open(lab), "fp16", tmp_path / "half")
    full, half = (
        Screener(path).run(Inputs.of(ROLES, SETTINGS)) for path in (lab, tmp_path / "half")
    )
    np.testing.assert_allclose(half.values, full.values, atol=0.05)


def test_a_second_fine_tuning_keeps_the_first_labs_conditions(lab):
    folder = ModelFolder.open(lab)
    vectors = encode_conditions(folder.manifest.conditions, SETTINGS)
    planned = Examples.of(ROLES, conditions=vectors)
    frozen = Frozen.of(Start.open(lab, ["pce"], 2), ["pce"], 2)
    before = predict(load_model(folder), planned)[0]
    one_pair = (planned.smiles == planned.smiles[0]).all(axis=1)
    correction = frozen.fit(frozen.encode(planned[one_pair]), before[one_pair] + 2)
    shifts = (predict(frozen.corrected(correction), planned)[0] - before)[:, 0]
    np.testing.assert_allclose(shifts[one_pair], 2, atol=0.1)
    assert np.abs(shifts[(planned.smiles != planned.smiles[0]).all(axis=1)]).mean() < 0.3


def test_fine_tuning_learns_the_new_pairs_and_keeps_the_old(tmp_path):
    blend = Screener("blend", include_out_of_domain=True)
    with_tin = smiles("PM6")[0].replace("CC)", "C[Sn](C)(C)C)", 1)
    donors, acceptors = [*smiles("PM6", "PM7", "PBDB-T"), with_tin], smiles("Y6", "L8-BO", "Y7")
    rows = Inputs.of([np.repeat(donors, 3), acceptors * 4])
    labels = blend.run(rows).column("pce") * 0.6 + np.random.default_rng(0).normal(0, 0.2, 12)
    sheet = {"donor": np.repeat(donors, 3), "acceptor": acceptors * 4, "PCE (%)": labels}
    tuned = Screener(osc_train.train(sheet, tmp_path / "tuned", start="blend"))

    assert not blend.run(rows).verdicts.is_ok[-1]
    assert tuned.run(rows).verdicts.is_ok.all()
    np.testing.assert_allclose(tuned.run(rows).column("pce"), labels, atol=0.7)
    names = [output.name for output in blend.manifest.outputs]
    assert [output.name for output in tuned.manifest.outputs] == names

    old = Inputs.of([smiles("P3HT", "PTB7-Th", "PCDTBT"), smiles("O-IDTBR", "IEICO-4F", "N2200")])
    before, after = blend.run(old), tuned.run(old)
    assert (after.verdicts.is_ok >= before.verdicts.is_ok).all()
    np.testing.assert_allclose(after.column("pce"), before.column("pce"), atol=0.3)
    old_widths = blend.manifest.outputs[0].interval.half_width(before.spread[:, 0])
    np.testing.assert_allclose(after.spread[:, 0], old_widths, rtol=0.25)
    assert tuned.run(rows).spread[:, 0].mean() < old_widths.mean()


def test_a_retrained_network_answers_only_near_its_table():
    table = Examples.of([list(dict.fromkeys(oligomers(400)[1::2]))])
    start = Start.open("cep", ["homo"], 1)
    table = replace(table, labels=predict(start.model, table)[0][:, 1:2] - 1)
    network = Recipe(fast_ringformer(8, 1), Schedule(5, 32, 1e-2)).train(table[:150])
    frozen = replace(Frozen.of(start, ["homo"], 1), retrained=network)
    model = frozen.corrected(frozen.fit(frozen.encode(table[:150]), table.labels[:150]))
    assert np.abs(predict(model, table[150:])[0][:, :1] - table.labels[150:]).mean() < 0.2
    far = Examples.of([smiles("Y6", "ITIC", "BTR")])
    np.testing.assert_allclose(
        predict(model, far)[0][:, 0], predict(start.model, far)[0][:, 1], atol=0.05
    )


def test_a_correction_keeps_the_cells_law():
    rng = np.random.default_rng(0)
    voc, jsc, ff = rng.uniform((0.7, 15, 0.5), (0.9, 25, 0.8), (60, 3)).T
    labels = np.column_stack((voc * jsc * ff, voc, jsc, ff)).astype(np.float32)
    targets = ["pce", "voc", "jsc", "ff"]
    frozen = Frozen.of(Start.open("blend", targets, 2), targets, 2)
    rows = frozen.encode(Examples.of(ROLES))
    values, _ = rows.predict(frozen.fit(rows[:60], labels))
    torch.testing.assert_close(values[:, 0], values[:, 1:4].prod(dim=1), rtol=1e-3, atol=1e-3)


def test_conjugate_gradients_give_what_the_exact_solution_does(monkeypatch):
    learner, labels = LabLearner(ROLES, SETTINGS), LAB.true_pce(PLANNED)
    exact, _ = learner.predict(np.arange(80), labels[:80])
    monkeypatch.setattr(gaussian_process, "MOST_EXACT", 0)
    np.testing.assert_allclose(learner.predict(np.arange(80), labels[:80])[0], exact, atol=0.02)


def test_a_network_and_a_correction_learn_single_molecules_in_solvents(tmp_path):
    molecules = np.repeat(list(dict.fromkeys(oligomers(80))), 3)
    shifts = np.resize([0, 20, 50], len(molecules))
    peaks = [400 + 10 * text.count("s") for text in molecules] + shifts
    sheet = {"smiles": molecules, "solvent": [f"solvent {n}" for n in shifts], "peak": peaks}
    options = {"preset": "fast", "variant": {"width": 8, "layers": 1}, "epochs": 10}
    trained = osc_train.train(sheet, tmp_path / "dyes", **options)
    assert list(trained.errors) == [NEW_CONDITIONS, NEW_MATERIALS]
    solvents = {"solvent": ["solvent 0", "solvent 50", "water"]}
    said = Screener(trained).grid(molecules[:1], conditions=solvents).to_pandas()
    assert said.peak[1] - said.peak[0] == pytest.approx(50, abs=3)
    assert said.note[2] == "solvent: unseen category 'water'"


@pytest.mark.parametrize(
    ("error", "words"), [(3, "does not beat the mean"), (1.5, "does not beat a forest"), (0.5, "")]
)
def test_a_poor_model_is_called_so(error, words):
    methods = {MODEL: {"n": 9, "mae": error}, FOREST: {"mae": 1.0}, MEAN: {"mae": 2.0}}
    _, *sentences = describe({"test split": {"pce": methods}}).split("\n\n")
    assert len(sentences) == bool(words)
    assert words in "".join(sentences)


def test_osc_explain_gives_each_condition_its_share(lab):
    pair, best = [column[0] for column in ROLES], round(LAB.best_anneal)
    cold, hot = explain(
        *pair, model=lab, conditions={ANNEAL: [60, best]}, include_out_of_domain=True
    )
    shares = [{own.name: own.attribution for own in found.conditions} for found in (cold, hot)]
    assert list(shares[0]) == [condition.name for condition in Screener(lab).manifest.conditions]
    assert shares[0][ANNEAL] < 0 < shares[1][ANNEAL]
    assert max(abs(cold.miss), abs(hot.miss)) < 0.02

    options = ["-m", pair[0], "--with", "Y6", "--model", str(lab.path), "--include-out-of-domain"]
    result = CliRunner().invoke(explain_command, [*options, "--set", f"{ANNEAL}=60,{best}"])
    rows = [row for row in read_csv(result.stdout) if row["condition"] == ANNEAL]
    assert [(row["role"], row["value"]) for row in rows] == [
        ("condition", "60"),
        ("condition", str(best)),
    ]
    assert float(rows[0]["attribution"]) < 0 < float(rows[1]["attribution"])
