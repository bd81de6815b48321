"""What is done to each unit: screen it, select from it, and format it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from osc_featurize import Texts
from osc_screen import arrow
from osc_screen.job.counts import RunCounts
from osc_screen.job.report_summary import ReportSummary
from osc_screen.job.tasks import Position, Records, Unit
from osc_screen.predict.best import RANKING, ranking_columns
from osc_screen.predict.encoded import Rows
from osc_screen.predict.nearest import Neighbours
from osc_screen.predict.newness import are_new
from osc_screen.predict.predictions import Floats, Predictions
from osc_screen.predict.selection import Selection
from osc_screen.predict.status import Flags
from osc_screen.screener import Screener
from osc_screen.writing.text import TextFormat

NUMBER_BYTES, TEXT_BYTES = 10, 60
"""About how much memory a cell of the results takes on its way to a file."""


class Feedback(NamedTuple):
    """These are the numbers of all of a unit's rows, for a search to learn from."""

    values: Floats
    """[rows, columns]: the column that ranks, and then that of each range."""
    eligible: Flags
    """Could the row be kept, were it not for the ranges?"""


class Result(NamedTuple):
    """This is what came of one unit."""

    position: Position
    share: float
    rows: bytes | pa.RecordBatch
    counts: RunCounts
    report_summary: ReportSummary | None
    feedback: Feedback | None


@dataclass(frozen=True)
class Work:
    """This is called with each unit, on any thread. It can be pickled for another machine."""

    screener: Screener
    input_names: list[str]
    """Of the schema's first columns, as the inputs have them."""
    aliases: Mapping[str, str]
    """What later inputs call their SMILES, and what the first does."""
    schema: pa.Schema
    selection: Selection
    embeddings: bool
    text: TextFormat | None
    """None where the sink wants Arrow batches."""
    shard: tuple[int, int]
    neighbours: Neighbours | None
    report_order: Selection | None
    """How a report ranks the rows, if there is to be one."""
    screened_role: int | None = None
    feedback: bool = False
    done: Position = Position(-1, 0)  # noqa: RUF009

    @property
    def result_bytes(self) -> int:
        """The columns that a run adds to a row take about so many bytes."""
        kinds = self.schema.types[len(self.input_names) :]
        return sum(
            TEXT_BYTES if kind == arrow.TEXT else NUMBER_BYTES * getattr(kind, "list_size", 1)
            for kind in kinds
        )

    def is_due(self, unit: Unit) -> bool:
        """Is the unit in this shard, and not yet done?"""
        index, count = self.shard
        return unit.position > self.done and sum(unit.position) % count == index

    def __call__(self, unit: Unit) -> Result:
        """Screen a unit, and return its selected rows with its counts."""
        predictions, records = unit.screen(self.screener, self.embeddings)
        predictions, nearest = self._with_what_selects(predictions, records)
        counts = RunCounts.of(predictions, records, self.selection, unit.position)
        report_summary = None
        if self.report_order:
            report_summary = ReportSummary.of(predictions, records, self.report_order)
        feedback = self._feedback(predictions) if self.feedback else None

        rows = None
        if self.selection:
            rows, counts.passed_over = self.selection.apply(predictions, records.smiles)
            predictions = predictions.take(rows)
            nearest = {name: column.take(arrow.numbers(rows)) for name, column in nearest.items()}
        counts.kept = len(predictions)
        batch = self._batch(predictions, records, rows, nearest or self._nearest(records, rows))
        formatted = self.text.rows(batch) if self.text else batch
        return Result(unit.position, unit.share, formatted, counts, report_summary, feedback)

    def _with_what_selects(
        self, predictions: Predictions, records: Records
    ) -> tuple[Predictions, dict[str, pa.Array]]:
        """Add the costly things that the selection needs to know of every row, and only those."""
        if self.selection.new:
            smiles = records.smiles(None)
            is_new = are_new(self.screener.folders, predictions, smiles, self.screened_role)
            predictions = replace(predictions, is_new=is_new)
        numeric = self.neighbours.numeric_columns if self.neighbours else []
        if not set(numeric) & set(self.selection.columns):
            return predictions, {}
        nearest = self._nearest(records, None)
        added = {name: arrow.floats_or_nan(nearest[name]) for name in numeric}
        return replace(predictions, added={**predictions.added, **added}), nearest

    def _nearest(self, records: Records, rows: Rows | None) -> dict[str, pa.Array]:
        if not self.neighbours:
            return {}
        return self.neighbours.columns([Texts.of(column) for column in records.smiles(rows)])

    def _feedback(self, predictions: Predictions) -> Feedback:
        names = [self.selection.by, *(name for name, _, _ in self.selection.ranges)]
        values = np.column_stack([predictions.column(name) for name in names])
        return Feedback(values, self.selection.eligible(predictions))

    def _batch(
        self,
        predictions: Predictions,
        records: Records,
        rows: Rows | None,
        nearest: dict[str, pa.Array],
    ) -> pa.RecordBatch:
        own = {self.aliases.get(name, name): c for name, c in records.columns(rows).items()}
        columns = []
        for name, field in zip(self.input_names, self.schema, strict=False):
            column = own[name] if name in own else pa.nulls(len(predictions), field.type)
            columns.append(column if column.type == field.type else arrow.as_text(column))
        columns += [*predictions.to_arrow().values(), *nearest.values()]
        if not self.selection.top:
            return pa.RecordBatch.from_arrays(columns, schema=self.schema)
        columns += ranking_columns(self.selection, predictions)
        return pa.RecordBatch.from_arrays(columns, schema=pa.schema([*self.schema, *RANKING]))
