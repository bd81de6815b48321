"""Refits a lab's model in memory, as often as a campaign of experiments needs it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from osc_screen.model.conditions import encode_conditions
from osc_train.data.conditions import learn_conditions
from osc_train.data.examples import Examples, Floats
from osc_train.fit.fine_tuning import ENCODER, Start
from osc_train.fit.frozen import Frozen


class LabLearner:
    """This fits the model that osc-train would, without cross-validating or exporting it.

    Args:
        smiles: A column for each role, with a row for every candidate device.
        conditions: The candidates' cells, by the condition's name.
        start: A model without conditions to fine-tune, as `--from` takes it.
        target: The name of what is measured.
    """

    def __init__(
        self,
        smiles: Sequence[Sequence[str]],
        conditions: Mapping[str, Sequence[str]],
        start: str | None = None,
        target: str = "pce",
    ) -> None:
        cells = {name: list(column) for name, column in conditions.items()}
        vectors = encode_conditions(learn_conditions(cells), cells) if cells else None
        opened = Start.open(start or ENCODER, [target], len(smiles))
        opened = opened if start else opened.encoder_only()
        self._frozen = Frozen.of(opened, [target], len(smiles))
        self._candidates = self._frozen.encode(Examples.of(smiles, conditions=vectors))

    @torch.no_grad()
    def predict(self, done: Any, labels: Any) -> tuple[Floats, Floats]:
        """Learn from the rows `done` and their labels, and predict every candidate.

        It returns the values, and the half-widths of their 90% intervals by the posterior alone.
        """
        rows = self._candidates
        correction = self._frozen.fit(rows[done], np.asarray(labels, np.float32)[:, None])
        values, half_widths = rows.predict(correction)
        return values[:, 0].numpy(), half_widths[:, 0].numpy()
