"""A model's errors on labelled rows, as osc-screen runs it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from osc_screen.predict.predictions import Predictions
from osc_train.data.label_units import mismatch
from osc_train.evaluation import metrics
from osc_train.evaluation.metrics import Floats, Metrics


@dataclass(frozen=True)
class Evaluation:
    """These are a model's predictions for some rows, with the rows' labels."""

    predictions: Predictions
    labels: Floats
    """[rows, outputs]; NaN also where a row got no prediction."""

    @classmethod
    def of(cls, predictions: Predictions, labels: Floats) -> Self:
        """Pair predictions with labels, leaving out the labels that no number answers."""
        has_number = predictions.verdicts.is_read[:, None] & ~np.isnan(predictions.values)
        return cls(predictions, np.where(has_number, labels, np.nan))

    @property
    def is_ok(self) -> NDArray[np.bool_]:
        """This tells for each row whether the model vouches for it."""
        return self.predictions.verdicts.is_ok

    def widths(self, at: int) -> Floats | None:
        """Return the half-widths of an output's intervals, with NaN for rows that are not ok."""
        output = self.predictions.manifest.outputs[at]
        return self.predictions.column(output.error_column) if output.interval else None

    def mismatches(self) -> Iterator[str]:
        """Yield a remark for each output whose labels seem to have another sign or unit."""
        for at, output in enumerate(self.predictions.manifest.outputs):
            rows = self.is_ok & ~np.isnan(self.labels[:, at])
            values = self.predictions.values[rows, at]
            if output.kind == "value" and values.any():
                usual = float(values.mean()), float(values.std())
                if fault := mismatch(self.labels[rows, at], *usual, "the model", output.unit):
                    yield f"{output.name} is {fault}"

    def metrics(self, at: int, rows: NDArray[np.bool_] | None = None) -> Metrics:
        """Return an output's metrics on all the labelled rows, or on those among `rows`."""
        values, labels = self.predictions.values[:, at], self.labels[:, at]
        if rows is not None:
            labels = np.where(rows, labels, np.nan)
        if self.predictions.manifest.outputs[at].kind == "class":
            return metrics.classification(values, labels)
        return metrics.regression(values, labels, self.widths(at))

    def by_output_and_rows(self, names: list[str]) -> dict[str, Metrics]:
        """Return a table's lines for these outputs: all rows, the ok ones, and each model's."""
        lines, said = {}, self.predictions
        models = np.unique(said.model_numbers[self.is_ok]).tolist()
        for at, output in enumerate(said.manifest.outputs):
            if output.name in names:
                lines[output.name] = self.metrics(at)
                lines[f"{output.name}, ok rows"] = self.metrics(at, self.is_ok)
                for model in models if len(models) > 1 else ():
                    if (own := self.metrics(at, self.is_ok & (said.model == model)))["n"]:
                        lines[f"{output.name}, ok by {said.models[model]}"] = own
        return lines
