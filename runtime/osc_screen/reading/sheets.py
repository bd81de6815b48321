"""Gives a workbook's cells as the text that they show.

Calamine is ten times as fast as openpyxl, but it hides per cent formats and error values, and it
fills in the whole rectangle up to a sheet's farthest cell. Workbooks with those go to openpyxl.
"""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from osc_screen.reading.columns import Row

WORKBOOK_ERRORS = (CalamineError, zipfile.BadZipFile, zlib.error, SyntaxError, KeyError)
"""What a damaged workbook raises: SyntaxError is for bad XML, and KeyError for a missing part."""
MOST_EMPTY_CELLS = 1_000_000
WIDEST_GAP = 100
"""More empty columns than this in a row are left out."""
_PER_CENT_STYLE = re.compile(rb'numFmtId="(9|10)"|formatCode="[^"]*%')
_ERROR_CELL = re.compile(rb' t="e"')
_LITERAL_IN_FORMAT = re.compile(r'"[^"]*"|[\\_*].')


def _as_shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    return str(value)


def _with_format(cell: Any) -> str:
    if cell.is_date:
        return str(cell.value).removesuffix(" 00:00:00")
    if cell.data_type == "n" and "%" in _LITERAL_IN_FORMAT.sub("", cell.number_format):
        return _as_shown(100.0 * cell.value) + "%"
    return _as_shown(cell.value)


def _is_mostly_empty(sheet: bytes) -> bool:
    """Tell from a sheet's XML whether a far-off cell makes its rectangle huge."""
    columns = re.findall(rb'c r="([A-Z]+)', sheet)
    last_row = re.match(rb'row r="(\d+)', sheet[sheet.rfind(b'row r="') :])
    if not columns or not last_row:
        return False
    width = 0
    for letter in max(set(columns), key=lambda letters: (len(letters), letters)):
        width = 26 * width + letter - ord("A") + 1
    return width * int(last_row[1]) > MOST_EMPTY_CELLS + 10 * len(columns)


def _needs_openpyxl(content: bytes) -> bool:
    if not content.startswith(b"PK"):
        return False
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in archive.namelist():
            if name == "xl/styles.xml" and _PER_CENT_STYLE.search(archive.read(name)):
                return True
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                sheet = archive.read(name)
                if _ERROR_CELL.search(sheet) or _is_mostly_empty(sheet):
                    return True
    return False


class Workbook:
    """A workbook gives the names of its sheets, and each sheet's rows."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._fast = CalamineWorkbook.from_filelike(io.BytesIO(content))
        self._needs_openpyxl = _needs_openpyxl(content)
        self.sheet_names = self._fast.sheet_names

    def rows(self, sheet: str) -> Iterator[Row]:
        """Yield a sheet's rows as text, without the empty columns on its left."""
        if self._needs_openpyxl:
            yield from self._formatted_rows(sheet)
        else:
            for row in self._fast.get_sheet_by_name(sheet, load_merged_cells=False).to_python():
                yield list(map(_as_shown, row))

    @cached_property
    def _formatted(self) -> Any:
        import openpyxl  # slow to import

        return openpyxl.load_workbook(io.BytesIO(self._content), read_only=True, data_only=True)

    def _formatted_rows(self, name: str) -> list[Row]:
        filled = []
        with warnings.catch_warnings(action="ignore"):  # about features that it would not save
            sheet = self._formatted[name]
            if sheet not in self._formatted.worksheets:  # a chart
                return []
            sheet.reset_dimensions()
            for cells in filter(None, sheet.iter_rows()):
                if row := {c.column: _with_format(c) for c in cells if c.value is not None}:
                    filled.append(row)
        columns: list[int] = []
        for column in sorted({column for row in filled for column in row}):
            if columns and column - columns[-1] <= WIDEST_GAP:
                columns += range(columns[-1] + 1, column)
            columns.append(column)
        return [[row.get(column, "") for column in columns] for row in filled]
