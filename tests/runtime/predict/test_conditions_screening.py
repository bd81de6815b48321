"""Screening with conditions, through a model whose numbers are known."""

import itertools

import numpy as np
import pandas as pd
import pytest

from generate import read_csv
from labs import make_lab
from osc_screen import Screener, ScreenError
from osc_screen.predict.head import HeadPredictor

MOLECULES = ["c1ccc(s1)-c1cccs1", "c1ccc(s1)-c1ccccc1"]


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    return make_lab(tmp_path_factory.mktemp("single") / "lab", 1)


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    return make_lab(tmp_path_factory.mktemp("pair") / "lab", 2)


def test_conditions_come_from_the_inputs_columns(screen, tmp_path, single):
    cells = [("cb", "90"), ("", "110"), ("CF", ""), ("toluene", "90"), ("CF", "400")]
    lines = [f"{MOLECULES[0]};{heat};{solvent}" for solvent, heat in cells]
    (tmp_path / "a.csv").write_text("\n".join(["smiles;Anneal (°C);Solvent", *lines]), "utf-8")
    rows = read_csv(screen("a.csv", "--model", single).stdout)
    assert [(row["pce"], row["note"]) for row in rows] == [
        ("1090", ""),
        ("-890", ""),
        ("0", ""),
        ("", "solvent: unseen category 'toluene'"),
        ("", "anneal (C): 400 is far outside the 80 to 120 seen"),
    ]


def test_set_lists_are_crossed_and_each_molecule_is_encoded_once(
    screen, tmp_path, pair, monkeypatch
):
    encoded, encode = [], HeadPredictor.encode
    monkeypatch.setattr(
        HeadPredictor,
        "encode",
        lambda self, texts, role: encoded.append(len(texts)) or encode(self, texts, role),
    )
    monkeypatch.setattr("osc_screen.job.crossed.PAIRS_A_TASK", 5)
    (tmp_path / "a.smi").write_text("\n".join(MOLECULES))
    sets = ["--set", "solvent=CF,1,2-DCB", "--set", "anneal (C)=80,110", "--set", "solvent=CB"]
    rows = read_csv(screen("a.smi", "--with", "a.smi", "--model", pair, *sets).stdout)
    first, second = Screener(pair, "cpu").manifest.inputs
    solvents = {"CF": 0, "1,2-DCB": 2, "CB": 1}
    assert [(r[first], r[second], r["solvent"], r["anneal (C)"], r["pce"]) for r in rows] == [
        (a, b, solvent, heat, str(1000 * solvents[solvent] + int(heat)))
        for a, b, solvent, heat in itertools.product(MOLECULES, MOLECULES, solvents, ["80", "110"])
    ]
    assert sum(encoded) == 4


def test_a_condition_that_is_not_given_is_assumed_openly(screen, tmp_path, pair):
    (tmp_path / "a.csv").write_text(f"smiles,solvent\n{MOLECULES[0]},CB")
    for own, partners in (("a.csv", "b.smi"), ("b.smi", "a.csv")):
        (tmp_path / "b.smi").write_text(MOLECULES[1])
        result = screen(own, "--with", partners, "--model", pair)
        [row] = read_csv(result.stdout)
        assert (row["pce"], row["anneal (C)"]) == ("1100", "100")
        assert row["note"] == "anneal (C) taken as 100"
        assert "assumed anneal (C)=100" in result.stderr


def test_set_wins_over_a_column_and_must_name_a_condition(screen, tmp_path, single):
    (tmp_path / "a.csv").write_text(f"smiles,solvent\n{MOLECULES[0]},CB")
    [row] = read_csv(screen("a.csv", "--model", single, "--set", "solvent=CF").stdout)
    assert (row["solvent_input"], row["solvent"], row["pce"]) == ("CB", "CF", "100")
    assert (
        "choose from 'solvent'"
        in screen("a.csv", "--model", single, "--set", "x=1", status=2).stderr
    )
    assert "takes no conditions" in screen("a.csv", "--set", "solvent=CF", status=2).stderr


def test_conditions_in_python(single, pair):
    lab = Screener(single, "cpu")
    frame = pd.DataFrame({"solvent": ["CB", None], "anneal (C)": [90.0, np.nan]})
    assert lab.predict(MOLECULES, conditions=frame)["pce"].to_pylist() == [1090, -1000]
    swept = {"solvent": "CB", "anneal (C)": [80, 120, 500]}
    assert lab.score(MOLECULES[0], "pce", 0.0, conditions=swept).tolist() == [1080, 1120, 0]
    [batch] = lab.stream(MOLECULES, conditions={"anneal (C)": 95})
    assert batch["pce"].to_pylist() == [95, 95]

    crossed = {"anneal (C)": [80, 90], "solvent": ["CF", "CB"]}
    table = Screener(pair, "cpu").grid(MOLECULES, MOLECULES[:1], conditions=crossed)
    assert table["pce"].to_pylist() == [80, 1080, 90, 1090] * 2
    assert table["solvent"].to_pylist() == ["CF", "CB"] * 4
    assert table["anneal (C)"].to_pylist() == ["80", "80", "90", "90"] * 2
    with pytest.raises(ScreenError, match="2 and 3 rows"):
        lab.predict(MOLECULES, conditions=swept)
    with pytest.raises(ScreenError, match="no condition 'time'"):
        lab.predict(MOLECULES, conditions={"time": 3})
