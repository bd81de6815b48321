"""All that a report takes from a run. It is bounded in size, and those of its parts add up."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from osc_screen import arrow
from osc_screen.job.histogram import Histogram, histogram
from osc_screen.job.tasks import GridPart, Records
from osc_screen.model.conditions import find_condition
from osc_screen.model.manifest import Manifest
from osc_screen.predict.predictions import Predictions
from osc_screen.predict.selection import Rows, Selection, best_rows
from osc_screen.predict.status import Status

SHOWN = 20
"""Without --top, a report shows so many rows of each model."""
MOST_REASONS = 100
MOST_NAMED = 40
"""A heat map names its molecules along a side that has no more than these."""
LEVELS, GRID = "map of levels", "map of pairs"
UNRANKED = float(np.finfo(np.float32).max)
"""This is the rank of a row whose model lacks the column that is ranked by."""
_DETAIL = re.compile(r"\d+ heavy atoms? where |(?<=ring) \d+|(?<=closure) \d+")
"""These parts of a note would make many reasons of one."""


class Hit(NamedTuple):
    """A hit is one of the best rows."""

    rank: float
    """Lower is better."""
    names: list[str]
    """One for each role, or one for the whole row."""
    smiles: list[str]
    cells: dict[str, Any]
    """Its conditions, and the columns that the run adds."""

    @property
    def is_ok(self) -> bool:
        """Does the model vouch for the row?"""
        return bool(self.cells["status"] == str(Status.OK))


class Rejection(NamedTuple):
    """A rejection counts the rows that are not ok for one reason, and names the first."""

    rows: int
    status: int
    example: str


def ranking(manifest: Manifest, selection: Selection) -> Selection:
    """Return the order of a report's rows: that of --top, or else by the first output."""
    return replace(selection.completed(manifest), top=SHOWN)


def condition_cells(manifest: Manifest, columns: Mapping[str, Any]) -> dict[str, list[str]]:
    """Find each condition among an output's columns, where --with puts a role before its name."""
    role = re.compile(f"^({'|'.join(map(re.escape, manifest.inputs))})_")
    cells = {}
    for condition in manifest.conditions:
        headers = [condition.name] if condition.name in columns else []
        for header in columns:
            if find_condition([condition], header) or find_condition(
                [condition], role.sub("", header)
            ):
                headers.append(header)
        if headers:
            texts = arrow.as_text(columns[headers[0]]).to_pylist()
            cells[condition.name] = [text or "" for text in texts]
    return cells


@dataclass(frozen=True)
class ModelSummary:
    """This sums up the rows that one model gave numbers for."""

    best: list[Hit] = field(default_factory=list)
    histograms: dict[str, Histogram] = field(default_factory=dict)
    """One for each output's column, and the two maps."""

    @classmethod
    def of(cls, predictions: Predictions, records: Records, order: Selection, rows: Rows) -> Self:
        """Sum up some rows of a unit."""
        histograms = _histograms(predictions, rows)
        values = predictions.column(order.by)
        if isinstance(records, GridPart) and len(known := rows[~np.isnan(values[rows])]):
            histograms[GRID] = histogram(records.places()[:, known], values[known], finest=1)
        in_ranges, _ = replace(order, top=None).apply(predictions)
        rows = rows[np.isin(rows, in_ranges, kind="table")]
        ranks = np.nan_to_num(order.ranks(values[rows]), nan=UNRANKED)
        best = best_rows(ranks, SHOWN)
        return cls(_hits(predictions, records, rows[best], ranks[best].tolist()), histograms)

    def __add__(self, later: ModelSummary) -> ModelSummary:
        histograms = dict(self.histograms)
        for name, part in later.histograms.items():
            histograms[name] = histograms[name].merged(part) if name in histograms else part
        best = sorted(self.best + later.best, key=lambda hit: hit.rank)
        return ModelSummary(best[:SHOWN], histograms)


@dataclass(frozen=True)
class ReportSummary:
    """This sums up a unit, or a whole run."""

    models: dict[str, ModelSummary] = field(default_factory=dict)
    """By the `model` column, or under an empty name if the run has no such column."""
    rejections: dict[str, Rejection] = field(default_factory=dict)
    sides: list[dict[str, str]] = field(default_factory=lambda: [{}, {}])
    """For a grid, the names of each role's first molecules, by their number."""

    @classmethod
    def of(cls, predictions: Predictions, records: Records, order: Selection) -> Self:
        """Sum up a unit's rows, before any are selected."""
        models, groups = {}, order.groups(predictions)
        for number, name in enumerate(predictions.models or [""]):
            if len(rows := np.flatnonzero(groups == number)):
                models[name] = ModelSummary.of(predictions, records, order, rows)
        sides = records.side_names(MOST_NAMED) if isinstance(records, GridPart) else [{}, {}]
        return cls(models, _rejections(predictions, records), sides)

    def __add__(self, later: ReportSummary) -> ReportSummary:
        models, rejections = dict(self.models), dict(self.rejections)
        for name, part in later.models.items():
            models[name] = models.get(name, ModelSummary()) + part
        for reason, rejection in later.rejections.items():
            _count(rejections, reason, rejection)
        sides = [ours | theirs for ours, theirs in zip(self.sides, later.sides, strict=True)]
        return ReportSummary(models, rejections, sides)

    def to_json(self) -> dict[str, Any]:
        """Return the summary in a form that a resumed run can read."""
        models = {}
        for name, own in self.models.items():
            histograms = {key: [a.tolist() for a in h] for key, h in own.histograms.items()}
            models[name] = {"best": own.best, "histograms": histograms}
        return vars(self) | {"models": models}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        """Read what `to_json` gave."""
        models = {}
        for name, own in fields["models"].items():
            histograms = {key: Histogram(*map(np.array, h)) for key, h in own["histograms"].items()}
            models[name] = ModelSummary([Hit(*hit) for hit in own["best"]], histograms)
        rejections = {reason: Rejection(*own) for reason, own in fields["rejections"].items()}
        return cls(models, rejections, fields["sides"])


def _hits(
    predictions: Predictions, records: Records, rows: Rows, ranks: Sequence[float]
) -> list[Hit]:
    results: dict[str, pa.Array] = replace(predictions.take(rows), embedding=None).to_arrow()
    cells = {name: column.to_pylist() for name, column in results.items()}
    if predictions.manifest.conditions:
        cells |= condition_cells(predictions.manifest, records.columns(rows))
    names, smiles = records.names(rows), [column.to_pylist() for column in records.smiles(rows)]
    return [
        Hit(
            rank,
            [column[at] for column in names],
            [column[at] for column in smiles],
            {name: column[at] for name, column in cells.items()},
        )
        for at, rank in enumerate(ranks)
    ]


def _histograms(predictions: Predictions, rows: Rows) -> dict[str, Histogram]:
    values = np.ascontiguousarray(predictions.values.take(rows, axis=0).T)
    found, by_name = {}, {}
    for output, column in zip(predictions.manifest.outputs, values, strict=True):
        if np.isfinite(column).all():  # under auto, a model lacks some outputs
            found[output.column] = histogram(column[None], finest=10.0**-output.decimals)
            by_name[output.name.lower()] = column
    if "homo" in by_name and "lumo" in by_name:
        found[LEVELS] = histogram(np.stack((by_name["homo"], by_name["lumo"])), finest=0.02)
    return found


def _count(rejections: dict[str, Rejection], reason: str, more: Rejection) -> None:
    if reason not in rejections and len(rejections) >= MOST_REASONS:
        reason = f"other reasons for being {Status(more.status)}"
    before = rejections.get(reason, more._replace(rows=0))
    rejections[reason] = before._replace(rows=before.rows + more.rows)


def _rejections(predictions: Predictions, records: Records) -> dict[str, Rejection]:
    verdicts = predictions.verdicts
    rows = np.flatnonzero(~verdicts.is_ok)
    _, firsts, counts = np.unique(verdicts.number[rows], return_index=True, return_counts=True)
    examples, counts = rows[np.sort(firsts)], counts[firsts.argsort()]
    names = zip(*records.names(examples), strict=True)
    rejections: dict[str, Rejection] = {}
    for row, count, name in zip(examples.tolist(), counts.tolist(), names, strict=True):
        status, note = verdicts.of_row(row)
        example = " + ".join(filter(None, name))
        _count(rejections, _DETAIL.sub("", note), Rejection(count, status.value, example))
    return rejections
