"""The encoder of the cage paper (Yuan et al., 2022), which serves both precursors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from osc_export.precision_marks import Float32
from osc_featurize.cage.atoms import BOND_ORDERS, CAGE_FEATURES
from osc_featurize.cage.backbone import BACKBONE_FEATURES
from osc_train.networks.tables import rows, sum_slots, table_sum, with_blank

FEATURES = ("cage_features", "backbone_features")
"""What attribution scales from zero, and the baseline sets to zero. The bonds stay."""


@dataclass(frozen=True)
class CageConfig:
    """This is the shape of a cage encoder. The defaults are the paper's network."""

    family: ClassVar[str] = "cage"
    width: int = 128
    layers: int = 2
    paths: bool = False
    """Also describe the paths between the reacting groups, and take logarithms of all the sums."""
    dropout: float = 0.0

    def build(self) -> CageEncoder:
        """Return a new encoder of this shape."""
        return CageEncoder(self)


class Pooling(Float32):
    """This sums the atoms of each molecule."""

    def __init__(self, compress: bool) -> None:
        super().__init__()
        self.compress = compress

    def forward(self, atoms: Tensor, tensors: Mapping[str, Tensor]) -> Tensor:
        """Return a row for each molecule."""
        sums = table_sum(table_sum(atoms, tensors["group_atoms"]), tensors["molecule_groups"])
        # Linkers have from 3 to over 100 atoms, and the small ones differ in the details.
        return torch.log(1 + sums) if self.compress else sums


class CageEncoder(nn.Module):
    """This passes messages along the bonds, weighted by their order, and sums the atoms."""

    family = "cage"
    merge_atoms = False
    blanked_in_training = FEATURES

    def __init__(self, config: CageConfig) -> None:
        super().__init__()
        self.config = config
        self.input = nn.Linear(CAGE_FEATURES + config.paths * BACKBONE_FEATURES, config.width)
        self.messages = nn.ModuleList(
            nn.Linear(config.width, config.width) for _ in range(config.layers)
        )
        self.bond_orders: Tensor
        self.register_buffer("bond_orders", torch.tensor(BOND_ORDERS)[:, None], persistent=False)
        self.pooling = Pooling(config.paths)
        self.least_norm = 1e-6
        self.dropout = nn.Dropout(config.dropout)
        self.output_width = config.width + config.paths * BACKBONE_FEATURES

    def forward(self, tensors: Mapping[str, Tensor]) -> Tensor:
        """Return a vector for each molecule."""
        features = [tensors[name] for name in FEATURES[: 1 + self.config.paths]]
        neighbours = tensors["atom_neighbours"]
        orders = rows(self.bond_orders, tensors["atom_bond_kinds"].flatten())
        states = self.input(torch.cat(features, dim=1))
        for message in self.messages:
            states = message(states).relu()
            received = orders * rows(with_blank(states), neighbours.flatten())
            states = F.normalize(
                states + sum_slots(received, neighbours.shape[1]), eps=self.least_norm
            )
        pooled = self.pooling(torch.cat([states, *features[1:]], dim=1), tensors)
        learnt, counted = pooled[:, : self.config.width], pooled[:, self.config.width :]
        return torch.cat((self.dropout(learnt), counted), dim=1) if self.config.paths else pooled
