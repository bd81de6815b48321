"""--model auto: each row goes to the first bundled model that can vouch for it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from osc_featurize import CURRENT_FAMILY, Batch, Texts
from osc_featurize.tensors.batch import concatenate
from osc_featurize.tensors.selecting import select_molecules
from osc_screen.inference.runner import Arrays
from osc_screen.model.domain_rules import DomainCheck
from osc_screen.model.folder import ModelFolder, bundled_names
from osc_screen.model.manifest import Interval, Manifest, Output
from osc_screen.predict.predictions import NO_MODEL, Floats, Predictions
from osc_screen.predict.predictor import Batches, Predictor, joined, outputs_wanted
from osc_screen.predict.status import Verdicts

AUTO = "auto"
ORDER = ("cep", "acceptor", "donor", "levels")
"""The last one explains the rows that none vouches for, and gives their numbers if asked."""
PAIR_MODELS = {"blend": ("donor", "acceptor"), "cage": ("building_block", "linker")}
"""What auto means for pairs, by the names of their columns. The first is the default."""

SHARE_WORTH_CUTTING = 0.85
"""If a model has more of a batch's rows than this, it is quicker to send the others along too."""

Rows = NDArray[np.intp]


class _Part(NamedTuple):
    """These are a graph's outputs for some rows."""

    model: int
    rows: Rows
    outputs: Arrays


class Router:
    """A router featurizes each row once, and sends it through one model's network."""

    def __init__(self, device: str, include_out_of_domain: bool) -> None:
        names = [name for name in ORDER if name in bundled_names()]
        self.predictors = [Predictor(ModelFolder.open(name), device) for name in names]
        self.manifest = _combined([predictor.manifest for predictor in self.predictors])
        self._names, self._include_out_of_domain = names, include_out_of_domain
        self._domains = DomainCheck([each.manifest.domains[0] for each in self.predictors])
        self._batches = Batches(CURRENT_FAMILY, self.manifest.merge_atoms, self._batch_atoms)
        columns = [output.name for output in self.manifest.outputs]
        self._columns = [
            [columns.index(output.name) for output in predictor.manifest.outputs]
            for predictor in self.predictors
        ]

    def predict(self, texts: Texts, embeddings: bool = False) -> Predictions:
        """Predict on the calling thread. The spread that it gives is the interval's half-width."""
        outputs = outputs_wanted(embeddings)
        parts, models, reasons, facts = [], [], [], []
        start = 0
        for batch in self._batches.of(texts):
            model, reason = self._domains.first_to_vouch(batch)
            if self._include_out_of_domain:
                model[(model == NO_MODEL) & batch.valid] = len(self.predictors) - 1
            for number, predictor in enumerate(self.predictors):
                [rows] = (model == number).nonzero()
                if len(rows):
                    parts.append(_Part(number, start + rows, _run(predictor, batch, rows, outputs)))
            models.append(model)
            reasons.append(reason)
            facts.append(batch.without_tensors())
            start += len(batch)
        model = np.concatenate(models)
        values, errors, embedding = self._merge(parts, len(texts), embeddings)
        [domain] = self.manifest.domains
        verdicts = Verdicts.of_batch(concatenate(facts), np.concatenate(reasons), domain)
        return Predictions(self.manifest, values, errors, embedding, verdicts, self._names, model)

    def _merge(
        self, parts: list[_Part], count: int, embeddings: bool
    ) -> tuple[Floats, Floats, Floats | None]:
        """Put each model's values, half-widths and embeddings into its own rows and columns."""
        shape = len(self.manifest.outputs), count  # by column, which is how they are read
        values, errors = np.full(shape, np.nan, np.float32), np.full(shape, np.nan, np.float32)
        embedding = np.zeros((count, self._embedding_width), np.float32) if embeddings else None
        for number, predictor in enumerate(self.predictors):
            own = [part for part in parts if part.model == number]
            if not own:
                continue
            rows = np.concatenate([part.rows for part in own])
            own_values, spread, *rest = joined([part.outputs for part in own])
            for place, output in enumerate(predictor.manifest.outputs):
                column = self._columns[number][place]
                values[column][rows] = own_values[:, place]
                if output.interval:
                    errors[column][rows] = output.interval.half_width(spread[:, place])
            if embedding is not None:
                embedding[rows, : rest[0].shape[1]] = rest[0]
        return values.T, errors.T, embedding

    def _batch_atoms(self) -> int:
        in_use = [predictor for predictor in self.predictors if predictor.is_open]
        return min(predictor.batch_atoms for predictor in in_use or self.predictors)

    @cached_property
    def _embedding_width(self) -> int:
        """Narrower embeddings are padded with zeros to the widest."""
        [nothing] = self._batches.of(Texts.of([]))
        vectors = [predictor.run(nothing.tensors, ["embedding"]) for predictor in self.predictors]
        return int(max(embedding.shape[1] for [embedding] in vectors))


def _run(predictor: Predictor, batch: Batch, rows: Rows, outputs: Sequence[str]) -> Arrays:
    """Return a graph's outputs for some rows of a batch."""
    if len(rows) > SHARE_WORTH_CUTTING * len(batch):
        return [array.take(rows, axis=0) for array in predictor.run(batch.tensors, outputs)]
    return predictor.run(select_molecules(batch.tensors, rows), outputs)


def _combined(manifests: Sequence[Manifest]) -> Manifest:
    """Describe the models as one, which has all their outputs and the last one's domain."""
    outputs: dict[str, Output] = {}
    for manifest in manifests:
        for output in manifest.outputs:
            shared = replace(output, interval=Interval(0.0, 1.0), metrics={})
            outputs.setdefault(output.name, shared)
    return Manifest(
        "Each row goes to the bundled model that can vouch for it.",
        CURRENT_FAMILY,
        manifests[0].inputs,
        list(outputs.values()),
        manifests[-1].domains,
        all(manifest.merge_atoms for manifest in manifests),
        architecture={},
    )
