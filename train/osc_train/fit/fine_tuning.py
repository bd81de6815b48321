"""Fine-tuning: a new network takes what it can from a trained model."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from sklearn.linear_model import RidgeCV
from torch import Tensor

from osc_screen.errors import ScreenError
from osc_screen.model.folder import ModelFolder
from osc_screen.reading.quantities import quantity_of
from osc_train.data.examples import Examples, Floats
from osc_train.data.label_units import mismatch
from osc_train.families import FAMILIES
from osc_train.families.loading import load_model
from osc_train.networks.head import HeadConfig, Regressor
from osc_train.networks.model import Architecture, Model, Network, Standardization
from osc_train.networks.running import run_batches

ENCODER = Path(__file__).parent.parent / "encoder"
NEW_HEAD = HeadConfig(128, depth=1, dropout=0.1)
MOST_SEEN = 4000
"""Of the training examples, in setting a network up."""


def _meaning(name: str) -> str:
    return quantity_of(name) or name.lower()


@dataclass(frozen=True)
class Start:
    """A start is a trained model that a new one begins from."""

    folder: ModelFolder
    model: Model = field(repr=False)
    shared: dict[int, int]
    """For each new target that the model has too, by name, its number there."""
    keeps_outputs: bool
    """Does the model predict some of the targets already, from the same number of molecules?"""

    @classmethod
    def open(cls, name: str | os.PathLike[str], targets: Sequence[str], roles: int) -> Self:
        """Open a bundled model or a folder, to learn these targets from so many molecules."""
        folder = ModelFolder.open(name)
        known = [_meaning(output.name) for output in folder.manifest.outputs]
        shared: dict[int, int] = {}
        for at, meaning in enumerate(map(_meaning, targets)):
            if meaning in known and known.index(meaning) not in shared.values():
                shared[at] = known.index(meaning)
        keeps_outputs = bool(shared) and roles == len(folder.manifest.inputs)
        return cls(folder, load_model(folder), shared, keeps_outputs)

    def encoder_only(self) -> Self:
        """Return the same start, with none of its outputs taken for a target."""
        return replace(self, shared={}, keeps_outputs=False)

    @property
    def keeps_head(self) -> bool:
        """Can a new network take over the head's weights? Only plain layers can be reused."""
        old = self.model.architecture
        return self.keeps_outputs and not old.head.cell and not old.corrections

    def architecture(self, is_pair: bool) -> Architecture:
        """Return the shape of a network that can take this model's weights."""
        old = self.model.architecture
        if self.keeps_head:
            plain = HeadConfig(old.head.width, old.head.depth, old.head.smooth)
            return replace(old, head=replace(plain, dropout=old.head.dropout))
        pair_width = NEW_HEAD.width if is_pair else 0
        new = Architecture(old.encoder, NEW_HEAD, pair_width=pair_width, standardize=True)
        return new.with_encoder(FAMILIES[old.family].for_new_head)

    def units(self, targets: Sequence[str]) -> dict[str, str]:
        """Return the unit of each target that the model has too."""
        outputs = self.folder.manifest.outputs
        return {targets[at]: outputs[source].unit for at, source in self.shared.items()}

    def check_labels(self, targets: Sequence[str], labels: Floats, classifies: bool) -> None:
        """Refuse labels in another unit or sign, since an output keeps its meaning."""
        for at, source in self.shared.items():
            name, output = targets[at], self.folder.manifest.outputs[source]
            if classifies != (output.kind == "class"):
                fault = f"a {output.kind} in {self.folder.name}, but not here; mend the column"
            elif not classifies:
                usual = float(self.model.means[source]), float(self.model.scales[source])
                fault = mismatch(labels[:, at], *usual, self.folder.name, output.unit)
            else:
                continue
            if fault:
                raise ScreenError(
                    f"{name} is {fault}, or learn it as a new output: --targets {name}=my_{name}"
                )

    @torch.no_grad()
    def prepare(self, network: Network, member: int, train: Examples) -> None:
        """Give a new network this model's weights, and fit what is new in it to the examples."""
        source = self.model.networks[member % len(self.model.networks)]
        train = train.sample(MOST_SEEN)
        network.encoder.load_state_dict(source.encoder.state_dict())
        if not self.keeps_head:
            assert isinstance(network.standardization, Standardization)
            network.standardization.adapt(torch.cat(run_batches(network, network.encoder, train)))
            return
        for part in ("standardization", "roles", "head.hidden"):
            if part != "roles" or source.roles:
                network.get_submodule(part).load_state_dict(source.get_submodule(part).state_dict())
        head, old = network.head, source.head
        kept = {} if self.model.architecture.head.scharber else self.shared
        for at, row in kept.items():
            head.output.weight[at] = old.output.weight[row]
            head.output.bias[at] = old.output.bias[row]
            if isinstance(head, Regressor) and isinstance(old, Regressor):
                head.output.weight[at] *= old.scale[row] / head.scale[at]
                shift = old.output.bias[row] * old.scale[row] + old.mean[row] - head.mean[at]
                head.output.bias[at] = shift / head.scale[at]
        if isinstance(head, Regressor):
            embeddings = torch.cat(run_batches(network, lambda t: network(t)[2], train))
            for at in set(range(train.labels.shape[1])) - kept.keys():
                _fit_row(head, at, embeddings, train.labels[:, at])


def _fit_row(head: Regressor, at: int, embeddings: Tensor, labels: Floats) -> None:
    """A new output starts as a ridge regression, so that its first errors do not wreck the rest."""
    known = ~np.isnan(labels)
    if known.sum() > 2:
        scaled = (labels[known] - float(head.mean[at])) / float(head.scale[at])
        ridge = RidgeCV(np.geomspace(0.01, 1e4, 13)).fit(embeddings.numpy()[known], scaled)
        head.output.weight[at] = torch.from_numpy(ridge.coef_)
        head.output.bias[at] = float(ridge.intercept_)
