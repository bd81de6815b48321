"""From the states of a molecule's atoms and rings to one vector."""

from collections.abc import Mapping

import torch
from torch import Tensor

from osc_export.precision_marks import Float32
from osc_train.networks.tables import table_max, table_sum

USUAL_ATOMS, USUAL_RINGS = 32, 8
"""Sums are divided by these, which keeps them near one and changes nothing that can be learnt."""


class SumPooling(Float32):
    """Sums over atoms and over rings, as in the RingFormer paper's equations 8 and 9."""

    def __init__(self, with_means: bool) -> None:
        super().__init__()
        self.with_means = with_means

    def forward(
        self, atoms: list[Tensor], rings: list[Tensor], tensors: Mapping[str, Tensor]
    ) -> Tensor:
        """Pool the states of each of the given layers."""
        groups = [table_sum(states, tensors["group_atoms"]) for states in atoms]
        sums = [table_sum(states, tensors["molecule_groups"]) / USUAL_ATOMS for states in groups]
        sums += [table_sum(states, tensors["molecule_rings"]) / USUAL_RINGS for states in rings]
        pooled = torch.cat(sums, dim=1)
        if not self.with_means:
            return pooled
        count = (tensors["molecule_rings"] > 0).to(pooled.dtype).sum(dim=0).clamp(min=1)
        return torch.cat((pooled, pooled * (USUAL_RINGS / count).unsqueeze(1)), dim=1)


class ConjugationPooling(Float32):
    """Pools the rings and the main pi system's other atoms, and leaves side chains out.

    Energy levels do not grow with a molecule, so it takes means and maxima. They also let a long
    oligomer's vector approach that of its polymer.
    """

    def forward(self, atoms: Tensor, rings: Tensor, tensors: Mapping[str, Tensor]) -> Tensor:
        """Return four vectors of the states' width, and the featurizer's view of the molecule."""
        features = tensors["molecule_conjugation"]
        to_mean, to_sum = features[:, :1], features[:, 1:2]
        acyclic = table_sum(
            table_sum(atoms, tensors["pi_group_atoms"]), tensors["molecule_pi_groups"]
        )
        parts = (
            acyclic * (to_mean / 4),
            acyclic * (to_sum / 4),
            table_sum(rings, tensors["molecule_rings"]) * (to_mean / 2),
            table_max(rings, tensors["molecule_rings"]),
            features[:, 2:],
        )
        return torch.cat(parts, dim=1)
