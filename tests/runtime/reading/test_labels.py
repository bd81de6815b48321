"""Labels are read as people type them, and what is no label is not taken for one."""

import numpy as np
import pytest

from osc_screen.errors import ScreenError
from osc_screen.reading.absurd import absurd_labels
from osc_screen.reading.numbers import read_numbers
from osc_screen.reading.quantities import quantity_of
from sample_files import DTBT

NAN = float("nan")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (
            "5.7 ± 0.2|5.7±0.2 %|5.7 +/- 0.2|8.39 %|12.3 (11.9)|12.3% [11.9 ± 0.1]",
            [5.7] * 3 + [8.39, 12.3, 12.3],
        ),
        ("5,7 ± 0,2|12,3 (11,9)|8", [5.7, 12.3, 8]),
        (
            "~5|≈ 6|7*|8ᵃ|9 [b]|\N{MINUS SIGN}5.4|\N{FULLWIDTH DIGIT FIVE}|TRUE",
            [5, 6, 7, 8, 9, -5.4, 5, 1],
        ),
        ("0.74 V|0.8V|810 mV|0.9", [0.74, 0.8, 0.81, 0.9]),
        ("810 mV|0.74|0.9", [0.81, 0.74, 0.9]),
        ("810 mV|740|900", [810, 740, 900]),
        ("20 mA cm⁻²|21 mA/cm^2|22 mA/cm²|230 A/m2", [20, 21, 22, 23]),
        ("1.2 \N{MULTIPLICATION SIGN} 10⁻⁴|3x10^2|1e3|1 250", [1.2e-4, 300, 1000, 1250]),
        ("3000 rpm|2000 rpm|1500", [3000, 2000, 1500]),
        ("30 min|45 min|1 h", [30, 45, 60]),
        ("5|n/a|#DIV/0!|-|", [5, NAN, NAN, NAN, NAN]),
    ],
)
def test_numbers_as_people_type_them(cells, values):
    found = read_numbers(cells.split("|"))
    np.testing.assert_allclose(found.values, values)
    assert found.unread == []


@pytest.mark.parametrize(
    "cell", ["<0.1", "5-6", "1:1.2", "3a", "2026-03-01", "10³", "650 nm", "5 or 6", "1e99", "high"]
)
def test_what_is_no_single_number_in_the_columns_unit_is_named(cell):
    found = read_numbers(["1.5 eV", "1.6 eV", "1.7", cell])
    assert found.unread == [cell]
    assert np.isnan(found.values).tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    ("quantity", "headers"),
    [
        ("pce", "PCE (%)|PCE[%]|PCE%|pce_max|PCE / %|Power conversion efficiency|η (%)"),
        ("voc", "Voc (V)|V_OC|VOC [mV]|voc_mV|Open-circuit voltage"),
        ("jsc", "Jsc (mA/cm2)|J_SC (mA cm⁻²)|Jsc / mA cm-2"),
        ("ff", "FF|FF (%)|fill_factor"),
        ("optical_gap", "Eg opt (eV)|optical_gap|Optical band gap"),
        ("donor_homo", "HOMO_D|donor HOMO (eV)"),
        (None, "anneal (C)|pce_err|PCE retention (%)|Voc loss|gap (nm)|device"),
    ],
)
def test_headers_name_their_quantities(quantity, headers):
    assert {quantity_of(header) for header in headers.split("|")} == {quantity}


def test_labels_come_in_their_own_unit_or_the_models(labelled):
    found = labelled(f"smiles,Voc (mV),FF (%),Jsc\n{DTBT},810,65,5 V\n{DTBT},0.9 V,0.7,6 V")
    assert found.columns_for(["voc", "FF (%)=fill"]) == {"voc": "Voc (mV)", "fill": "FF (%)"}
    np.testing.assert_allclose(found.labels("Voc (mV)")[0], [810, 900])
    np.testing.assert_allclose(found.labels("Voc (mV)", "voc")[0], [0.81, 0.9])
    np.testing.assert_allclose(found.labels("FF (%)", "ff")[0], [0.65, 0.7])
    with pytest.raises(ScreenError, match="no unit of jsc"):
        found.labels("Jsc", "jsc")


@pytest.mark.parametrize("quantity", ["pce", None])
@pytest.mark.parametrize("absurd", [[1e6], [-999] * 30, [9999, -999, 1e6]], ids=str)
def test_absurd_labels_are_found(quantity, absurd):
    labels = np.array([*absurd, NAN, *np.random.default_rng(0).uniform(0, 15, 60)])
    assert np.flatnonzero(absurd_labels(labels, quantity)).tolist() == list(range(len(absurd)))


def test_skewed_and_widely_spread_labels_are_not_absurd():
    rng = np.random.default_rng(0)
    for size in [8, 30, 300] * 30:
        zeros = np.where(rng.random(size) < 0.7, 0, rng.uniform(0.5, 11, size))
        for labels in (rng.normal(-5, 0.2, size), rng.exponential(size=size), zeros, zeros > 0):
            assert not absurd_labels(labels).any()
    assert not absurd_labels(10 ** rng.normal(-4, 1.5, 100)).any()
    assert not absurd_labels(np.array([0.01, 0.02] * 10 + [15]), "pce").any()


def test_a_refusal_names_the_records(labelled):
    found = labelled(
        "smiles,homo\n" + "".join(f"{DTBT},{x}\n" for x in (-5.1, -999, -5.4, 0, -5.2))
    )
    with pytest.raises(
        ScreenError, match=r"record 2 has -999, record 4 has 0.* between -5.4 and -5.1; correct"
    ):
        found.refuse_absurd("homo", found.labels("homo")[0], "homo")


def test_predictions_are_no_labels(screen, saved, labelled):
    once = screen(saved("in.csv", f"name,smiles,pce,ff,Voc (V)\n-a,{DTBT},5,0.6,0.8")).stdout
    twice = screen(saved("in.csv", once)).stdout
    for found in map(labelled, (once, twice)):
        assert found.names == ["-a"]
        assert found.label_columns("homo") == []
        assert found.label_columns("voc") == ["Voc (V)"]
        assert found.label_columns("ff") == ["ff"]
        assert [found.cells(column) for column in found.label_columns("pce")] == [["5"]]
    assert labelled(f"smiles,pce,pce_err\n{DTBT},5,1").label_columns("pce") == ["pce"]


def test_a_users_own_status_and_note_hide_no_labels(labelled):
    found = labelled(f"smiles,pce,pce_err,status,note\n{DTBT},5,1,ok,\n{DTBT},6,1,shorted,redo")
    assert found.label_columns("pce") == ["pce"]


def test_a_screened_pair_keeps_the_names_of_both(screen, saved, labelled):
    files = saved("a.smi", "O=Cc1cc(C=O)cc(C=O)c1 TFB"), "--with", saved("b.smi", "NCCN en")
    found = labelled(screen(*files, "--model", "cage").stdout)
    assert (found.names, found.role_names) == (["TFB + en"], [["TFB"], ["en"]])
    assert found.label_columns("collapsed") == []
