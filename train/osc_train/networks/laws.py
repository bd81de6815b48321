"""The laws that tie a corrected model's outputs together."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

SMALLEST_FACTOR = 0.01
UNLABELLED = 1e4
"""An output without labels gives way to a law this many times more readily than one with them."""


@dataclass(frozen=True)
class Laws:
    """Outputs are corrected one by one, so these laws have to be imposed again afterwards."""

    limits: Sequence[Sequence[float]] = ()
    """For each output, the lowest and the highest value that it can have."""
    differences: Sequence[Sequence[int]] = ()
    """Triples of outputs of which the third is the second minus the first, like HOMO, LUMO, gap."""
    cell: Sequence[int] = ()
    """The outputs that are PCE, Voc, Jsc and FF, if PCE is their product."""

    def impose(self, values: Tensor, scales: Tensor, is_learnt: Tensor) -> Tensor:
        """Return the nearest values that keep the laws, in units of each output's scale."""
        readiness = scales * scales * (1 + UNLABELLED * (1 - is_learnt))
        for law in self.differences:
            signs = _signs(values, law, (1, -1, 1))
            shares = signs * readiness
            values = values - (values @ signs[:, None]) * shares / (shares * signs).sum()
        if self.cell:
            signs = _signs(values, self.cell, (1, -1, -1, -1))
            positive = values.clamp(min=SMALLEST_FACTOR)
            mismatch = positive.log() @ signs[:, None]
            shares = signs * readiness / (positive * positive + scales * scales)
            factors = torch.exp(-mismatch * shares / (shares * signs).sum(dim=1, keepdim=True))
            values = torch.where(signs != 0, positive * factors, values)
        if self.limits:
            low, high = (values.new_tensor(bounds) for bounds in zip(*self.limits, strict=True))
            values = values.maximum(low).minimum(high)
        return values


def _signs(values: Tensor, outputs: Sequence[int], signs: Sequence[int]) -> Tensor:
    by_output = dict(zip(outputs, signs, strict=True))
    return values.new_tensor([by_output.get(at, 0) for at in range(values.shape[1])])
