"""Spreadsheets. The sheet with the molecules becomes CSV, and is read as such."""

import csv
import io
from collections.abc import Sequence
from itertools import islice

from osc_screen.errors import ScreenError, WrongCall
from osc_screen.reading.columns import likeliest, weigh_columns
from osc_screen.reading.sheets import WORKBOOK_ERRORS, Workbook
from osc_screen.reading.streams import Stream

SAMPLE_ROWS = 200


def sheet_as_csv(stream: Stream, chosen: Sequence[str]) -> bytes:
    """Return the chosen sheet, or else the only one that holds SMILES, as CSV in UTF-8."""
    if len(chosen) > 1:
        raise WrongCall("give --sheet once, or twice with --with")
    with stream.open() as file:
        content = file.read()
    text = io.StringIO()
    try:
        book = Workbook(content)
        if chosen and chosen[0] not in book.sheet_names:
            names = ", ".join(map(repr, book.sheet_names))
            raise ScreenError(f"{stream.name} has no sheet {chosen[0]!r}; it has {names}")
        sheet = chosen[0] if chosen else _sheet_with_molecules(book, stream.name)
        csv.writer(text, lineterminator="\n").writerows(book.rows(sheet))
    except WORKBOOK_ERRORS as error:
        raise ScreenError(
            f"{stream.name} is no workbook that can be read ({error}); unzip it, or save it again"
        ) from error
    return text.getvalue().encode()


def _sheet_with_molecules(book: Workbook, source: str) -> str:
    if len(book.sheet_names) == 1:
        return book.sheet_names[0]
    weights = {}
    for at, name in enumerate(book.sheet_names):
        sample = list(islice(book.rows(name), SAMPLE_ROWS))
        header = sample.pop(0) if len(sample) > 1 else []
        if found := weigh_columns(sample, header):
            weights[at] = max(found.values())
    with_molecules = [book.sheet_names[at] for at in likeliest(weights)]
    if len(with_molecules) > 1:
        names = ", ".join(map(repr, with_molecules))
        raise ScreenError(f"{source} has SMILES on the sheets {names}; choose with --sheet")
    return (with_molecules or book.sheet_names)[0]
