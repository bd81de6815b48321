"""Describes a row's conditions by features in which smooth effects are linear."""

import math
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple, Self

import torch
from torch import Tensor

from osc_export.precision_marks import Float32

BUMPS = ((3, 0.7, 1.0), (7, 0.22, 0.35))
"""Broad and narrow bell curves over a column's range: their number, width and height."""
LOGARITHMIC = 30
"""A column of positive numbers is taken by its logarithm if it spans more than this factor."""
NOWHERE = -1e18


class Source(IntEnum):
    """A feature is a bell curve over one of these, which every condition has."""

    NUMBER = 0
    LOGARITHM = 1
    CATEGORY = 2
    EMPTY = 3


class _Bump(NamedTuple):
    condition: int
    source: Source
    centre: float
    width: float = 0.1
    height: float = 1.0


def _bumps(condition: int, numbers: Tensor, categories: Tensor) -> Iterator[_Bump]:
    distinct = torch.unique(numbers[~numbers.isnan()])
    if len(distinct):
        low, high, source = float(distinct[0]), float(distinct[-1]), Source.NUMBER
        if low > 0 and high > LOGARITHMIC * low:
            low, high, source = math.log(low), math.log(high), Source.LOGARITHM
        span = (high - low) or abs(low) or 1.0
        for count, width, height in BUMPS if len(distinct) > 3 else BUMPS[:1]:
            for centre in torch.linspace(low, high, count).tolist():
                yield _Bump(condition, source, centre, width * span, height)
    for category in torch.unique(categories[categories >= 0]).tolist():
        yield _Bump(condition, Source.CATEGORY, category)
    yield _Bump(condition, Source.EMPTY, 1)


class ConditionBasis(Float32):
    """This turns the head's `conditions` input into features that are 0 for an average device.

    An empty cell counts as the average of the filled ones, but for one feature that says that it
    is empty.
    """

    def __init__(self, conditions: int, features: int) -> None:
        super().__init__()
        self.conditions = conditions
        self.condition: Tensor
        self.source: Tensor
        self.shapes: Tensor
        self.means: Tensor
        self.register_buffer("condition", torch.zeros(features, dtype=torch.int64))
        self.register_buffer("source", torch.zeros(features, dtype=torch.int64))
        self.register_buffer("shapes", torch.ones(3, features))  # centre, width and height
        self.register_buffer("means", torch.zeros(features))

    @classmethod
    def of(cls, conditions: Tensor) -> Self:
        """Make the basis of some devices' conditions, [devices, 2 * conditions]."""
        columns = enumerate(torch.split(conditions, 2, dim=1))
        bumps = [bump for at, column in columns for bump in _bumps(at, *column.T)]
        basis = cls(conditions.shape[1] // 2, len(bumps))
        basis.condition = torch.tensor([bump.condition for bump in bumps])
        basis.source = torch.tensor([bump.source.value for bump in bumps])
        basis.shapes = torch.tensor([[b.centre, b.width, b.height] for b in bumps]).T.contiguous()
        uncentred, empty = basis(conditions)
        basis.means = uncentred.sum(dim=0) / basis._applies(empty).sum(dim=0).clamp(min=1)
        return basis

    def forward(self, conditions: Tensor) -> tuple[Tensor, Tensor]:
        """Return the features, and for each condition 1 where its cell is empty."""
        pairs = conditions[:, : 2 * self.conditions]
        numbers, categories = pairs[:, 0::2], pairs[:, 1::2]
        is_missing = numbers.isnan()
        empty = (is_missing & (categories < 0)).float()
        logarithms = torch.where(is_missing, NOWHERE, numbers.clamp(min=1e-30).log())
        numbers = torch.where(is_missing, NOWHERE, numbers)
        sources = torch.cat((numbers, logarithms, categories, empty), dim=1)
        places = sources.index_select(1, self.source * self.conditions + self.condition)
        offsets = ((places - self.shapes[0]) / self.shapes[1]).clamp(-5, 5)
        bumps = self.shapes[2] * torch.exp(-offsets * offsets)
        return (bumps - self.means) * self._applies(empty), empty

    def _applies(self, empty: Tensor) -> Tensor:
        needs_a_value = (self.source != Source.EMPTY.value).float()
        return 1 - empty.index_select(1, self.condition) * needs_a_value
