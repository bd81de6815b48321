"""A workbook gives the cells that it shows."""

import datetime
import io

import openpyxl
import pytest

from osc_screen.errors import ScreenError
from sample_files import (
    DTBT,
    RECORDS,
    pairs,
    workbook,
)


@pytest.mark.parametrize("remark", ["fine", "#N/A"], ids=["calamine", "openpyxl"])
def test_the_sheet_with_molecules_is_found(read, remark):
    offset = [["Our list"], [], [None, "id", "SMILES"], *([None, name, s] for s, name in RECORDS)]
    book = workbook(notes=[["Name", "FF"], [remark, 1]], data=offset)
    assert pairs(read("a.xlsx", book), "SMILES") == RECORDS

    cells = ["CCO", 7, None, 0.1, True, datetime.date(2026, 3, 1), remark]
    two = workbook(old=[["smiles", "id", None, *"abcd"], cells], new=[["smiles"], [DTBT]])
    [row] = read("b.xlsx", two, sheets=["old"])
    assert list(row.values()) == ["CCO", "7", "", "0.1", "TRUE", "2026-03-01", remark]
    with pytest.raises(ScreenError, match="'old', 'new'; choose with --sheet"):
        read("b.xlsx", two)


def saved_book(book):
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def test_per_cent_formats_give_what_the_sheet_shows(labelled):
    book = openpyxl.Workbook()
    book.active.append(["smiles", "pce"])
    for value, style in (
        (0.057, "0.00%"),
        (0.1, "0%"),
        (0.0839, "0.0 %"),
        (6.5, '0.0"%"'),
        (7, "0"),
    ):
        book.active.append([DTBT, value])
        book.active.cell(book.active.max_row, 2).number_format = style
    values, _ = labelled(saved_book(book), "a.xlsx").labels("pce", "pce")
    assert values.tolist() == pytest.approx([5.7, 10, 8.39, 6.5, 7])


def test_a_far_off_cell_costs_little(read):
    """The whole rectangle has 17 billion cells, which no machine could fill in."""
    book = openpyxl.Workbook()
    book.active.append(["smiles", "id"])
    book.active.append([DTBT, "a"])
    book.active["XFD1048576"] = "stray"
    assert pairs(read("a.xlsx", saved_book(book))) == [(DTBT, "a"), ("", ",stray")]
