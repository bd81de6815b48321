"""The right columns are taken for a model's roles, and a doubtful table is refused."""

import pytest

from osc_screen.errors import ScreenError, WrongCall
from osc_screen.reading import ColumnRequest, open_source
from sample_files import DTBT

PAIR = ("donor", "acceptor")
AUTO = {"roles": ["smiles"], "alternatives": [PAIR, ("building_block", "linker")]}


def sheet(header):
    return header + "\n" + ",".join([DTBT] * len(header.split(","))) + "\n"


def test_two_columns_of_smiles_need_a_choice(screen, result, tmp_path):
    text = f"flag,Donor SMILES,Acceptor SMILES\nN,{DTBT},CCO\nNO,{DTBT},CCN\n"
    assert result("a.csv", text, "--smiles-column", "donor smiles")[0]["status"] == "ok"
    message = screen("a.csv", status=1).stderr
    assert "'Donor SMILES', 'Acceptor SMILES'; choose with --smiles-column" in message


@pytest.mark.parametrize(
    ("header", "roles"), [("Solvent", None), ("Lösungsmittel", None), ("solvent", ["smiles"])]
)
def test_solvents_are_not_taken_for_the_molecules_of_a_sheet_without_any(labelled, header, roles):
    text = f"donor,acceptor,{header},pce\nPM6,Y6,CF,15.7\nPM6,Y6,CB,12.1\n"
    with pytest.raises(ScreenError, match=f"'{header}' holds only short words"):
        labelled(text, roles=roles)
    assert labelled(text, roles=roles, smiles_columns=[header]).smiles_columns == [2]


def test_a_message_names_the_option_that_chooses(read):
    with pytest.raises(ScreenError, match=r"'a', 'b'; choose with --other-column$"):
        read("a.csv", sheet("a,b"), column_option="--other-column")


@pytest.mark.parametrize(
    ("text", "third"),
    [
        (sheet("donor,acceptor,acceptor2"), "acceptor2"),
        (sheet("Donor SMILES,Acceptor SMILES,dye"), "dye"),
        (f"donor,acceptor,Third component\n{DTBT},{DTBT},PC71BM", "Third component"),
        (f"donor,acceptor,Donor 2\n{DTBT},{DTBT},", "Donor 2"),
    ],
)
def test_a_possible_third_component_is_refused(labelled, text, third):
    with pytest.raises(ScreenError, match=f"column '{third}' of a.csv may be a further component"):
        labelled(text, roles=PAIR)
    chosen = text.split(",")[:2]
    for way in ({"smiles_columns": chosen}, {"conditions": [third]}, {"conditions": None}):
        assert labelled(text, roles=PAIR, **way).smiles_columns == [0, 1]
    assert labelled(text, roles=None).smiles_columns == [0, 1]


@pytest.mark.parametrize(
    "other", ["nearest_donor", "solvent", "donor_core", "donor_id", "canonical"]
)
def test_other_smiles_are_no_third_component(labelled, other):
    assert labelled(sheet(f"{other},acceptor,donor"), roles=PAIR).smiles_columns == [2, 1]


@pytest.mark.parametrize(
    ("text", "roles", "columns"),
    [
        (sheet("acceptor,donor"), list(PAIR), [1, 0]),
        (f"Building block,Linker\n{DTBT},NCCN", ["building_block", "linker"], [0, 1]),
        (f"donor,acceptor,smiles\nPM6,Y6,{DTBT}\nP3HT,C60,{DTBT}", ["smiles"], [2]),
    ],
)
def test_headers_choose_among_alternative_roles(saved, text, roles, columns):
    source = open_source(saved("a.csv", text), ColumnRequest(**AUTO))
    assert (source.roles, source.smiles_columns) == (roles, columns)


def test_repeat_units_are_read_in_all_columns_or_the_named_one(labelled):
    capped, polymer = "Cc1ccc(C)s1", "*c1ccc(*)s1"
    text = f"Donor SMILES,acceptor\n{capped},{capped}"
    assert labelled(text, repeat_units=True).smiles == [[polymer], [polymer]]
    one = labelled(text, repeat_units=["donor"])
    assert (one.smiles, one.written_smiles) == ([[polymer], [capped]], [[capped], [capped]])
    with pytest.raises(ScreenError, match="--repeat-units names 'monomer'"):
        labelled(text, repeat_units=["monomer"])
    files = ColumnRequest(PAIR, repeat_units=["acceptor"]).by_role()
    assert [request.repeat_units for request in files] == [False, True]
    with pytest.raises(WrongCall, match="takes donor or acceptor"):
        ColumnRequest(PAIR, repeat_units=["smiles"]).by_role()
