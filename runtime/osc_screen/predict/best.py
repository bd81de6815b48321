"""The best rows of a whole run, which are kept in about as much memory as they need."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from osc_screen import arrow
from osc_screen.model.manifest import Manifest
from osc_screen.predict.predictions import Floats, Predictions
from osc_screen.predict.selection import LEFT_OUT, Rows, Selection, best_rows
from osc_screen.predict.variety import model_error, pick_diverse, pool_size, shortlist

RANKING = [pa.field("osc_screen:rank", pa.float32()), pa.field("osc_screen:group", pa.int8())]
"""The two columns that follow a row's own on its way to Best."""
SLACK = 1.25
"""So many times the rows needed are held, since sorting after every block would be slow."""


def ranking_columns(selection: Selection, predictions: Predictions) -> list[pa.Array]:
    """Return the RANKING columns of these rows."""
    ranks = selection.ranks_of(predictions)
    return [arrow.numbers(ranks), arrow.numbers(selection.groups(predictions))]


def _ranks(batch: pa.RecordBatch) -> Floats:
    return arrow.floats_of(batch[RANKING[0].name])


class _Leaders:
    """These are the best rows of one group so far."""

    def __init__(self, selection: Selection, smiles_names: Sequence[str]) -> None:
        assert selection.top
        self._selection, self._count = selection, selection.top
        self._smiles_names = smiles_names
        self._batches: list[pa.RecordBatch] = []
        self._held = 0
        self._room = SLACK * (pool_size(self._count) if selection.diverse else self._count)
        self.bar = np.inf
        """A later row matters only if its rank is below this."""

    def add(self, batch: pa.RecordBatch) -> None:
        self._batches.append(batch)
        self._held += len(batch)
        if self._held > self._room:
            self._prune()

    def result(self, error: float | None) -> pa.RecordBatch:
        """Return the best rows. `error` is the model's, by which a diverse choice is weighed."""
        held = self._prune()
        if not self._selection.diverse:
            return held
        rows = pick_diverse(_ranks(held), self._smiles(held), self._count, error)
        return held.take(arrow.numbers(rows))

    def _prune(self) -> pa.RecordBatch:
        held = pa.concat_batches(self._batches)
        ranks, diverse = _ranks(held), self._selection.diverse
        if diverse or self._selection.distinct:

            def smiles_of(rows: Rows) -> list[pa.Array]:
                return [column.take(arrow.numbers(rows)) for column in self._smiles(held)]

            rows, self.bar = shortlist(ranks, smiles_of, self._count, diverse)
        else:
            rows = best_rows(ranks, self._count)
            self.bar = float(ranks[rows[-1]]) if len(rows) == self._count else np.inf
        kept = held.take(arrow.numbers(rows))
        self._batches, self._held = [kept], len(kept)
        return kept

    def _smiles(self, batch: pa.RecordBatch) -> list[pa.Array]:
        return [batch[name].cast(arrow.TEXT) for name in self._smiles_names]


class Best:
    """This keeps the best K rows of each model, and the best K that are out of domain."""

    def __init__(
        self,
        selection: Selection,
        manifests: Sequence[Manifest],
        schema: pa.Schema,
        smiles_names: list[str],
    ) -> None:
        self._selection, self._smiles_names = selection, smiles_names
        self._errors = [model_error(manifest, selection.by) for manifest in manifests]
        self.schema = pa.schema([*schema, *RANKING])
        """Of the batches that it takes."""
        self._groups: dict[int, _Leaders] = {}

    def add(self, batch: pa.RecordBatch) -> list[pa.RecordBatch]:
        """Take some rows, and return those of them that could still matter."""
        groups, ranks = arrow.values_of(batch[RANKING[1].name], np.int8), _ranks(batch)
        parts = []
        for group in np.unique(groups).tolist():
            if group not in self._groups:
                selection = Selection(self._selection.top) if group == LEFT_OUT else self._selection
                self._groups[group] = _Leaders(selection, self._smiles_names)
            leaders = self._groups[group]
            part = batch.filter(arrow.flags((groups == group) & (ranks < leaders.bar)))
            if len(part):
                leaders.add(part)
                parts.append(part)
        return parts

    def result(self) -> tuple[pa.RecordBatch, int]:
        """Return the best rows, model by model, and how many out of domain lost a place."""
        left_out = nothing = arrow.empty_batch(self.schema)
        if LEFT_OUT in self._groups:
            left_out = self._groups[LEFT_OUT].result(None)
        models = [group for group in range(len(self._errors)) if group in self._groups]
        parts = [self._groups[group].result(self._errors[group]) for group in models]
        kept = pa.concat_batches([nothing, *parts])
        places = best_rows(
            np.concatenate((_ranks(kept), _ranks(left_out))), self._selection.top or 0
        )
        passed_over = int((places >= len(kept)).sum())
        return kept.drop_columns([field.name for field in RANKING]), passed_over
