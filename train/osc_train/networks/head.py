"""From a molecule's or a pair's vector to its outputs, and to how wrong each is likely to be."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from osc_export.precision_marks import Float32
from osc_train.networks.cell import CellLaws
from osc_train.networks.scharber import Scharber
from osc_train.networks.tables import mlp

SPREAD_WIDTH = 32

Outputs = tuple[Tensor, Tensor, Tensor]
"""Values, their expected absolute errors before calibration, and the embedding."""


@dataclass(frozen=True)
class HeadConfig:
    """This is the shape of a head. The defaults are RingFormer's linear one."""

    width: int = 0
    depth: int = 0
    smooth: bool = True
    """SiLU, else ReLU."""
    scharber: bool = False
    dropout: float = 0.0
    """Before the output layer."""
    limits: Sequence[Sequence[float]] = ()
    """For each target the lowest and the highest value that it can have."""
    levels: Sequence[int] = ()
    """The targets that are HOMO, LUMO and gap, if the gap is to be their difference."""
    cell: bool = False
    """Derive a pair's figures from its materials' levels, by the laws in cell.py."""
    taught_spread: bool = False
    """The labels have a second set of columns: the error that a teacher expects of each target."""


class Head(Float32):
    """A head is some hidden layers and an output layer."""

    def __init__(self, config: HeadConfig, inputs: int, outputs: int) -> None:
        super().__init__()
        self.hidden = nn.Sequential()
        for _ in range(config.depth):
            self.hidden += nn.Sequential(
                nn.Linear(inputs, config.width), nn.SiLU() if config.smooth else nn.ReLU()
            )
            inputs = config.width
        if config.dropout:
            self.hidden.append(nn.Dropout(config.dropout))
        self.output = nn.Linear(inputs, outputs)
        nn.init.zeros_(self.output.weight)

    def adapt(self, labels: NDArray[np.float32]) -> None:
        """Take what is needed from the training labels, which are NaN where missing."""

    def loss(self, vectors: Tensor, labels: Tensor) -> Tensor:
        """Return the mean loss over the labels that are not NaN."""
        raise NotImplementedError


def _mean_where(losses: Tensor, known: Tensor) -> Tensor:
    return (losses * known).sum() / known.sum().clamp(min=1)


class Classifier(Head):
    """This head has one logit for each target: the difference of the cage paper's two."""

    def forward(self, vectors: Tensor) -> Outputs:
        """Return the probabilities, their variances and the embedding."""
        embedding = self.hidden(vectors)
        probabilities = self.output(embedding).sigmoid()
        return probabilities, probabilities * (1 - probabilities), embedding

    def loss(self, vectors: Tensor, labels: Tensor) -> Tensor:
        """Return the cross-entropy."""
        logits = self.output(self.hidden(vectors))
        losses = F.binary_cross_entropy_with_logits(logits, labels.nan_to_num(), reduction="none")
        return _mean_where(losses, ~labels.isnan())


def _gap_from_levels(targets: int, homo: int, lumo: int, gap: int) -> Tensor:
    matrix = torch.eye(targets)
    matrix[[homo, lumo, gap], gap] = torch.tensor([-1.0, 1.0, 0.0])
    return matrix


class Regressor(Head):
    """This head gives values, directly or through a physical model, and their expected errors."""

    def __init__(self, config: HeadConfig, inputs: int, targets: int) -> None:
        learnt = Scharber.inputs if config.scharber else CellLaws.inputs if config.cell else targets
        super().__init__(config, inputs, learnt)
        self.cell = CellLaws() if config.cell else None
        self.taught_spread = config.taught_spread
        self.physics = Scharber() if config.scharber else None
        self.spread = mlp(self.output.in_features + self.output.out_features, SPREAD_WIDTH, targets)
        self.mean: Tensor
        self.scale: Tensor
        self.register_buffer("mean", torch.zeros(targets))
        self.register_buffer("scale", torch.ones(targets))
        self.limits: Tensor | None
        limits = torch.tensor(config.limits, dtype=torch.float32).T if config.limits else None
        self.register_buffer("limits", limits, persistent=False)
        self.derivation: Tensor | None
        derivation = _gap_from_levels(targets, *config.levels) if config.levels else None
        self.register_buffer("derivation", derivation, persistent=False)

    def adapt(self, labels: NDArray[np.float32]) -> None:
        """Take each target's mean and standard deviation."""
        labels = labels[:, : len(self.mean)]
        labels = np.where(np.isnan(labels).all(axis=0), 0, labels)  # a fold may lack a rare target
        scale = np.nanstd(labels, axis=0, dtype=np.float64)
        self.mean.copy_(torch.from_numpy(np.nanmean(labels, axis=0, dtype=np.float64)))
        self.scale.copy_(torch.from_numpy(np.where(scale > 0, scale, 1.0)))
        if self.physics:
            self.physics.adapt(labels)

    def forward(self, vectors: Tensor) -> Outputs:
        """Return the values within their limits, their spreads and the embedding."""
        embedding, raw, values, log_spread = self._run(vectors)
        spread = log_spread.exp() * self.scale
        if self.limits is not None:  # not in the loss, where it would stop the gradient
            values = values.maximum(self.limits[0]).minimum(self.limits[1])
        return values, self.physics.widen(raw, spread) if self.physics else spread, embedding

    def loss(self, vectors: Tensor, labels: Tensor) -> Tensor:
        """Return RingFormer's equation 10, with each target in units of its standard deviation."""
        _, raw, values, log_spread = self._run(vectors)
        labels, expected_errors = labels[:, : len(self.mean)], labels[:, len(self.mean) :]
        known, labels = ~labels.isnan(), labels.nan_to_num()
        errors = misses = (values - labels).abs() / self.scale
        if self.taught_spread:
            wanted = (expected_errors.nan_to_num(1.0) / self.scale).log()
            return _mean_where(errors + 0.1 * (log_spread - wanted).abs(), known)
        # A Laplace likelihood, which reaches only the spread's own layers.
        surprise = log_spread + (misses.detach() + 0.003) * torch.exp(-log_spread)
        if self.physics:
            errors = self.physics.errors(raw, labels) / self.scale
            surprise = surprise * self.physics.is_clear_of_edge(raw)
        return _mean_where(errors + 0.02 * surprise, known)

    def _run(self, vectors: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        embedding = self.hidden(vectors)
        raw = self.output(embedding)
        if self.cell:
            values = self.cell(raw, vectors)
        else:
            values = self.physics(raw) if self.physics else raw * self.scale + self.mean
        if self.derivation is not None:
            values = values @ self.derivation
        seen = torch.cat((embedding, raw), dim=1)
        log_spread = self.spread(seen if self.taught_spread else seen.detach()) - 2
        return embedding, raw, values, log_spread.clamp(-7, 3)
