"""What one cell of a condition's column says: a number, a ratio, a word, or nothing."""

import re
import unicodedata
from typing import NamedTuple

_NOTHING = re.compile(r"[-?]*|nan|<na>|null|unknown|#?n[/.]?a\.?")
_TRUTH = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_DECIMAL = r"(?:\d+[.,]?\d*|[.,]\d+)"
_GROUPED = r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?(?!\d)"
_NUMBER = re.compile(rf"([+-]?)(?:({_GROUPED})|({_DECIMAL}(?:e[+-]?\d\d?)?)) ?(\D{{0,12}})")
_RATIO = re.compile(rf"({_DECIMAL}(?: ?: ?{_DECIMAL})+) ?(\D{{0,12}})")
_LONGEST_NUMBER = 30


class Cell(NamedTuple):
    """This is a cell as it was understood."""

    word: str
    """Its text in one spelling, which is empty if the cell says nothing."""
    number: float | None = None
    """For the ratio 1:1.2 it is 1.2. A ratio of three parts has none."""
    unit: str = ""
    is_ratio: bool = False


def read_cell(text: str) -> Cell:
    """Read a cell, whatever its case, spaces and decimal mark. True is 1 and false is 0."""
    word = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    word = " ".join(word.casefold().split())
    if _NOTHING.fullmatch(word):
        return Cell("")
    word = _TRUTH.get(word, word)
    if len(word) > _LONGEST_NUMBER:
        return Cell(word)
    if number := _NUMBER.fullmatch(word):
        sign, grouped, plain, unit = number.groups()
        value = float(sign + (grouped.replace(",", "") if grouped else plain.replace(",", ".")))
        return Cell(f"{value:.10g} {unit}".strip(), value, unit)
    if ratio := _RATIO.fullmatch(word):
        first, *rest = (float(part.replace(",", ".")) for part in ratio[1].split(":"))
        if first:
            parts = [round(part / first, 9) for part in rest]
            word = ":".join(f"{part:.10g}" for part in (1, *parts)).removesuffix(":0")
            value_of_two = None if any(parts[1:]) else parts[0]
            return Cell(f"{word} {ratio[2]}".strip(), value_of_two, ratio[2], is_ratio=True)
    return Cell(word)
