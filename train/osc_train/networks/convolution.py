"""PyTorch Geometric's convolutions, run over padded neighbour tables."""

import warnings
from typing import Any, Literal

import torch
from torch import Tensor, nn

from osc_export.fusing import fused
from osc_train.networks.tables import mlp, rows, sum_slots, with_blank

with warnings.catch_warnings():
    # On import, torch-geometric scripts two pooling classes that these networks do not use.
    warnings.filterwarnings("ignore", "`torch.jit.script` is")
    from torch_geometric.nn import GINEConv, ResGatedGraphConv, SAGEConv
    from torch_geometric.nn.aggr import Aggregation

Backbone = Literal["gine", "gatedgcn", "graphsage"]

SILENCING = -1e4
"""As an edge's attribute, this makes GINE's message relu(h + e) zero. It fits in float16."""


class SlotSum(Aggregation):  # type: ignore[misc]
    """Sums messages that come slot by slot, and are zero in empty slots."""

    def forward(self, x: Tensor, dim_size: int, **_: Any) -> Tensor:
        """Combine each node's messages."""
        return sum_slots(x, dim_size)


class MaskedSlots(Aggregation):  # type: ignore[misc]
    """Sums or averages messages that come slot by slot. Empty slots' go to a blank row 0."""

    def __init__(self, mean: bool) -> None:
        super().__init__()
        self.mean = mean

    def forward(self, x: Tensor, index: Tensor, dim_size: int, **_: Any) -> Tensor:
        """Combine each node's messages."""
        filled = (index > 0).unsqueeze(1).to(x.dtype)
        total = sum_slots(x * filled, dim_size - 1)
        if self.mean:
            total = total / sum_slots(filled, dim_size - 1).clamp(min=1)
        return with_blank(total)


def _attributes(edges: Tensor, kinds: Tensor, empty: float) -> Tensor:
    blank = edges.new_full((1, edges.shape[1]), empty)
    return rows(torch.cat((blank, edges)), kinds.flatten())


@fused
def gine_messages(
    sources: Tensor, edges: Tensor, table: Tensor, kinds: Tensor, *, conv: GINEConv
) -> Tensor:
    """Sum relu(source + edge) over each column of the table, which takes none of conv's weights."""
    edge_index = table.flatten().expand(2, -1)  # the messages do not depend on the receiver
    total: Tensor = conv.propagate(
        edge_index,
        x=(with_blank(sources), None),
        edge_attr=_attributes(edges, kinds, SILENCING),
        size=(None, table.shape[1]),
    )
    return total


class Convolution(nn.Module):
    """Passes one round of messages from `sources` to `targets` (equations 1 and 6)."""

    def __init__(self, backbone: Backbone, width: int, edge_kinds: int) -> None:
        super().__init__()
        self.backbone = backbone
        if backbone == "graphsage":  # which reads no edge attributes
            self.conv = SAGEConv(width, width, aggr=MaskedSlots(mean=True))
            return
        self.edges = nn.Parameter(torch.randn(edge_kinds, width) / 2)
        if backbone == "gine":
            self.conv = GINEConv(mlp(width, width, width), aggr=SlotSum())
        else:
            self.conv = ResGatedGraphConv(width, width, edge_dim=width, aggr=MaskedSlots(False))

    def forward(self, sources: Tensor, targets: Tensor, table: Tensor, kinds: Tensor) -> Tensor:
        """Return the targets' results. `table` and `kinds` are [slots, targets], 0 where empty."""
        result: Tensor
        if self.backbone == "gine":
            messages = gine_messages(sources, self.edges, table, kinds, conv=self.conv)
            result = self.conv.nn(messages + targets)
            return result
        senders, sources = table.flatten(), with_blank(sources)
        numbers = torch.arange(1, table.shape[1] + 1, dtype=table.dtype, device=table.device)
        edge_index = torch.stack((senders, (numbers * (table > 0)).flatten()))
        attributes = () if self.backbone == "graphsage" else (_attributes(self.edges, kinds, 0.0),)
        result = self.conv((sources, with_blank(targets)), edge_index, *attributes)
        return result[1:]
