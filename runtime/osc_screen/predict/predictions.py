"""A run of rows' results as NumPy arrays, and as the Arrow columns that users get."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from osc_screen import arrow
from osc_screen.errors import WrongCall
from osc_screen.model.manifest import Manifest
from osc_screen.predict.status import Flags, Status, Verdicts

NO_MODEL = -1

Floats = NDArray[np.float32]

_STATUS_NAMES = arrow.strings([str(status) for status in Status])


@dataclass(frozen=True)
class Predictions:
    """This is all that a model says about some rows, before anything is withheld."""

    manifest: Manifest
    values: Floats
    """[rows, outputs]. NaN where a row's model lacks the output; meaningless if it is unread."""
    spread: Floats
    embedding: Floats | None
    verdicts: Verdicts
    models: Sequence[str] = ()
    """Under auto, the models that the rows were shared between."""
    model: NDArray[np.int8] | None = None
    """Under auto, each row's index into `models`, or NO_MODEL."""
    include_out_of_domain: bool = False
    added: Mapping[str, Floats] = field(default_factory=dict)
    """Further columns by which rows can be selected, such as nearest_similarity."""
    is_new: Flags | None = None
    """Is the row new to its model? This is known only under --new."""
    ranking: Floats | None = None
    """If given, it ranks the rows in place of the --by column, in domain or not. NaN bars a row."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def has_prediction(self) -> Flags:
        """Do users get the row's numbers? Out of domain, they must have asked for them."""
        return self.verdicts.is_read if self.include_out_of_domain else self.verdicts.is_ok

    @property
    def model_numbers(self) -> NDArray[np.int8]:
        """This is each row's index into `models`; without auto, all are 0."""
        return np.zeros(len(self), np.int8) if self.model is None else self.model

    def take(self, rows: NDArray[np.intp]) -> Predictions:
        """Return the predictions for some of the rows."""
        return replace(
            self,
            values=self.values[rows],
            spread=self.spread[rows],
            embedding=None if self.embedding is None else self.embedding[rows],
            verdicts=self.verdicts.take(rows),
            model=None if self.model is None else self.model[rows],
            added={name: column[rows] for name, column in self.added.items()},
            is_new=None if self.is_new is None else self.is_new[rows],
            ranking=None if self.ranking is None else self.ranking[rows],
        )

    def column(self, name: str) -> Floats:
        """Return a numeric column by name, whether or not its rows have a prediction.

        It is NaN where there is no such number, as for the interval of a row that is not ok.
        """
        for index, output in enumerate(self.manifest.outputs):
            if name == output.column:
                return self.values[:, index]
            if name == output.name:
                return (self.values[:, index] >= 0.5).astype(np.float32)
            if name == output.error_column and output.interval:
                half_width = output.interval.half_width(self.spread[:, index])
                return np.where(self.verdicts.is_ok, half_width, np.float32(np.nan))
        if name in self.added:
            return self.added[name]
        part = re.fullmatch(r"embedding_(\d+)", name)
        if part and self.embedding is not None and int(part[1]) < self.embedding.shape[1]:
            return self.embedding[:, int(part[1])]
        names = [*(output.column for output in self.manifest.outputs), *self.added]
        raise WrongCall(f"the model has no output {name!r}; choose from {', '.join(names)}")

    def to_arrow(self) -> dict[str, pa.Array]:
        """Return the columns that users get, with empty cells where numbers are withheld."""
        given = self.has_prediction
        columns, errors = {}, {}
        for output in self.manifest.outputs:
            columns[output.column] = _floats(self.column(output.column), given)
            if output.kind == "class":
                classes = self.column(output.name).astype(np.int8)
                columns[output.name] = arrow.numbers(classes, given)
            elif output.interval:
                errors[output.error_column] = _floats(self.column(output.error_column), given)
            else:
                errors[output.error_column] = pa.nulls(len(self), pa.float32())
        columns |= errors
        if self.embedding is not None:
            columns["embedding"] = pa.FixedSizeListArray.from_arrays(
                arrow.numbers(self.embedding.ravel()),
                self.embedding.shape[1],
                mask=arrow.flags(~given),
            )
        if self.model is not None:
            columns["model"] = arrow.strings(self.models).take(arrow.numbers(self.model, given))
        notes = arrow.strings([verdict.note for verdict in self.verdicts.distinct])
        columns["status"] = _STATUS_NAMES.take(arrow.numbers(self.verdicts.status))
        columns["note"] = notes.take(arrow.numbers(self.verdicts.number))
        return columns


def _floats(values: Floats, given: Flags) -> pa.Array:
    present = given & ~np.isnan(values)
    return arrow.numbers(np.where(present, values, np.float32(0)), present)
