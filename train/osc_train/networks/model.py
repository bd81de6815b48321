"""A whole model: an encoder, for pairs a way to join two molecules, and a head."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Protocol, Self

import msgspec
import torch
from torch import Tensor, nn

from osc_export.precision_marks import Float32
from osc_train.networks.cell import CellRoles
from osc_train.networks.correction import Corrections
from osc_train.networks.head import Classifier, HeadConfig, Outputs, Regressor
from osc_train.networks.tables import rows

Tensors = Mapping[str, Tensor]
"""The featurizer's. For pairs also `first` and `second`: each pair's two molecules' rows."""


class EncoderConfig(Protocol):
    """This is what a model needs of an encoder's configuration, which is a frozen dataclass."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    family: ClassVar[str]

    @property
    def width(self) -> int:
        """This is the width of the encoder's layers."""

    def build(self) -> Any:
        """Return a new encoder: a module with `output_width`, `merge_atoms` and `family`.

        That `family` is the featurizer's. From its tensors, the module makes one vector
        for each molecule.
        """


@dataclass(frozen=True)
class Architecture:
    """An architecture is the shape of a model, from which PyTorch can build it again."""

    encoder: EncoderConfig
    head: HeadConfig
    targets: int = 1
    classifies: bool = False
    pair_width: int = 0
    """Of a pair's vector; 0 for a model of single molecules."""
    members: int = 1
    standardize: bool = False
    """Centre and scale the encoder's vectors, as one that was trained on other molecules needs."""
    corrections: Corrections | None = None
    """The stages that follow the networks in a `CorrectedModel`."""
    retrained: Sequence[Architecture] = ()
    """The further networks of those stages that have one, in order."""

    @property
    def family(self) -> str:
        """This is the name of the encoder's `Family`."""
        return self.encoder.family

    def with_encoder(self, changes: Mapping[str, Any]) -> Self:
        """Return the architecture with some fields of the encoder's configuration changed."""
        return replace(self, encoder=replace(self.encoder, **changes))

    def to_json(self) -> dict[str, Any]:
        """Return the fields that a manifest records."""
        return asdict(self) | {"family": self.family}

    @classmethod
    def from_json(
        cls, fields: Mapping[str, Any], read_config: Callable[..., EncoderConfig]
    ) -> Self:
        """Read what `to_json` wrote, with the family's own reader for the encoder's part."""
        given = {name: value for name, value in fields.items() if name != "family"}
        given["encoder"] = read_config(**given["encoder"])
        given["head"] = HeadConfig(**given["head"])
        given["corrections"] = msgspec.convert(given.get("corrections"), Corrections | None)
        given["retrained"] = [cls.from_json(own, read_config) for own in given.get("retrained", ())]
        return cls(**given)


class Standardization(Float32):
    """This centres and scales an encoder's vectors."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.mean: Tensor
        self.scale: Tensor
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.dropout = nn.Dropout(dropout)

    def adapt(self, vectors: Tensor) -> None:
        """Take the vectors' means and spreads. A column that hardly varies is magnified less."""
        spread = vectors.std(dim=0, correction=0)
        self.mean.copy_(vectors.mean(dim=0))
        self.scale.copy_(spread + 0.2 * spread.mean() + 1e-3)

    def forward(self, vectors: Tensor) -> Tensor:
        """Return the standardized vectors."""
        scaled: Tensor = self.dropout((vectors - self.mean) / self.scale)
        return scaled


class Roles(Float32):
    """This is a linear map of a pair's two vectors, written as the sum of a map of each."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Linear(inputs, width, bias=False) for _ in range(2))

    def forward(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """Return each molecule's term as the first of a pair, and as the second."""
        return self.first(vectors), self.second(vectors)


class Network(nn.Module):
    """A network is one member of a model."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        config, width = architecture.encoder, architecture.pair_width
        self.encoder = config.build()
        self.standardization = (
            Standardization(self.encoder.output_width, architecture.head.dropout)
            if architecture.standardize
            else nn.Identity()
        )
        self.mixed_precision = False
        """Run the encoder in bfloat16 while training."""
        roles = CellRoles if architecture.head.cell else Roles
        self.roles = roles(self.encoder.output_width, width) if width else None
        kind = Classifier if architecture.classifies else Regressor
        self.head = kind(
            architecture.head, width or self.encoder.output_width, architecture.targets
        )

    def encode(self, tensors: Tensors) -> Tensor:
        """Return a vector for each molecule."""
        context: AbstractContextManager[Any] = nullcontext()
        if self.mixed_precision and self.training:
            context = torch.autocast(self.head.output.weight.device.type, torch.bfloat16)
        with context:
            pooled = self.encoder(tensors)
        vectors: Tensor = self.standardization(pooled)
        return vectors

    def vectors(self, tensors: Tensors) -> Tensor:
        """Return what the head takes: a vector for each molecule, or for each pair."""
        vectors = self.encode(tensors)
        if self.roles is None:
            return vectors
        first, second = self.roles(vectors)
        return rows(first, tensors["first"]) + rows(second, tensors["second"])

    def forward(self, tensors: Tensors) -> Outputs:
        """Predict for a batch of molecules or pairs."""
        outputs: Outputs = self.head(self.vectors(tensors))
        return outputs

    def loss(self, tensors: Tensors, labels: Tensor) -> Tensor:
        """Return the loss for a batch, whose labels are NaN where they are missing."""
        loss = self.head.loss(self.vectors(tensors), labels)
        blanked = getattr(self.encoder, "blanked_in_training", ())
        if blanked and isinstance(self.head, Classifier):
            # The cage paper's augmentation: copies without features, once with each label.
            blank = {name: t * 0 if name in blanked else t for name, t in tensors.items()}
            loss = loss + self.head.loss(self.vectors(blank), labels * 0 + 0.5)
        return loss


class Vote(Float32):
    """This joins the members' outputs. Probabilities are averaged as logits, and then tempered."""

    def __init__(self, classifies: bool) -> None:
        super().__init__()
        self.classifies = classifies
        self.sharpness: Tensor
        self.register_buffer("sharpness", torch.ones(()))

    def forward(self, outputs: list[Outputs]) -> Outputs:
        """Average the outputs. The members' disagreement adds to the spread."""
        if len(outputs) == 1 and not self.classifies:
            return outputs[0]
        values, spreads, embeddings = zip(*outputs, strict=True)
        spread, embedding = _mean(spreads), torch.cat(embeddings, dim=1)
        if self.classifies:
            odds = _mean([torch.log((p + 1e-7) / (1 - p + 1e-7)) for p in values])
            return (odds * self.sharpness).sigmoid(), spread, embedding
        mean = _mean(values)
        return mean, spread + _mean([(value - mean).abs() for value in values]), embedding


def _mean(tensors: Any) -> Tensor:
    total: Tensor = sum(tensors[1:], tensors[0])
    return total / len(tensors)


class Model(nn.Module):
    """A model is one network or an ensemble, in the form that osc_export takes."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.networks = [Network(architecture) for _ in range(architecture.members)]
        self.members = nn.ModuleList(self.networks)
        self.vote = Vote(architecture.classifies)

    @property
    def encoder(self) -> Any:
        """This is the first member's encoder. All are of one shape."""
        return self.networks[0].encoder

    @property
    def means(self) -> Tensor:
        """This is the mean of each output's labels. A class has 0."""
        head = self.networks[0].head
        return head.mean if isinstance(head, Regressor) else torch.zeros(self.architecture.targets)

    @property
    def scales(self) -> Tensor:
        """This is the usual spread of each output's labels. A class has 1."""
        head = self.networks[0].head
        return head.scale if isinstance(head, Regressor) else torch.ones(self.architecture.targets)

    def forward(self, tensors: Tensors) -> Outputs:
        """Predict for a batch of molecules or pairs."""
        outputs: Outputs = self.vote([network(tensors) for network in self.networks])
        return outputs

    def encode(self, tensors: Tensors) -> list[Tensor]:
        """Return each member's vectors for the molecules."""
        return [network.encode(tensors) for network in self.networks]

    def encode_roles(self, tensors: Tensors) -> tuple[Tensor, ...]:
        """Return each molecule's vector as the first of a pair, and as the second."""
        return self.role_vectors(self.encode(tensors))

    def role_vectors(self, encoded: list[Tensor]) -> tuple[Tensor, ...]:
        """Return the same as `encode_roles`, from what `encode` gave."""
        both = [n.roles(own) for n, own in zip(self.networks, encoded, strict=True) if n.roles]
        return tuple(torch.cat(parts, dim=1) for parts in zip(*both, strict=True))

    def join_roles(self, first: Tensor, second: Tensor) -> Outputs:
        """Predict, row by row, from the two molecules' vectors in their roles."""
        parts = torch.split(first + second, self.architecture.pair_width, dim=1)
        outputs: Outputs = self.vote([n.head(p) for n, p in zip(self.networks, parts, strict=True)])
        return outputs
