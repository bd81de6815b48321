"""What a lower precision does to each output's error, and to its interval."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from osc_screen import Screener
from osc_screen.model.inputs import Inputs
from osc_screen.model.manifest import Interval, Output
from osc_screen.predict.labelled import rows_of

CHECKED_ALONE = 100
CLASS_ERROR = 0.1
"""Stands for a classifier's error, as a probability, where there are no labels to measure it on."""
COVERAGE = 0.9
FEWEST_LABELS = 20

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Change:
    """This is what became of one output."""

    output: Output
    mean_shift: float
    largest_shift: float
    tolerance: float
    """The largest difference between a row alone and in a batch."""
    error_before: float
    error_after: float
    measured: bool
    """On labels; else the test error, and what an independent shift would make of it."""
    widening: float
    """The factor on the interval that keeps its coverage."""

    @property
    def added_error(self) -> float:
        """This is the growth of the error, as a share of what it was."""
        return self.error_after / self.error_before - 1 if self.error_before else self.error_after

    @property
    def new_output(self) -> Output:
        """This is the output with the interval that the lower precision needs."""
        if not (old := self.output.interval):
            return self.output
        wider = Interval(old.offset * self.widening, old.factor * self.widening)
        return replace(self.output, interval=wider)

    def row(self) -> str:
        """Return the output's line in `table`."""
        estimated = "" if self.measured else " (estimated)"
        widening = f"{self.widening - 1:+.1%}" if self.output.interval else ""
        return (
            f"| {self.output.column} | {self.error_before:.4g} | {self.error_after:.4g} "
            f"| {self.added_error:+.1%}{estimated} | {self.mean_shift:.2g} "
            f"| {self.largest_shift:.2g} | {self.tolerance:.2g} | {widening} |"
        )


def table(changes: Sequence[Change]) -> str:
    """Return the changes as a Markdown table."""
    header = "output,MAE before,MAE after,change,mean shift,largest shift,tolerance,interval"
    lines = [f"| {' | '.join(cells)} |" for cells in (header.split(","), ["---"] * 8)]
    return "\n".join([*lines, *(change.row() for change in changes)])


def _widening(values: Floats, widths: Floats, labels: Floats) -> float:
    """`values` and `widths` are [before and after, rows].

    The shift counts as an independent error. If labels show that more is needed to cover as many
    of them as float32 does, that is taken.
    """
    widths = np.maximum(widths, 1e-30)
    shift = np.quantile(np.abs(values[1] - values[0]) / widths[1], COVERAGE)
    widening = max(float(np.hypot(np.mean(widths[0] / widths[1]), shift)), 1.0)
    known = ~np.isnan(labels)
    if known.sum() >= FEWEST_LABELS:
        before, after = np.quantile((np.abs(values - labels) / widths)[:, known], COVERAGE, axis=1)
        widening = max(widening, float(after / max(before, 1.0)))
    return widening


def compare(original: Screener, lowered: Screener, inputs: Inputs, labels: Floats) -> list[Change]:
    """Run both models on the rows, whose labels are [rows, outputs] with NaN where missing."""
    both = [screener.run(inputs) for screener in (original, lowered)]
    rows = range(min(len(inputs), CHECKED_ALONE))
    inputs = rows_of(inputs, list(rows))
    alone = np.concatenate([lowered.run(rows_of(inputs, [row])).values for row in rows])
    changes = []
    for at, output in enumerate(original.manifest.outputs):
        before, after = values = np.stack([said.values[:, at] for said in both])
        shifts, truth = np.abs(after - before), labels[:, at]
        if measured := not np.isnan(truth).all():
            error_before, error_after = np.nanmean(np.abs(values - truth), axis=1).tolist()
        else:
            usual = CLASS_ERROR if output.kind == "class" else float(before.std()) / 10
            error_before = output.metrics.get("mae", usual)
            error_after = float(np.hypot(error_before, shifts.mean()))
        widening = 1.0
        if output.interval:
            spreads = np.stack([said.spread[:, at] for said in both])
            widening = _widening(values, output.interval.half_width(spreads), truth)
        tolerance = float(np.abs(alone[:, at] - after[: len(alone)]).max())
        sizes = float(shifts.mean()), float(shifts.max()), tolerance
        changes.append(Change(output, *sizes, error_before, error_after, measured, widening))
    return changes
