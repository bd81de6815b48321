"""Tells a table's header from the titles above it and the records below it.

In doubt a row is a record: a header taken for one is an invalid row, but the reverse loses data.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from osc_screen.reading.columns import (
    PLACEHOLDER,
    Evidence,
    Row,
    evidence_of,
    likeliest,
    names_smiles,
    weigh_columns,
)
from osc_screen.reading.comments import is_comment

_NUMBER = re.compile(r"[+-]?\d+([.,]\d*)?(e[+-]?\d+)?", re.IGNORECASE)
_SMILES_CHARACTERS = set("BCNOPSFIcnos()[]=#@/\\0123456789")


class _Rank(NamedTuple):
    """How much a row looks like the header. Earlier fields count for more."""

    has_several_cells: bool
    names_a_smiles_column: bool
    is_no_comment: bool
    naming_strength: int
    filled_cells: int
    earliness: int


def _could_be_a_records(cell: str) -> bool:
    is_broken = sum(c in _SMILES_CHARACTERS for c in cell) >= max(0.7 * len(cell), 2)
    return (
        is_broken or bool(PLACEHOLDER.fullmatch(cell)) or evidence_of([cell])[0] >= Evidence.SHORT
    )


def _heads_numbers(row: Row, below: Sequence[Row]) -> bool:
    """Tell whether the row has a word where those below it have only numbers."""
    for at, cell in enumerate(row):
        cells = [other[at] for other in below if at < len(other) and other[at]]
        is_word = not (_NUMBER.fullmatch(cell) or PLACEHOLDER.fullmatch(cell))
        if is_word and len(cells) > 1 and all(map(_NUMBER.fullmatch, cells)):
            return True
    return False


def find_header(rows: Sequence[Row], given_names: Sequence[str] = ()) -> int | None:
    """Return the position of the header among the first rows, or None if there is none.

    `given_names` are those that the user gave for the SMILES columns.
    """
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows]
    weights = weigh_columns(rows)
    given = {name.lower() for name in given_names}
    # Where no column has clear SMILES, the header may be the only sign of which one is meant.
    is_clear = Evidence.CLEAR in weights.values()
    columns = likeliest(weights)
    named_columns = columns if is_clear else range(width)

    def named(row: Row) -> int:
        if given & {cell.lower() for cell in row}:
            return 3
        strength = max((names_smiles(row[at]) for at in named_columns), default=0)
        return strength or int("smiles" in map(str.lower, row))

    ranks = {}
    for at, row in enumerate(rows):
        cells = [row[column] for column in columns]
        seen = max(evidence_of(cells), default=Evidence.NONE)
        is_remark = is_comment(row[0]) and row[0] != "#"
        if seen == Evidence.CLEAR:
            break
        is_plausible = not is_remark and (
            not any(map(_could_be_a_records, cells))
            or (all(cells) and _heads_numbers(row, rows[at + 1 :]))
        )
        if named(row) or is_plausible:
            filled = sum(map(bool, row))
            ranks[at] = _Rank(filled > 1, named(row) > 0, not is_remark, named(row), filled, -at)
        elif seen == Evidence.SHORT:
            break
    return max(ranks, key=ranks.__getitem__, default=None)
