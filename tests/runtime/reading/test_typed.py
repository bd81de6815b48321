"""A material's name stands wherever a file can."""

import pytest

from osc_screen.errors import ScreenError, WrongCall
from osc_screen.materials import find
from osc_screen.reading import ColumnRequest, open_molecules, open_source
from osc_screen.reading.labels import LabelledTable
from sample_files import pairs


def test_a_name_is_a_file_of_one_molecule_unless_there_is_such_a_file(saved):
    named = LabelledTable.read("y6", ColumnRequest(repeat_units=True))
    assert (named.smiles, named.names) == ([[find("Y6").smiles]], ["Y6"])
    assert LabelledTable.read(saved("y6", "CCO"), ColumnRequest()).smiles == [["CCO"]]


def test_names_and_smiles_can_be_mixed():
    rows = open_molecules(["CCO", "pce10", "#C1"], ColumnRequest()).read_all().to_pylist()
    assert pairs(rows) == [("CCO", "1"), (find("PTB7-Th").smiles, "PTB7-Th"), ("#C1", "3")]
    with pytest.raises(WrongCall, match="Y6 is no repeat unit"):
        open_molecules(["Cc1ccc(C)s1", "Y6"], ColumnRequest(repeat_units=True))


def test_a_near_miss_gets_a_suggestion(saved):
    with pytest.raises(ScreenError, match=r"neither a file nor .* did you mean L8-BO"):
        open_source("L8-B0", ColumnRequest())
    with pytest.raises(ScreenError, match=r"neither a SMILES nor .* did you mean PC71BM"):
        open_molecules(["PC71BN"], ColumnRequest())
    with pytest.raises(ScreenError, match=r"cannot read PM6\.smi"):
        open_source("PM6.smi", ColumnRequest())
