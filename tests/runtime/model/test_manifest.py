import json
import shutil

import pytest

from generate import ROOT
from osc_screen import Screener, ScreenError
from osc_screen.model.folder import ModelFolder
from osc_screen.model.manifest import FORMAT_VERSION, Manifest, Output, usual_direction

FIXTURES = ROOT / "tests/fixtures"


@pytest.mark.parametrize(
    "name", ["format1_single", "format1_cage", "format2_single", "format2_pair"]
)
def test_earlier_formats_are_migrated_whole(tmp_path, name):
    old = json.loads((FIXTURES / name / "manifest.json").read_text())
    manifest = Manifest.load(FIXTURES / name)
    assert old["format_version"] < manifest.format_version == FORMAT_VERSION
    for output, before in zip(manifest.outputs, old["outputs"], strict=True):
        assert output.better == ("lower" if output.name == "collapsed" else "higher")
        assert (output.metrics, output.written_decimals) == (before["metrics"], before["decimals"])
    for domain, before in zip(manifest.domains, old["domains"], strict=True):
        assert [value for value in before.values() if value not in vars(domain).values()] == []
    manifest.save(tmp_path)
    assert Manifest.load(tmp_path) == manifest


def test_an_old_cage_model_keeps_cages_that_hold_their_shape(screen, tmp_path):
    (tmp_path / "a.smi").write_text("\n".join(f"N{'C' * length}N" for length in range(2, 9)))
    model = ["--model", FIXTURES / "format1_cage", "--include-out-of-domain"]
    arguments = "-m", "O=Cc1cc(C=O)cc(C=O)c1", "--with", "a.smi", *model, "--top", 7
    assert screen(*arguments).stdout == screen(*arguments, "--lowest").stdout
    assert screen(*arguments).stdout != screen(*arguments, "--highest").stdout


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("format2_single", lambda m: m["outputs"].pop(0), "does not fit model.onnx .it lists"),
        ("format1_cage", lambda m: m["outputs"].append({"name": "x"}), "not fit pair_head.onnx"),
        ("format2_pair", lambda m: [m["inputs"].pop(), m["domains"].pop()], "does not fit"),
        (
            "format2_pair",
            lambda m: m.update(conditions=[{"name": "a", "kind": "number"}]),
            "not fit",
        ),
        ("format1_cage", lambda m: m.update(family="ringformer"), "does not fit"),
        ("format2_single", lambda m: m["domains"][0].update(novelty_keys="abc"), "does not fit"),
        ("format2_pair", lambda m: m["domains"].pop(), "a domain for each"),
        ("format2_single", lambda m: m["outputs"].append(m["outputs"][0]), "a name of its own"),
        ("format2_single", lambda m: m.update(family="other"), "no featurizer family"),
        ("format2_single", lambda m: m.update(merge_atoms="yes"), r"Expected `bool`.*merge_atoms"),
        ("format2_single", lambda m: m["domains"][0].update(max_atoms=None), "max_atoms"),
        ("format2_single", lambda m: m["outputs"][0].update(kind="rank"), "kind"),
        ("format2_single", lambda m: m.clear(), "is damaged"),
        ("format2_single", lambda m: m.update(format_version=99, outputs=1), "newer osc-screen"),
    ],
)
def test_a_manifest_must_fit_its_types_and_its_graphs(tmp_path, name, change, message):
    path = shutil.copytree(FIXTURES / name, tmp_path / "copy") / "manifest.json"
    fields = json.loads(path.read_text())
    change(fields)
    path.write_text(json.dumps(fields))
    with pytest.raises(ScreenError, match=message):
        Screener(path.parent, "cpu")


def test_names_tell_the_better_direction():
    names = ["pce", "collapsed", "not_collapsed", "Voc loss", "Eloss", "gloss", "cost ($/g)"]
    lower = [name for name in names if usual_direction(name) == "lower"]
    assert lower == ["collapsed", "Voc loss", "Eloss", "cost ($/g)"]


@pytest.mark.parametrize(("error", "decimals"), [(2.0, 2), (0.1, 3), (0.001, 4), (900, 1)])
def test_text_keeps_the_decimals_that_the_test_error_leaves_meaningful(error, decimals):
    assert Output("x", metrics={"mae": error}).written_decimals == decimals


def test_a_folder_without_learnt_keys_says_so():
    with pytest.raises(ScreenError, match="cannot tell which are new"):
        ModelFolder.open(FIXTURES / "format1_single").learnt_keys()
