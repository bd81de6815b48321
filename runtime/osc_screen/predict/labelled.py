"""From a labelled table to a model's inputs, and to the labels of its outputs."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from osc_featurize import Texts
from osc_screen.errors import ScreenError, WrongCall
from osc_screen.model.conditions import find_condition
from osc_screen.model.inputs import Inputs
from osc_screen.model.manifest import Manifest, Output
from osc_screen.reading.labels import LabelledTable, describe_unread

Say = Callable[[str], None]


def inputs_of(table: LabelledTable, manifest: Manifest, say: Say) -> Inputs:
    """Return the table's molecules and conditions. A condition that it lacks counts as empty."""
    cells = {}
    for header in table.records.schema.names:
        condition = find_condition(manifest.conditions, header)
        if condition and (header == condition.name or condition.name not in cells):
            cells[condition.name] = table.cells(header)
    for condition in manifest.conditions:
        if condition.name not in cells:
            say(f"no column for the condition {condition.name}, so it counts as empty")
            cells[condition.name] = [""] * len(table.records)
    return Inputs.of(table.smiles, cells)


def rows_of(inputs: Inputs, rows: list[int] | NDArray[np.intp] | NDArray[np.bool_]) -> Inputs:
    """Return some of the rows, chosen by their numbers or by a mask."""

    def chosen(column: Texts) -> list[str]:
        return list(np.array(column.to_list(), object)[rows])

    cells = {name: chosen(column) for name, column in inputs.conditions.items()}
    return Inputs.of([chosen(column) for column in inputs.molecules], cells)


def labels_of(
    table: LabelledTable, manifest: Manifest, targets: Sequence[str], say: Say
) -> tuple[NDArray[np.float32], list[str]]:
    """Return the labels, [rows, outputs] in the outputs' units, and the outputs that have any.

    `targets` are given as COLUMN or COLUMN=OUTPUT. Without them, columns are found by their names.
    """
    names = [output.name for output in manifest.outputs]
    columns = _named_columns(table, names, targets) if targets else _own_columns(table, names, say)
    labels = np.full((len(table.records), len(names)), np.nan, np.float32)
    for name, column in columns.items():
        at = names.index(name)
        quantity = _quantity(manifest.outputs[at])
        labels[:, at], unread = table.labels(column, quantity)
        table.refuse_absurd(column, labels[:, at], quantity)
        if unread:
            say(describe_unread(column, unread))
    return labels, [name for name in names if name in columns]


def _quantity(output: Output) -> str | None:
    """Before format 3, an output without a unit was learnt in its column's, whatever that was."""
    is_a_fraction = output.name == "ff" and output.metrics.get("mae", 0) < 0.5
    return output.name.lower() if output.unit or is_a_fraction else None


def _named_columns(
    table: LabelledTable, names: list[str], targets: Sequence[str]
) -> dict[str, str]:
    columns = {}
    for given, column in table.columns_for(targets).items():
        same = [name for name in names if name.lower() == given.lower()]
        meant = [name for name in names if given in table.label_columns(name)]
        if not same + meant:
            raise WrongCall(f"the model has no output {given!r}; choose from {', '.join(names)}")
        columns[(same + meant)[0]] = column
    return columns


def _own_columns(table: LabelledTable, names: list[str], say: Say) -> dict[str, str]:
    columns = {}
    for name in names:
        found = table.label_columns(name)
        if len(found) > 1:
            raise ScreenError(
                f"{table.name} has {' and '.join(map(repr, found))}, and either could be {name}; "
                f'choose one: --targets "{found[0]}={name}"'
            )
        if found:
            columns[name] = found[0]
    if table.predicted_columns:
        say(f"{table.name} was written by osc-screen, and its predictions do not count as labels")
    if columns and (missing := [name for name in names if name not in columns]):
        say(f"no column for {', '.join(missing)}; --targets COLUMN=OUTPUT names one")
    return columns
