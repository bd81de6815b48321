"""Aggregation over padded tables: a gather and a sum.

Scatter operations are avoided: exported to ONNX they are slow, or give wrong sums on two threads.
"""

import torch
from torch import Tensor, nn

from osc_export.fusing import fused


def with_blank(states: Tensor) -> Tensor:
    """Put a row of zeros first, which is what a table's empty slots point to."""
    return torch.cat((states.new_zeros(1, states.shape[1]), states))


def rows(states: Tensor, vector: Tensor) -> Tensor:
    """Return the states that a vector lists."""
    return states.index_select(0, vector)


def sum_slots(entries: Tensor, count: int) -> Tensor:
    """Sum [slots * count, width] to [count, width], by a product with ones, which is fastest."""
    by_slot = entries.reshape(-1, count * entries.shape[1])
    return (by_slot.new_ones(1, by_slot.shape[0]) @ by_slot).reshape(count, entries.shape[1])


@fused
def table_sum(states: Tensor, table: Tensor) -> Tensor:
    """Return the sum of the states that each column of a table lists."""
    return sum_slots(rows(with_blank(states), table.flatten()), table.shape[1])


@fused
def table_max(states: Tensor, table: Tensor) -> Tensor:
    """Return the largest of the states that each column of a table lists, and at least zero."""
    entries = rows(with_blank(states.relu()), table.flatten())
    return entries.reshape(-1, table.shape[1], states.shape[1]).amax(dim=0)


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    """Return two linear layers with a ReLU between them."""
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))
