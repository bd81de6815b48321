"""--suggest and its Python form, with a model whose PCE is 1000 times the solvent plus the heat."""

from pathlib import Path

import pytest

from generate import read_csv
from labs import CONDITIONS, make_lab
from osc_screen import Screener, ScreenError
from osc_screen.design import Designer, Space
from osc_screen.model.conditions import encode_conditions
from osc_screen.model.learnt import pack_learnt
from osc_screen.suggest import suggest

KNOWN, OTHER = "c1ccc(s1)-c1cccs1", "c1ccc(s1)-c1ccccc1"
NOVEL, WITH_TIN = "c1ccc(s1)CCOCCN", "c1ccc(s1)[Sn](C)(C)C"
SETS = ["--set", "solvent=CF,CB", "--set", "anneal (C)=80,110"]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """It has learnt from one device: KNOWN with OTHER, from CB, at 110 degrees."""
    cells = encode_conditions(CONDITIONS, {"solvent": ["CB"], "anneal (C)": ["110"]})
    learnt = pack_learnt([[KNOWN], [OTHER]], cells)
    return make_lab(tmp_path_factory.mktemp("lab") / "lab", 2, learnt, max_novelty=0.4)


def recipes(rows):
    return [(row["solvent"], row["anneal (C)"]) for row in rows]


def test_what_was_done_is_not_suggested_however_it_is_written(screen, lab):
    Path("planned.csv").write_text(
        "donor,acceptor,Solvent,anneal (C),chosen_for\n"
        f"s1cccc1-c1sccc1,{OTHER},cb,110.0,\n"
        + f"{KNOWN},{OTHER},CB,80,again\n" * 2
        + f"{KNOWN},{OTHER},CF,110,\n"
    )
    rows = read_csv(screen("planned.csv", "--model", lab, "--suggest", 5).stdout)
    assert [(row["pce"], row["chosen_for"]) for row in rows] == [
        ("1080", "promising"),
        ("110", "promising"),
    ]
    assert rows[0]["chosen_for_input"] == "again"


def test_the_command_and_python_agree(screen, lab):
    Path("partners.smi").write_text(f"{OTHER}\n")
    words = ["-m", KNOWN, "--with", "partners.smi", "--model", lab, *SETS, "--suggest", 2]
    screener = Screener(lab, "cpu")
    conditions = {"solvent": ["CF", "CB"], "anneal (C)": [80, 110]}
    for option, expected in (
        ("--highest", [("CB", "80"), ("CF", "110")]),
        ("--lowest", [("CF", "80"), ("CF", "110")]),
    ):
        lowest = option == "--lowest"
        table = suggest(screener, KNOWN, OTHER, conditions=conditions, count=2, lowest=lowest)
        assert recipes(read_csv(screen(*words, option).stdout)) == expected
        assert recipes(table.to_pylist()) == expected
    listed = suggest(screener, KNOWN, OTHER, conditions=conditions, grid=False)
    assert recipes(listed.to_pylist()) == [("CF", "80")]


def test_only_novelty_excuses_a_row_out_of_domain(screen, lab):
    cells = [(NOVEL, "CB"), (WITH_TIN, "CB"), ("C1CC", "CB"), (KNOWN, "THF"), (KNOWN, "anisole")]
    lines = [f"{smiles},{OTHER},{solvent}\n" for smiles, solvent in cells]
    Path("planned.csv").write_text("".join(["donor,acceptor,solvent\n", *lines]))
    rows = read_csv(screen("planned.csv", "--model", lab, "--suggest", 5).stdout)
    assert [(row["donor"], row["solvent"]) for row in rows] == [cells[0], *cells[3:]]
    assert {(row["pce"], row["status"], row["chosen_for"]) for row in rows} == {
        ("", "out_of_domain", "promising, and new to the model")
    }


def test_it_says_when_it_cannot_suggest(screen, lab):
    screener, done = Screener(lab, "cpu"), {"solvent": "CB", "anneal (C)": 110}
    with pytest.raises(ScreenError, match="nothing is left to suggest"):
        suggest(screener, KNOWN, OTHER, conditions=done)
    with pytest.raises(ScreenError, match="no candidate can be suggested"):
        suggest(screener, WITH_TIN, OTHER)
    with pytest.raises(ScreenError, match="choose from pce"):
        suggest(screener, KNOWN, OTHER, by="pce_err")
    assert "--model" in screen("-m", KNOWN, "--model", "auto", "--suggest", 1, status=1).stderr


@pytest.mark.parametrize("budget", [3, 100])
def test_a_design_is_kept_with_its_best_conditions(lab, budget):
    ends = ["*c1cccs1", "*c1ccccc1", "*c1ccco1", "*c1ccncc1"]
    space = Space("c1ccc(s1)[*:1]", {1: ends}, partners=[OTHER])
    conditions = {"solvent": ["CF", "CB"], "anneal (C)": [110, 80]}
    best = Designer(space, Screener(lab, "cpu"), conditions=conditions).best(2, budget=budget)
    assert recipes(best.to_pylist()) == [("CB", "110")] * 2
