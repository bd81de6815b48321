"""The conditions of a training table, together with those of the model that is fine-tuned."""

from collections.abc import Sequence
from dataclasses import replace

from osc_screen.model.conditions import Condition
from osc_screen.reading.labels import counted


def learn_conditions(
    cells: dict[str, list[str]], earlier: Sequence[Condition] = ()
) -> list[Condition]:
    """Describe each column. The `earlier` conditions come first, with their categories in order."""
    remaining = {name.lower(): name for name in cells}
    conditions = []
    for old in earlier:
        name = remaining.pop(old.name.lower(), None)
        new = Condition.learn(name, cells[name], old.kind) if name else old
        bounds = [bound for bound in (old.low, old.high, new.low, new.high) if bound is not None]
        categories = list(dict.fromkeys([*old.categories, *new.categories]))
        low, high = min(bounds, default=None), max(bounds, default=None)
        unit = old.unit or new.unit
        conditions.append(replace(new, low=low, high=high, categories=categories, unit=unit))
    return conditions + [Condition.learn(name, cells[name]) for name in remaining.values()]


def describe_condition(condition: Condition) -> str:
    """Return a condition's name with the values that were seen, for people to read."""
    seen = []
    if condition.low is not None:
        prefix = "1:" if condition.kind == "ratio" else ""
        seen.append(f"{prefix}{condition.low:g} to {prefix}{condition.high:g}")
    if count := len(condition.categories):
        if condition.kind == "molecule":
            seen.append(counted(count, "molecule"))
        else:
            seen.append(", ".join(condition.categories) if count <= 4 else f"{count} categories")
    return f"{condition.name} [{', '.join(seen)}]"
