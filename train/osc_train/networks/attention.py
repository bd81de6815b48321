"""The ring level of a RingFormer layer: cross-attention over links and the virtual node."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from osc_export.fusing import fused
from osc_export.precision_marks import Float32
from osc_featurize.tensors.descriptors import LINK_FEATURES
from osc_screen.inference.signatures import SCORE_LIMIT
from osc_train.networks.tables import mlp, rows, table_sum


class RingGraph(NamedTuple):
    """The ring level's tensors, as osc_featurize.tensors.layout describes them."""

    link_types: Tensor
    link_type: Tensor
    link_source: Tensor
    link_target: Tensor
    ring_links: Tensor
    ring_molecule: Tensor
    molecule_rings: Tensor
    junctions: Tensor | None
    """For each link, the stem's view of the atoms where it starts."""


def _head_columns(states: Tensor, heads: int) -> Tensor:
    """Return the matrix, [width, heads], that marks each head's columns with ones.

    A product with it sums over each head's columns, and one with its transpose spreads a weight
    across them.
    """
    identity = torch.eye(heads, dtype=states.dtype, device=states.device)
    return identity.repeat_interleave(states.shape[1] // heads, dim=0)


def _weigh(values: Tensor, weights: Tensor) -> Tensor:
    return values * (weights @ _head_columns(values, weights.shape[1]).T)


def link_states(
    sent: Tensor, sources: Tensor, types: Tensor, kinds: Tensor, junctions: Tensor
) -> Tensor:
    """Return each link's hidden vector, from its source ring, its type and its junction."""
    return (rows(sent, sources) + rows(types, kinds) + junctions).relu()


def head_scores(queries: Tensor, targets: Tensor, keys: Tensor, *, heads: int) -> Tensor:
    """Return, for each edge and head, the scaled product of its key with its target's query."""
    scale = keys.shape[1] ** -0.5
    scores: Tensor = (rows(queries, targets) * keys) @ (_head_columns(keys, heads) * scale)
    return scores


def weighted_mean(values: Tensor, weights: Tensor, table: Tensor) -> Tensor:
    """Average the values that each column of a table lists, with a weight for each head."""
    # The floor is below any one weight. It gives zeros to a node without edges.
    totals = table_sum(weights, table).clamp(min=1e-18)
    return _weigh(table_sum(_weigh(values, weights), table), totals.reciprocal())


class Attend(Float32):
    """Takes the mean of the edges that end at each node, by the softmax of their scores.

    This is equation 3. `extra_scores` and `extra_values` give every node one more edge.
    """

    def forward(
        self,
        scores: Tensor,
        values: Tensor,
        table: Tensor,
        extra_scores: Tensor | None = None,
        extra_values: Tensor | None = None,
    ) -> Tensor:
        """Return a vector for each column of `table`, which lists the edges."""
        weights = scores.clamp(-SCORE_LIMIT, SCORE_LIMIT).exp()
        mean = weighted_mean(values, weights, table)
        if extra_scores is None or extra_values is None:
            return mean
        extra = extra_scores.clamp(-SCORE_LIMIT, SCORE_LIMIT).exp()
        return mean + _weigh(extra_values - mean, extra / (extra + table_sum(weights, table)))


@fused
def lean_ring_layer(
    rings: Tensor,
    sent: Tensor,
    types: Tensor,
    junctions: Tensor,
    sources: Tensor,
    kinds: Tensor,
    targets: Tensor,
    table: Tensor,
    *weights: Tensor,
    heads: int,
    attend: Attend,
) -> Tensor:
    """Return the rings' next states in a lean layer that has no virtual node.

    `table` lists the links whose target each ring is. The `weights` are the query's matrix, and
    the matrix and bias of each of the two feed-forward layers, with a row for each input.
    """
    query, inner, inner_bias, outer, outer_bias = weights
    links = link_states(sent, sources, types, kinds, junctions)
    attended = attend(head_scores(rings @ query, targets, links, heads=heads), links, table)
    hidden = torch.addmm(inner_bias, torch.cat((rings, attended), dim=1), inner).relu()
    return rings + torch.addmm(outer_bias, hidden, outer)


class CrossAttention(nn.Module):
    """Updates the rings by equations 2 to 5.

    `lean` drops each linear map that directly follows another, and the normalisation: an edge's
    hidden vector is its own key and value, so that no matrix product is left on the edges.
    """

    def __init__(self, width: int, heads: int, virtual_node: bool, lean: bool) -> None:
        super().__init__()
        self.heads, self.lean = heads, lean
        self.sender = nn.Linear(width, width, bias=False)  # with `link`, the first layer of MLP_Z
        self.link = nn.Linear(LINK_FEATURES, width)
        self.virtual_link = nn.Parameter(torch.randn(width) / 4) if virtual_node else None
        self.query = nn.Linear(width, width, bias=False)
        self.attend = Attend()
        if lean:
            self.feed_forward = mlp(2 * width, width, width)
            return
        self.edge_output = nn.Linear(width, width)
        self.key, self.value, self.skip, self.output = (
            nn.Linear(width, width, bias=False) for _ in range(4)
        )
        self.feed_forward = mlp(width, 2 * width, width)
        self.norm_attended, self.norm_fed = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(
        self, rings: Tensor, virtual: Tensor | None, graph: RingGraph
    ) -> tuple[Tensor, Tensor | None]:
        """Return the next states of the rings and of the virtual nodes."""
        sent, junctions = self.sender(rings), graph.junctions
        if junctions is None:
            junctions = sent.new_zeros(graph.link_source.shape[0], sent.shape[1])
        types = self.link(graph.link_types)
        if self.lean and virtual is None:
            inner, outer = (part for part in self.feed_forward if isinstance(part, nn.Linear))
            return lean_ring_layer(
                *(rings, sent, types, junctions),
                *(graph.link_source, graph.link_type, graph.link_target, graph.ring_links),
                *(self.query.weight.T, inner.weight.T, inner.bias, outer.weight.T, outer.bias),
                heads=self.heads,
                attend=self.attend,
            ), None

        queries = self.query(rings)
        links = link_states(sent, graph.link_source, types, graph.link_type, junctions)
        keys, values = self._keys_and_values(links)
        scores = head_scores(queries, graph.link_target, keys, heads=self.heads)
        if virtual is None:
            return self._update(rings, self.attend(scores, values, graph.ring_links)), None

        hub = (self.sender(virtual) + self.virtual_link).relu()
        hub_key, hub_value = self._keys_and_values(hub)
        hub_scores = head_scores(hub_key, graph.ring_molecule, queries, heads=self.heads)
        hub_values = rows(hub_value, graph.ring_molecule)
        attended = self.attend(scores, values, graph.ring_links, hub_scores, hub_values)

        keys, values = self._keys_and_values((sent + self.virtual_link).relu())
        scores = head_scores(self.query(virtual), graph.ring_molecule, keys, heads=self.heads)
        gathered = self.attend(scores, values, graph.molecule_rings)
        return self._update(rings, attended), self._update(virtual, gathered)

    def _keys_and_values(self, edges: Tensor) -> tuple[Tensor, Tensor]:
        if self.lean:
            return edges, edges
        edges = self.edge_output(edges)
        return self.key(edges), self.value(edges)

    def _update(self, states: Tensor, attended: Tensor) -> Tensor:
        if self.lean:
            return torch.add(states, self.feed_forward(torch.cat((states, attended), dim=1)))
        states = self.norm_attended(states + self.skip(states) + self.output(attended))
        result: Tensor = self.norm_fed(states + self.feed_forward(states))
        return result
