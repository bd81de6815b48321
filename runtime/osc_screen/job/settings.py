"""--set: lists of values for a model's conditions."""

import csv
from collections.abc import Sequence

from osc_screen import materials
from osc_screen.model.conditions import Condition, require_condition


def values_by_condition(
    conditions: Sequence[Condition], settings: Sequence[tuple[str, str]]
) -> dict[str, list[str]]:
    """Return the distinct values that were set, by the model's own name of each condition."""
    values: dict[str, list[str]] = {}
    for name, text in settings:
        condition = require_condition(conditions, name)
        values.setdefault(condition.name, []).extend(_split(condition, text))
    return {name: list(dict.fromkeys(cells)) for name, cells in values.items()}


def _split(condition: Condition, text: str) -> list[str]:
    """Split at commas, but not inside quotes or a known category such as 1,8-diiodooctane."""
    pieces = next(csv.reader([text.replace("\n", " ")], skipinitialspace=True), None) or [""]
    cells = []
    while pieces:
        longer = range(len(pieces), 1, -1)
        count = next((n for n in longer if condition.has_category(",".join(pieces[:n]))), 1)
        cells.append(",".join(pieces[:count]).strip())
        pieces = pieces[count:]
    if condition.kind == "molecule":
        return [found.smiles if (found := materials.find(cell)) else cell for cell in cells]
    return cells
