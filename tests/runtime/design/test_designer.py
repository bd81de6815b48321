"""The Python interface, and the parts' effects."""

import doctest

import numpy as np
import pyarrow as pa
import pytest

from labs import make_lab
from osc_screen import Screener
from osc_screen.design import Designer, Space, designer, space
from osc_screen.design.effects import part_effects
from osc_screen.model.learnt import pack_learnt

ENDS = {"thienyl": "*c1cccs1", "phenyl": "*c1ccccc1", "benzothiadiazolyl": "*c1cccc2nsnc12"}
CORES = ["[*:1]c1ccc(-c2ccc([*:2])s2)s1", "[*:1]c1cc2sc([*:1])cc2s1"]


@pytest.mark.parametrize("module", [designer, space])
def test_the_examples_hold(module):
    failed, tried = doctest.testmod(module)
    assert tried
    assert not failed


def test_the_best_are_the_first_of_all_designs(cep):
    own = Designer(Space(CORES, {1: ENDS, 2: ["*c1ccco1", "*c1ccncc1"]}), cep)
    everything = pa.Table.from_batches(own.stream())
    assert len(everything) == own.space.size == 9
    inside = pa.Table.from_batches(own.stream(ranges={"gap": (2.1, np.inf)}))
    assert 3 < len(inside) < 9
    best = own.best(3, by="homo", lowest=True, ranges={"gap": (2.1, np.inf)})
    assert best.drop_columns("sa_score") == inside.sort_by("homo").slice(0, 3)


def test_an_acceptor_end_narrows_the_gap(cep):
    own = Designer(Space(CORES, {1: ENDS, 2: ["*c1ccco1"]}), cep)
    effects = own.effects(own.best(4, by="gap", lowest=True), by="gap", lowest=True)
    assert [slot.column for slot in effects.slots] == ["core", "part_1"]
    assert [part.name for part in effects.slots[1].parts] == [
        "benzothiadiazolyl",
        "thienyl",
        "phenyl",
    ]


def test_effects_are_changes_against_the_average_part_that_is_in_domain():
    own = Space(["C[*:1]", "O[*:1]"], {1: ["*C", "*F", "*Cl", "*Br"]})

    def score(choices):
        return np.array([0, 10])[choices[:, 0]] + np.array([1, 5, np.nan, 3])[choices[:, 1]]

    cores, parts = part_effects(own, np.array([[1, 1], [0, 3]]), score, "pce", False, "").slots
    assert [(part.name, part.effect) for part in cores.parts] == [("O[*:1]", 5), ("C[*:1]", -5)]
    assert [part.name for part in parts.parts] == ["*F", "*Br", "*C", "*Cl"]
    assert [part.effect for part in parts.parts] == pytest.approx([2, 0, -2, np.nan], nan_ok=True)
    assert [part.trusted for part in parts.parts] == [1, 1, 1, 0]


@pytest.mark.parametrize("budget", [5, 6])
def test_new_leaves_out_a_design_that_was_learnt_with_any_partner(tmp_path, budget):
    lab = make_lab(tmp_path / "lab", 2, pack_learnt([["s1cccc1-c1sccc1"], ["CCO"]]))
    partners = ["c1ccc(o1)-c1ccco1", "c1ccc(o1)-c1ccccc1"]
    own = Designer(Space("c1ccc(s1)[*:1]", {1: ENDS}, partners=partners), Screener(lab, "cpu"))
    for new, expected in ((False, set(ENDS)), (True, set(ENDS) - {"thienyl"})):
        assert set(own.best(6, new=new, budget=budget)["part_1"].to_pylist()) == expected
