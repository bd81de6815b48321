"""What a run has counted."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from osc_screen.job.tasks import Position, Records, TableRecords
from osc_screen.predict.predictions import Predictions
from osc_screen.predict.selection import Selection
from osc_screen.predict.status import Status

SAMPLE = 100


@dataclass
class RunCounts:
    """These are the counts of a unit or of a whole run. Those of its parts add up."""

    by_status: list[int] = field(default_factory=lambda: [0] * len(Status))
    by_model: dict[str, int] = field(default_factory=dict)
    """Under auto, the rows that each model gave numbers for."""
    predicted: int = 0
    """Rows that have a prediction."""
    learnt: int = 0
    """Those of them that --new left out."""
    kept: int = 0
    passed_over: int = 0
    """Rows that --top or --range would have kept had they been in domain."""
    extents: dict[str, list[float]] = field(default_factory=dict)
    """The lowest and highest value of each column that selects, over the rows that had one."""
    first_problem: str = ""
    first_doubt: str = ""
    doubted_sample: list[str] = field(default_factory=list)
    """Some of the SMILES that were out of domain."""

    @classmethod
    def of(
        cls, predictions: Predictions, records: Records, selection: Selection, position: Position
    ) -> Self:
        """Count a unit's rows, before any are selected."""
        verdicts, given = predictions.verdicts, predictions.has_prediction
        counts = cls(np.bincount(verdicts.status, minlength=len(Status)).tolist())
        by_model = np.bincount(predictions.model_numbers[given]).tolist()
        counts.by_model = dict(zip(predictions.models, by_model, strict=False))
        eligible = selection.eligible(predictions)
        counts.predicted = int(given.sum())
        counts.learnt = counts.predicted - int(eligible.sum())
        for name in selection.columns:
            values = predictions.column(name)
            if len(values := values[eligible & ~np.isnan(values)]):
                counts.extents[name] = [float(values.min()), float(values.max())]
        if counts.unread:
            counts.first_problem = verdicts.of_row(int(verdicts.is_read.argmin())).note
        if counts.by_status[Status.OUT_OF_DOMAIN]:
            doubted = np.flatnonzero(verdicts.is_out_of_domain)[:SAMPLE]
            counts.first_doubt = verdicts.of_row(doubted[0]).note
            if position.unit == 0 and isinstance(records, TableRecords):
                counts.doubted_sample = records.smiles(doubted)[0].to_pylist()
        return counts

    @property
    def rows(self) -> int:
        """So many rows were screened."""
        return sum(self.by_status)

    @property
    def unread(self) -> int:
        """So many rows were invalid or too large."""
        return sum(self.by_status[status] for status in Status if not status.is_read)

    def describe(self) -> str:
        """Say how many rows have each status."""
        return ", ".join(
            f"{self.by_status[status]:,} {status}"
            for status in (Status.OK, Status.OUT_OF_DOMAIN, Status.INVALID, Status.TOO_LARGE)
            if self.by_status[status] or status == Status.OK
        )

    def __add__(self, later: RunCounts) -> RunCounts:
        extents = dict(self.extents)
        for name, (low, high) in later.extents.items():
            earlier_low, earlier_high = extents.get(name, (low, high))
            extents[name] = [min(low, earlier_low), max(high, earlier_high)]
        return RunCounts(
            [a + b for a, b in zip(self.by_status, later.by_status, strict=True)],
            dict(Counter(self.by_model) + Counter(later.by_model)),
            self.predicted + later.predicted,
            self.learnt + later.learnt,
            self.kept + later.kept,
            self.passed_over + later.passed_over,
            extents,
            self.first_problem or later.first_problem,
            self.first_doubt or later.first_doubt,
            (self.doubted_sample + later.doubted_sample)[:SAMPLE],
        )
