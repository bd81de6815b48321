"""What goes into a model: molecules by role, and conditions by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from osc_featurize import Smiles, Texts
from osc_featurize.repeat_units import with_repeat_ends
from osc_featurize.texts import as_column
from osc_screen import arrow
from osc_screen.errors import ScreenError, WrongCall

Conditions = Mapping[str, Any] | Any
"""A mapping or a data frame, which has a cell or a column of cells for each condition."""
RepeatUnits = bool | str | Sequence[str]
"""Which SMILES are capped repeat units: none, all, or those of the columns or roles named."""


@dataclass(frozen=True)
class Inputs:
    """These are the rows that a model is asked about. A column of one goes with every row."""

    molecules: Sequence[Texts]
    """A column for each of the model's roles."""
    conditions: Mapping[str, Texts] = field(default_factory=dict)
    """The cells of each condition, as they were typed."""

    @classmethod
    def of(cls, molecules: Sequence[Smiles], conditions: Conditions | None = None) -> Self:
        """Make the record from a column of SMILES for each role, and the conditions."""
        names: Any = [] if conditions is None else getattr(conditions, "column_names", None)
        if names is None:
            names = getattr(conditions, "columns", conditions)
        cells = {str(name): _cells_of(conditions[name]) for name in names}  # type: ignore[index]
        return cls([Texts.of(column) for column in molecules], cells)

    def __len__(self) -> int:
        """Return the number of rows, and refuse columns whose lengths do not agree."""
        lengths = [len(column) for column in (*self.molecules, *self.conditions.values())]
        others = list(dict.fromkeys(length for length in lengths if length != 1))
        if len(others) > 1:
            raise ScreenError(
                f"the columns have {others[0]} and {others[1]} rows; "
                "use grid() for every combination"
            )
        return others[0] if others else 1

    def full_columns(self) -> list[Texts]:
        """Return the molecules, with a column of one repeated for every row."""
        rows = len(self)
        return [
            column if len(column) == rows else Texts.of(column.to_list() * rows)
            for column in self.molecules
        ]


def _cells_of(column: Any) -> Texts:
    """Turn cells of any type into the text that a file would hold."""
    if isinstance(column, Texts):
        return column
    column = as_column(column)
    for method in ("to_pylist", "tolist"):
        if hasattr(column, method):
            column = getattr(column, method)()
    return Texts.from_items(["" if cell is None else str(cell) for cell in column])


def read_as_polymers(texts: Texts) -> Texts:
    """Give `*` ends to the capped repeat units of a column, as --repeat-units does."""
    distinct, rows = arrow.distinct(texts)  # a sheet names each polymer many times
    polymers = arrow.from_texts(with_repeat_ends(Texts.from_items(distinct)))
    return Texts.of(polymers.take(arrow.numbers(rows)))


def holds_repeat_units(choice: RepeatUnits, *names: Sequence[str]) -> list[bool]:
    """Say for each SMILES column whether --repeat-units applies to it.

    Each of `names` has a name for each column, such as its role or its header.
    """
    columns = [[name.casefold() for name in own] for own in zip(*names, strict=True)]
    if isinstance(choice, bool):
        return [choice] * len(columns)
    chosen = [choice] if isinstance(choice, str) else choice
    for name in chosen:
        if not any(name.casefold() in own for own in columns):
            known = ", ".join(dict.fromkeys(name for own in names for name in own))
            raise WrongCall(
                f"--repeat-units names {name!r}, which is no column of SMILES; choose from {known}"
            )
    return [any(name.casefold() in own for name in chosen) for own in columns]
