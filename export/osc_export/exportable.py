"""What the exporter needs of a model. The names in capitals are osc_screen.model.folder's."""

from collections.abc import Mapping
from typing import Protocol

from torch import Tensor


class Exportable(Protocol):
    """This is a torch module. Only a model of pairs or conditions needs the last two methods."""

    def forward(self, tensors: Mapping[str, Tensor]) -> tuple[Tensor, ...]:
        """Turn the featurizer's tensors into OUTPUTS. PAIR_INPUTS give each pair's two rows."""

    def encode_roles(self, tensors: Mapping[str, Tensor]) -> tuple[Tensor, ...]:
        """Turn the featurizer's tensors into one of ROLES for each input."""

    def join_roles(self, first: Tensor, second: Tensor) -> tuple[Tensor, ...]:
        """Turn the roles' vectors, and CONDITIONS if the model has any, into OUTPUTS."""
