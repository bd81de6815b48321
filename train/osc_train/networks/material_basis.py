"""Describes a molecule by how close it is to each of the materials that a table holds."""

from typing import Self

import torch
from torch import Tensor

from osc_export.precision_marks import Float32

SMOOTHING = 1e-4
"""This is added to a squared distance, so that the kernel has a slope everywhere."""
REACH = 0.7
"""The kernel falls to 1/e over this many median distances between the materials."""


def _kernel(points: Tensor, centres: Tensor) -> Tensor:
    # In float32 the three terms would cancel to noise just where it matters, at a known material.
    points, centres = points.double(), centres.double()
    lengths = (points * points).sum(dim=1, keepdim=True) + (centres * centres).sum(dim=1)
    squares = (lengths - 2 * points @ centres.T).float()
    return torch.exp(SMOOTHING**0.5 - torch.sqrt(squares + SMOOTHING))


def _spread_out(points: Tensor, most: int) -> Tensor:
    """Choose up to `most` distinct points, each as far as possible from those before it."""
    distances, chosen = torch.full((len(points),), torch.inf), list[int]()
    while len(chosen) < most and distances.max() > 1e-3:
        chosen.append(int(distances.argmax()))
        distances = distances.minimum((points - points[chosen[-1]]).norm(dim=1))
    return points[chosen]


class MaterialBasis(Float32):
    """This turns an encoder's vectors into features whose dot product is a kernel (Nyström).

    A known material's features have length 1, and those of a very different molecule length 0.
    """

    def __init__(self, width: int, centres: int) -> None:
        super().__init__()
        self.scale: Tensor
        self.centres: Tensor
        self.whitening: Tensor
        self.usual_novelty: Tensor
        self.register_buffer("scale", torch.ones(width))
        self.register_buffer("centres", torch.zeros(centres, width))
        self.register_buffer("whitening", torch.zeros(centres, centres))
        # How new a typical one of the materials would be, had it been left out.
        self.register_buffer("usual_novelty", torch.ones(()))

    @classmethod
    def of(cls, vectors: Tensor, most: int) -> Self:
        """Make the basis of some materials' vectors, with at most `most` features."""
        spread = vectors.std(dim=0, correction=0)
        if spread.mean() < 1e-4 * vectors.abs().mean():  # there is only one material
            spread = vectors[0].abs()
        scale = spread + 0.5 * spread.mean() + 1e-6
        centres = _spread_out(vectors / scale, most)
        distance = torch.pdist(centres).median() if len(centres) > 1 else centres.norm() / 4 + 1e-6
        basis = cls(vectors.shape[1], len(centres))
        basis.scale, basis.centres = scale * REACH * distance, centres / (REACH * distance)
        values, axes = torch.linalg.eigh(_kernel(basis.centres, basis.centres).double())
        whitening = axes / values.clamp(min=1e-4).sqrt() @ axes.T
        basis.whitening = whitening.float()
        basis.usual_novelty = (1 / whitening.square().sum(dim=0)).median().clamp(0.05, 0.9).float()
        return basis

    def forward(self, vectors: Tensor) -> Tensor:
        """Return the features, [molecules, centres]."""
        return _kernel(vectors / self.scale, self.centres) @ self.whitening
