import json

import numpy as np
import onnx
import pytest
import torch
from click.testing import CliRunner

from generate import ROOT
from osc_export import comparing, precision
from osc_export.checking import check
from osc_export.command import main
from osc_export.folder import drafting
from osc_export.probes import as_inputs, oligomers
from osc_export.saving import export
from osc_screen import Screener, ScreenError
from osc_screen.model.folder import ModelFolder, bundled_names
from osc_screen.model.inputs import Inputs
from osc_train.families.loading import load_model

FIXTURES = ROOT / "tests/fixtures"
SMILES = oligomers(300, seed=9)


def lower(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def test_an_export_that_differs_on_an_awkward_molecule_writes_nothing(tmp_path):
    folder = ModelFolder.open("cep")
    model = load_model(folder)
    # Tracing follows one branch, so this is lost in the export, and shows only without links.
    model.vote.register_forward_hook(
        lambda _module, _inputs, outputs: (
            (outputs[0] + 0.01, *outputs[1:])
            if not torch.compiler.is_exporting() and len(outputs[0]) == 1
            else outputs
        )
    )
    with (
        pytest.raises(ScreenError, match="differs from PyTorch by 0"),
        drafting(tmp_path / "m") as draft,
    ):
        export(model, folder.manifest, draft, Inputs.of([SMILES[:20]]))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", bundled_names())
def test_bundled_weights_are_those_of_the_bundled_graphs(name):
    screener = Screener(name, "cpu")
    real = as_inputs(SMILES[:50], screener.manifest)
    model = load_model(ModelFolder.open(name))
    check(model, screener, real)
    torch.nn.init.normal_(model.networks[0].head.output.weight)
    with pytest.raises(ScreenError):
        check(model, screener, real)


def test_fp16_keeps_the_head_in_float32_and_the_predictions(tmp_path, cep):
    report = lower("cep", "--precision", "fp16", "-o", tmp_path / "half").stdout
    assert "| pce |" in report
    assert report.strip() in (tmp_path / "half/README.md").read_text(encoding="utf-8")
    kinds = {t.name: t.data_type for t in onnx.load(tmp_path / "half/model.onnx").graph.initializer}
    assert {kind for name, kind in kinds.items() if "head.hidden" in name} == {
        onnx.TensorProto.FLOAT
    }
    assert {kind for name, kind in kinds.items() if "sender" in name} == {onnx.TensorProto.FLOAT16}
    half, full = (s.run(Inputs.of([SMILES])) for s in (Screener(tmp_path / "half", "cpu"), cep))
    np.testing.assert_allclose(half.column("homo"), full.column("homo"), atol=0.01)
    assert (
        "is fp16 already"
        in lower(tmp_path / "half", "--precision", "int8", "-o", tmp_path / "x", status=1).stderr
    )


def test_int8_is_static_close_to_float32_and_has_its_own_intervals(tmp_path):
    original = FIXTURES / "format2_single"
    before = Screener(original, "cpu").run(Inputs.of([SMILES]))
    noise = np.random.default_rng(0).normal(0, 0.6, len(SMILES))
    labels = before.column("pce") + noise
    (tmp_path / "data.csv").write_text(
        "smiles,PCE (%)\n" + "\n".join(map("{},{}".format, SMILES, labels, strict=True))
    )
    options = "--precision", "int8", "-o", tmp_path / "m", "--data", tmp_path / "data.csv"
    report = lower(original, *options).stdout
    is_ok = before.verdicts.is_ok
    assert f"| pce | {np.abs(noise[is_ok]).mean():.4g} |" in report
    assert json.loads((tmp_path / "m/manifest.json").read_text())["precision"] == "int8"
    operations = {node.op_type for node in onnx.load(tmp_path / "m/model.onnx").graph.node}
    assert "QuantizeLinear" in operations
    assert "DynamicQuantizeLinear" not in operations

    unseen = Inputs.of([oligomers(200, seed=4)])
    before, after = (Screener(path, "cpu").run(unseen) for path in (original, tmp_path / "m"))
    shifts = np.abs(after.column("pce") - before.column("pce"))[before.verdicts.is_ok]
    assert 0 < shifts.mean() < 0.1 * before.column("pce").std()
    old, new = (said.manifest.outputs[0].interval for said in (before, after))
    assert old.half_width(1) < new.half_width(1) < 1.1 * old.half_width(1)


def test_an_interval_widens_until_it_covers_what_it_did():
    rng = np.random.default_rng(0)
    labels, shifts = rng.normal(size=(2, 20_000))
    values, widths = np.stack((0 * shifts, 0.5 * shifts)), np.full((2, 20_000), 1.645)
    for known in (labels, labels * np.nan):
        widening = comparing._widening(values, widths, known)
        covered = np.abs(values[1] - labels) <= widening * widths[1]
        assert covered.mean() == pytest.approx(0.9, abs=0.007)


def test_a_broken_result_is_refused(tmp_path, monkeypatch):
    def spoil(graph):
        weight = next(t for t in graph.graph.initializer if "stem.embed" in t.name)
        weight.CopyFrom(
            onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weight) * 1.2, weight.name)
        )
        return graph

    monkeypatch.setattr(precision, "to_fp16", spoil)
    assert (
        "nothing was written"
        in lower("cep", "--precision", "fp16", "-o", tmp_path / "m", status=1).stderr
    )
    assert list(tmp_path.iterdir()) == []
