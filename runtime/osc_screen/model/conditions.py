"""Conditions: the columns that a model takes beside its molecules, and their vectors."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from osc_featurize import featurize
from osc_screen.errors import ScreenError, WrongCall
from osc_screen.model.cells import Cell, read_cell
from osc_screen.model.learnt import keys_of

MARGIN = 0.25
"""A number is far from those seen if it is outside their range by this share of the range."""
FEWEST_ATOMS = 8
"""Smaller SMILES, such as CB and CN, are more likely the names of solvents and additives."""
LONGEST_SHOWN = 40
LARGEST = 1e15
"""Larger numbers would overflow in a float32 network."""

Kind = Literal["number", "ratio", "category", "molecule"]
Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Condition:
    """A condition is a column of numbers, ratios, categories or further molecules.

    A cell becomes two values: its number or NaN, and its index in `categories` or -1. So an empty
    cell is (NaN, -1). A column of numbers may have categories too, such as `as cast`.
    """

    name: str
    """The column's header."""
    kind: Kind
    low: float | None = None
    high: float | None = None
    """The range of the numbers seen in training."""
    categories: list[str] = field(default_factory=list)
    """The words seen, commonest first. A molecule is kept as its key, never as its SMILES."""
    unit: str = ""
    """What follows the numbers in the cells themselves, if anything does."""
    usual: str = ""
    """The commonest cell, which stands in if a screen does not give this condition."""

    @classmethod
    def learn(cls, name: str, cells: Sequence[str], kind: Kind | None = None) -> Self:
        """Describe a training column. Its kind is told from the cells, unless it is given."""
        filled = Counter(cell.strip() for cell in cells)
        read = {text: read_cell(text) for text in filled}
        texts = [text for text, _ in filled.most_common() if read[text].word]
        kind = kind or _kind_of(texts, [read[text] for text in filled.elements()])
        units = Counter(read[text].unit for text in filled.elements() if read[text].unit)
        unit = units.most_common(1)[0][0] if units else ""
        usual = texts[0] if texts and kind != "molecule" else ""
        condition = cls(name, kind, unit=unit, usual=usual)

        understood = condition._read(texts)
        numbers = [cell.number for cell in understood if cell.number is not None]
        words = dict.fromkeys(cell.word for cell in understood if cell.number is None)
        low, high = min(numbers, default=None), max(numbers, default=None)
        return replace(condition, low=low, high=high, categories=list(words))

    def encode(self, cells: Sequence[str]) -> Vectors:
        """Return each cell's two values, [rows, 2]. An unseen category is like an empty cell."""
        numbers: dict[str, int] = {}
        rows = [numbers.setdefault(cell, len(numbers)) for cell in cells]
        vectors, _ = self.judge(list(numbers))
        return vectors[np.array(rows, np.intp)]

    def judge(self, cells: Sequence[str]) -> tuple[Vectors, list[str]]:
        """Return each cell's two values, and why it is out of domain, or else an empty text."""
        vectors = np.tile(np.array([np.nan, -1], np.float32), (len(cells), 1))
        indexes = {word: index for index, word in enumerate(self.categories)}
        reasons = [""] * len(cells)
        for row, cell in enumerate(self._read(cells)):
            shown = cells[row].strip()[:LONGEST_SHOWN]
            if cell.number is not None:
                vectors[row, 0] = min(max(cell.number, -LARGEST), LARGEST)
                if self._is_far(cell.number):
                    reasons[row] = f"{self.name}: {shown} is far outside {self._seen()}"
            elif cell.word in indexes:
                vectors[row, 1] = indexes[cell.word]
            elif cell.word and self.kind == "molecule":
                reasons[row] = f"{self.name}: unseen molecule"
            elif cell.word:
                reasons[row] = f"{self.name}: unseen category {shown!r}"
        return vectors, reasons

    def has_category(self, cell: str) -> bool:
        """Is the cell one of the words seen in training?"""
        return read_cell(cell).word in self.categories

    def _is_far(self, number: float) -> bool:
        if self.low is None or self.high is None:
            return True
        margin = MARGIN * (self.high - self.low)
        return not self.low - margin <= number <= self.high + margin

    def _seen(self) -> str:
        if self.low is None or self.high is None:
            return "the values seen"
        prefix = "1:" if self.kind == "ratio" else ""
        return f"the {prefix}{self.low:g} to {prefix}{self.high:g} seen"

    def _read(self, texts: Sequence[str]) -> list[Cell]:
        """Read cells. A number that is not of this condition's kind and unit is only a word."""
        cells = [read_cell(text) for text in texts]
        if self.kind == "molecule":
            keys = keys_of([text.strip() for text in texts]).tolist()
            return [
                Cell(f"{key:016x}" if key and cell.word else cell.word)
                for key, cell in zip(keys, cells, strict=True)
            ]
        return [cell if self._takes_number(cell) else Cell(cell.word) for cell in cells]

    def _takes_number(self, cell: Cell) -> bool:
        kind = "ratio" if cell.is_ratio else "number"
        _, header_unit = _name_and_unit(self.name)
        return kind == self.kind and _folded(cell.unit) in ("", _folded(self.unit), header_unit)


def encode_conditions(
    conditions: Sequence[Condition], cells: Mapping[str, Sequence[str]]
) -> Vectors:
    """Return the head's `conditions` input, [rows, 2 * conditions], from the cells by name."""
    return np.hstack([condition.encode(cells[condition.name]) for condition in conditions])


def find_condition(conditions: Sequence[Condition], header: str) -> Condition | None:
    """Return the condition that a header names, whatever its case, spaces and punctuation.

    The unit in brackets may be left out. Another unit is refused, since nothing is converted.
    """
    for condition in sorted(conditions, key=lambda condition: condition.name != header):
        if _folded(condition.name) == _folded(header):
            return condition
    name, unit = _name_and_unit(header)
    namesakes = [own for own in conditions if _name_and_unit(own.name)[0] == name]
    if len(namesakes) != 1:
        return None
    [condition] = namesakes
    if unit and _name_and_unit(condition.name)[1]:
        raise ScreenError(
            f"{header!r} has another unit than the model's {condition.name!r}; "
            "convert its values and give it that name"
        )
    return condition


def require_condition(conditions: Sequence[Condition], name: str) -> Condition:
    """Return the condition of this name, or refuse and list those that there are."""
    if found := find_condition(conditions, name):
        return found
    if not conditions:
        raise WrongCall(
            f"this model takes no conditions such as {name!r}; osc-train makes one that does "
            "from a table of your own devices"
        )
    known = ", ".join(repr(condition.name) for condition in conditions)
    raise WrongCall(f"the model has no condition {name!r}; choose from {known}")


def _folded(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).casefold()
    return re.sub(r"[^\w%]|_", "", plain) or plain


def _name_and_unit(header: str) -> tuple[str, str]:
    """Split a header such as `anneal (C)`, and fold both parts."""
    match = re.fullmatch(r"(.+)[(\[]([^()\[\]]+)[)\]]\s*", header)
    return (_folded(match[1]), _folded(match[2])) if match else (_folded(header), "")


def _kind_of(distinct: list[str], cells: list[Cell]) -> Kind:
    """A column is of the kind that most of its filled cells are."""
    filled = [cell for cell in cells if cell.word]
    is_ratio = [cell.is_ratio for cell in filled if cell.number is not None]
    if 2 * len(is_ratio) > len(filled):
        return "ratio" if 2 * sum(is_ratio) > len(is_ratio) else "number"
    molecules = int((featurize(distinct).facts["atoms"] >= FEWEST_ATOMS).sum())
    return "molecule" if molecules and 2 * molecules >= len(distinct) else "category"
