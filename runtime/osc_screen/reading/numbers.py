"""Reads a column of numbers as people type them: `0.74 V`, `5,7 ± 0,2`, `12.3 (11.9)`."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from osc_screen.errors import ScreenError
from osc_screen.reading.columns import PLACEHOLDER
from osc_screen.reading.quantities import conversion, plain_unit, standard_unit

_DIGITS = r"(?:\d+(?:[.,']\d+| \d{3}(?!\d))*[.,]?|[.,]\d+)"
_UNIT = r"(?:[^\W\d]|[%°])[^\s(\[±*†‡]*(?: (?:%|[a-z]+\^?-\d))*"
_CELL = re.compile(
    rf"(?:[~≈]|ca\.?)? *(?P<number>[+-]?{_DIGITS}(?:e[+-]?\d+)?)"
    r"(?: *[x\N{MULTIPLICATION SIGN}] *10(?:\^|(?=-))(?P<power>[+-]?\d{1,2}))?"
    rf" *(?P<unit>{_UNIT})?"
    rf"(?: *± *{_DIGITS} *(?P<unit_after_error>{_UNIT})?)?"
    rf"(?: *[(\[][^()\[\]]*\d[^()\[\]]*[)\]] *(?P<unit_after_mean>{_UNIT})?)?"
    r"(?: *(?:[*†‡]+|[(\[][a-z][)\]]))?"
)
"""A number, and then perhaps its unit, its error, a mean in brackets and a footnote's mark."""
_FOOTNOTE_LETTERS = str.maketrans("", "", "ᵃᵇᶜᵈᵉ")
_DASHES = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{HYPHEN}", "---")
_TRUTH = {"true": "1", "false": "0"}


class Numbers(NamedTuple):
    """This is a column of cells as numbers, all in one unit."""

    values: NDArray[np.float64]
    """NaN where a cell is empty or holds no number."""
    unread: list[str]
    """The cells that hold something, but no number in the column's unit."""
    unit: str
    """As `plain_unit` spells it. It is empty if neither the header nor the cells gave one."""


class _Cell(NamedTuple):
    number: str = ""
    unit: str = ""


def _split_cell(cell: str) -> _Cell:
    # Superscripts are about to become plain digits, and 10³ must not turn into 103.
    cell = re.sub(r"(?<=\d)(?=[⁰¹²³⁴-⁹⁻])", "^", cell.translate(_FOOTNOTE_LETTERS))
    cell = unicodedata.normalize("NFKC", cell).translate(_DASHES).lower().strip()
    match = _CELL.fullmatch(_TRUTH.get(cell, re.sub(r"\+/?-", "±", cell)))
    if not match:
        return _Cell()
    unit = match["unit"] or match["unit_after_error"] or match["unit_after_mean"] or ""
    power = f"e{match['power']}" if match["power"] else ""
    return _Cell(match["number"] + power, plain_unit(unit))


def _number(text: str, decimal: str, thousands: str) -> float:
    """Return NaN unless the text is a number written with these two marks."""
    whole = rf"\d*|[1-9]\d{{0,2}}([ '{thousands}]\d{{3}})+"
    if re.fullmatch(rf"[+-]?(?=[{decimal}]?\d)({whole})([{decimal}]\d*)?(e[+-]?\d+)?", text):
        return float(re.sub(f"[ '{thousands}]", "", text).replace(decimal, "."))
    return math.nan


def _with_decimal_mark(texts: list[str], decimal_comma: bool, where: str) -> NDArray[np.float64]:
    """Read the numbers with the decimal mark, a point or a comma, that suits more of them."""
    with_point = np.array([_number(text, ".", ",") for text in texts])
    with_comma = np.array([_number(text, ",", ".") for text in texts])
    lead_of_point = int(np.isnan(with_comma).sum() - np.isnan(with_point).sum())
    if not lead_of_point and decimal_comma and any("," in text for text in texts):
        lead_of_point = -1
    usual, other = (with_point, with_comma) if lead_of_point >= 0 else (with_comma, with_point)
    # 1,250 and 1.250 can be read both ways. As decimals they need a column that agrees; as
    # thousands, a cell with both marks.
    doubtful = np.abs(usual) > np.abs(other)
    if doubtful.any() and not any("." in text and "," in text for text in texts):
        raise ScreenError(
            f"{texts[doubtful.argmax()]!r} in {where} could have a decimal mark or a thousands "
            "separator; use one decimal mark and no separator"
        )
    return np.where(np.isnan(usual), other, usual)


def _usual_unit(values: NDArray[np.float64], units: list[str]) -> str:
    """Return the unit of a column whose header has none, which is also that of its bare numbers."""
    is_read = ~np.isnan(values)
    counts = Counter(unit for unit, read in zip(units, is_read, strict=True) if read and unit)
    if not counts:
        return ""
    [(unit, count)] = counts.most_common(1)
    standard = standard_unit(unit)
    if standard is None:  # such as rpm, but also the letter of compound 3a
        return unit if count > 1 and 2 * count > is_read.sum() else ""
    bare = np.abs(values[is_read & (np.array(units) == "")])
    if not len(bare):
        return unit
    # Beside "810 mV", 0.74 is in volts and 740 is in millivolts.
    typical = np.median(np.abs(values[is_read & (np.array(units) == unit)]))
    in_standard = typical * (conversion(unit, standard) or 1)
    is_nearer_standard = (np.median(bare) ** 2 < typical * in_standard) == (in_standard < typical)
    return standard if is_nearer_standard else unit


def read_numbers(
    cells: Sequence[str], unit: str = "", decimal_comma: bool = False, where: str = "a column"
) -> Numbers:
    """Read cells as numbers in one unit, without their errors and their means in brackets.

    Args:
        cells: The column's cells as text.
        unit: The plain unit that the header gives, if it gives one.
        decimal_comma: Whether a comma is the likelier decimal mark, where the cells leave it open.
        where: What a message calls the column.

    Example:
        >>> read_numbers(["0.74 V", "810 mV", "0.9 ± 0.01", "high"]).values.tolist()
        [0.74, 0.81, 0.9, nan]
    """
    parts = [_split_cell(cell) for cell in cells]
    values = _with_decimal_mark([part.number for part in parts], decimal_comma, where)
    units = [part.unit for part in parts]
    unit = unit or _usual_unit(values, units)
    values *= [conversion(own or unit, unit) or math.nan for own in units]
    values[np.abs(values) > np.finfo(np.float32).max] = np.nan
    missing = (cells[row] for row in np.flatnonzero(np.isnan(values)).tolist())
    unread = [cell for cell in missing if not PLACEHOLDER.fullmatch(cell.translate(_DASHES))]
    return Numbers(values, unread, unit)
