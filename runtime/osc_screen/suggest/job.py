"""--suggest on a screening job: it keeps a shortlist, and then chooses among that."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from osc_featurize import Texts
from osc_screen import arrow
from osc_screen.job.feed import Feed
from osc_screen.job.plan import Plan
from osc_screen.job.report_summary import condition_cells
from osc_screen.job.tasks import Position, Records, Unit
from osc_screen.job.work import Result, Work
from osc_screen.model.inputs import Inputs, read_as_polymers
from osc_screen.predict.predictions import Predictions
from osc_screen.screener import Screener
from osc_screen.suggest.adviser import CHOSEN_FOR, Adviser


def suggesting(plan: Plan) -> Plan:
    """Turn a plan for the best K rows into one for K suggestions."""
    work, selection = plan.work, plan.work.selection
    assert selection.top
    adviser = Adviser(work.screener, selection.by, bool(selection.lowest), selection.top)
    # An input may be an earlier run's suggestions, with such a column of its own.
    schema = pa.schema(
        field.with_name(f"{CHOSEN_FOR}_input") if field.name == CHOSEN_FOR else field
        for field in work.schema
    )
    work = replace(work, schema=schema, selection=replace(selection, top=adviser.shortlist_size))
    return replace(plan, feed=_SuggestingFeed(plan, adviser), work=work)


@dataclass(frozen=True)
class _ShortlistingUnit:
    """This is another unit, whose rows are ranked for the shortlist."""

    unit: Unit
    by: str
    lowest: bool

    @property
    def position(self) -> Position:
        return self.unit.position

    @property
    def share(self) -> float:
        return self.unit.share

    def screen(self, screener: Screener, embeddings: bool) -> tuple[Predictions, Records]:
        predictions, records = self.unit.screen(screener, embeddings)
        ranking = Adviser(screener, self.by, self.lowest).ranking(predictions, records.smiles)
        return replace(predictions, ranking=ranking), records


class _SuggestingFeed(Feed):
    """This is a plan's own feed, with the adviser at both ends of it."""

    def __init__(self, plan: Plan, adviser: Adviser) -> None:
        self._feed, self._adviser, self._smiles_columns = plan.feed, adviser, plan.smiles_names
        self.schema, self.smiles_names = plan.feed.schema, plan.feed.smiles_names
        self.screened_role, self.capped_roles = plan.feed.screened_role, plan.feed.capped_roles

    def identity(self) -> Any:
        return [self._feed.identity(), "suggestions"]

    def describe(self) -> str:
        return self._feed.describe()

    def rounds(self, work: Work) -> Iterator[Iterator[Unit]]:
        for units in self._feed.rounds(work):
            yield (
                _ShortlistingUnit(unit, self._adviser.by, self._adviser.lowest) for unit in units
            )

    def finish(self, kept: pa.RecordBatch) -> pa.RecordBatch:
        reasons: list[str] = []
        if len(kept):
            rows, reasons = self._adviser.choose(self._inputs(kept))
            kept = kept.take(arrow.numbers(rows))
        return kept.append_column(CHOSEN_FOR, arrow.strings(reasons))

    def remarks(self) -> list[str]:
        return self._feed.remarks()

    def why_empty(self) -> str:
        return self._feed.why_empty()

    def share_done(self, result: Result) -> float:
        return self._feed.share_done(result)

    def _inputs(self, kept: pa.RecordBatch) -> Inputs:
        molecules = [Texts.of(kept[name]) for name in self._smiles_columns]
        for role, is_capped in enumerate(self.capped_roles):
            if is_capped:
                molecules[role] = read_as_polymers(molecules[role])
        columns = dict(zip(self.schema.names, kept.columns, strict=False))
        return Inputs.of(molecules, condition_cells(self._adviser.screener.manifest, columns))
