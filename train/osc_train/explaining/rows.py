"""A row that is to be explained: its molecules and conditions, and what screening said of it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from osc_screen.predict.predictions import Predictions
from osc_screen.predict.status import Verdict
from osc_train.explaining.path import Record


class Row(NamedTuple):
    """A row has been screened, but not yet explained."""

    record: Record
    cells: tuple[str, ...]
    """One for each of the model's conditions, in its order."""
    verdict: Verdict
    model: int | None
    """Its model's place among the screener's folders, or None if it gets no numbers."""
    value: float
    """The prediction, which is NaN if its model lacks the output."""


def rows_of(
    predictions: Predictions,
    column: str,
    smiles: Sequence[Sequence[str]],
    cells: Mapping[str, Sequence[str]],
) -> Iterator[Row]:
    """Yield the rows of a screening. A condition that `cells` lacks has its usual value."""
    conditions = predictions.manifest.conditions
    columns = [cells.get(own.name, [own.usual] * len(predictions)) for own in conditions]
    values, models = predictions.column(column).tolist(), predictions.model_numbers.tolist()
    for at, has_prediction in enumerate(predictions.has_prediction.tolist()):
        yield Row(
            tuple(own[at] or "" for own in smiles),
            tuple(own[at] for own in columns),
            predictions.verdicts.of_row(at),
            models[at] if has_prediction else None,
            values[at],
        )
