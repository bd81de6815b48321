import numpy as np
import pytest

from osc_screen import ScreenError
from osc_screen.model.conditions import Condition, encode_conditions, find_condition
from osc_screen.model.learnt import experiment_keys, is_among, keys_of, pack_learnt

NAN = np.nan
TERTHIOPHENE, RESPELT, BIPHENYL = (
    "c1csc(c1)-c1ccc(s1)-c1cccs1",
    "s1cccc1-c1sc(cc1)-c1sccc1",
    "c1ccccc1-c1ccccc1",
)


@pytest.mark.parametrize(
    ("seen", "kind", "asked", "vectors"),
    [
        (
            ["80", "120 °C", "as cast", ""],
            "number",
            ["1e2", "90,5 °C", "As  Cast", "n/a"],
            [[100, -1], [90.5, -1], [NAN, 0], [NAN, -1]],
        ),
        (["800", "3,000"], "number", ["1,500", "2000.0"], [[1500, -1], [2000, -1]]),
        (
            ["1:1", "1 : 1.5", "1:1:0.2"],
            "ratio",
            ["2:2,4", "01:01:00", "5:5:1"],
            [[1.2, -1], [1, -1], [NAN, 0]],
        ),
        (["CB", "CF", "CF", "CN"], "category", [" cf", "CN", ""], [[NAN, 0], [NAN, 2], [NAN, -1]]),
        (["TRUE", "false"], "number", ["yes", "0"], [[1, -1], [0, -1]]),
        (
            [TERTHIOPHENE, "", "none"],
            "molecule",
            [RESPELT, "None", ""],
            [[NAN, 0], [NAN, 1], [NAN, -1]],
        ),
    ],
)
def test_cells_are_read_as_people_type_them(seen, kind, asked, vectors):
    condition = Condition.learn("column", seen)
    found, reasons = condition.judge(asked)
    assert condition.kind == kind
    np.testing.assert_allclose(found, vectors, rtol=1e-6)
    np.testing.assert_array_equal(condition.encode(asked * 2), np.vstack([found, found]))
    assert not any(reasons)


@pytest.mark.parametrize(
    ("seen", "asked", "reason"),
    [
        (["80", "120"], "130", ""),
        (["80", "120"], "131", "x: 131 is far outside the 80 to 120 seen"),
        (["80", "120"], "1e99", "x: 1e99 is far outside the 80 to 120 seen"),
        (["80 C", "120 C"], "100 K", "x: unseen category '100 K'"),
        (["1:1", "1:2"], "3:1", "x: 3:1 is far outside the 1:1 to 1:2 seen"),
        (["CB", "CF"], "toluene", "x: unseen category 'toluene'"),
        ([TERTHIOPHENE], BIPHENYL, "x: unseen molecule"),
    ],
)
def test_unseen_and_far_cells_get_a_reason(seen, asked, reason):
    assert Condition.learn("x", seen).judge([asked])[1] == [reason]


def test_a_further_molecule_is_not_kept_in_the_record():
    assert "c1" not in repr(Condition.learn("third", [TERTHIOPHENE]).usual)
    assert TERTHIOPHENE not in repr(Condition.learn("third", [TERTHIOPHENE]))


def test_learnt_keys_hold_molecules_and_whole_experiments():
    solvent = [Condition.learn("solvent", ["CF", "CB"])]
    done = encode_conditions(solvent, {"solvent": ["CF", "CB"]})
    learnt = np.frombuffer(pack_learnt([[TERTHIOPHENE, "C1CC"], [BIPHENYL] * 2], done), "<u8")
    assert is_among(keys_of([RESPELT, BIPHENYL, "CCO", ""]), learnt).tolist() == [1, 1, 0, 0]
    roles = [keys_of([RESPELT, RESPELT, BIPHENYL]), keys_of([BIPHENYL, BIPHENYL, RESPELT])]
    asked = encode_conditions(solvent, {"solvent": ["cf", "CB", "CF"]})
    assert is_among(experiment_keys(roles, asked), learnt).tolist() == [1, 0, 0]


def test_a_unit_may_stand_in_the_header_or_in_the_cell_but_must_agree():
    conditions = [Condition.learn("anneal (C)", ["80", "120"]), Condition.learn("D:A", ["1:1"])]
    assert conditions[0].encode(["90 °C", "95℃"])[:, 0].tolist() == [90, 95]
    for header in ("Anneal [°C]", "anneal"):
        assert find_condition(conditions, header) is conditions[0]
    assert find_condition(conditions, "d/a (w/w)") is conditions[1]
    assert find_condition(conditions, "anneal time") is None
    with pytest.raises(ScreenError, match="another unit"):
        find_condition(conditions, "anneal (K)")
