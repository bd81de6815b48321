"""Opens the table that `train` or `evaluate` is given: a file, or a data frame."""

import os
from collections.abc import Sequence
from typing import Any

from osc_screen.model.inputs import RepeatUnits
from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable

Table = Any
"""A path, a pandas or Polars data frame, an Arrow table, or a dictionary of columns."""
ANY_MOLECULES = ColumnRequest(None)


def as_list(names: str | Sequence[str]) -> list[str]:
    """Return a list of names, given one name or several."""
    return [names] if isinstance(names, str) else list(names)


def read_table(
    table: Table,
    smiles_columns: str | Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    repeat_units: RepeatUnits = False,
    needs: ColumnRequest = ANY_MOLECULES,
) -> LabelledTable:
    """Read a whole table. `needs` has the roles and the conditions of a model, if there is one."""
    request = needs._replace(
        smiles_columns=as_list(smiles_columns),
        sheets=[sheet] if sheet else [],
        encoding=encoding,
        repeat_units=repeat_units if isinstance(repeat_units, bool) else as_list(repeat_units),
    )
    if isinstance(table, str | os.PathLike):
        return LabelledTable.read(os.fspath(table), request)
    return LabelledTable.of(table, request)
