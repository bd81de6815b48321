"""Reads a command's rows through osc-screen's job, with their names and their labels."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from osc_screen import Screener, arrow
from osc_screen.job.file_feed import FileFeed
from osc_screen.job.opening import open_inputs
from osc_screen.job.plan import Plan, make_plan
from osc_screen.job.report_summary import condition_cells
from osc_screen.job.request import Request
from osc_screen.job.run import units_of
from osc_screen.job.settings import values_by_condition
from osc_screen.job.tasks import GridPart
from osc_screen.model.manifest import Output
from osc_screen.reading import Source
from osc_screen.reading.labels import LabelledTable, describe_unread
from osc_train.explaining.rows import Row, rows_of


class Entry(NamedTuple):
    """An entry is a row of the input, crossed with --with and --set."""

    name: str
    molecule_names: tuple[str, ...]
    """One for each role; a name may be empty."""
    row: Row
    label: float | None
    """None if its table has no labels for the output, and NaN if only this cell is empty."""


class Input(NamedTuple):
    """This is a command's open input: its files, and the plan that screens them."""

    plan: Plan
    sources: list[Source]


def open_input(request: Request, screener: Screener) -> Input:
    """Open a request's files. Under auto, the plan's screener is the one that they call for."""
    opened = open_inputs(request, screener)
    return Input(make_plan(request, opened.screener, FileFeed(opened, request)), opened.sources)


class Entries:
    """These are the rows of an input, which are screened block by block as they are taken."""

    def __init__(self, opened: Input, output: Output, with_labels: bool) -> None:
        (self._plan, self._sources), self._output = opened, output
        # A label belongs to its row's own conditions, and not to those of --set.
        self._with_labels = with_labels and not self._plan.request.settings
        self.remarks: dict[str, str] = {}
        """For each file, what was first found wrong with its labels."""

    def __iter__(self) -> Iterator[Entry]:
        plan, before = self._plan, 0
        screener, aliases = plan.work.screener, plan.feed.aliases
        settings = values_by_condition(screener.manifest.conditions, plan.request.settings)
        varied = [name for name, values in settings.items() if len(values) > 1]
        for unit in units_of(plan):
            predictions, records = unit.screen(screener, embeddings=False)
            rows = np.arange(len(predictions))
            columns = {aliases.get(name, name): own for name, own in records.columns(None).items()}
            if isinstance(records, GridPart):
                molecule_names, labels = records.names(rows), None
                names = [" + ".join(pair) for pair in zip(*molecule_names, strict=True)]
            else:
                table = self._table(self._sources[unit.position.file], columns, before + rows + 1)
                names, labels = table.names, self._labels(table)
                molecule_names = table.role_names if screener.manifest.is_pair else [names]
            cells = condition_cells(screener.manifest, columns)
            smiles = [column.to_pylist() for column in records.smiles(None)]
            for at, row in enumerate(rows_of(predictions, self._output.column, smiles, cells)):
                name = ", ".join([names[at], *(f"{key}={cells[key][at]}" for key in varied)])
                own_names = tuple(own[at] for own in molecule_names)
                yield Entry(name, own_names, row, labels[at] if labels else None)
            before += len(rows)

    def _table(
        self, source: Source, columns: dict[str, pa.Array], numbers: NDArray[np.intp]
    ) -> LabelledTable:
        smiles_columns = [list(columns).index(name) for name in self._plan.feed.smiles_names]
        batch = arrow.batch(columns)
        return LabelledTable(
            source.stream.name, batch, smiles_columns, source.decimal_comma, numbers
        )

    def _labels(self, table: LabelledTable) -> list[float] | None:
        name = self._output.name
        found = table.label_columns(name) if self._with_labels else []
        if len(found) > 1:
            remark = f"{' and '.join(found)} could each be {name}, so the predictions stand in"
            self.remarks.setdefault(table.name, remark)
        if len(found) != 1:
            return None
        labels, unread = table.labels(found[0], name)
        if unread:
            self.remarks.setdefault(table.name, describe_unread(found[0], unread))
        return list(labels.tolist())


def outcome_of(entry: Entry, prediction: float, output: Output) -> float:
    """Return a row's label, or its prediction in a table without labels. A class is 0 or 1."""
    value = prediction if entry.label is None else entry.label
    return float(value >= 0.5) if output.kind == "class" and not math.isnan(value) else value
