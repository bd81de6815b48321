"""RingFormer (Ding et al., AAAI 2025): from a batch's tensors to one vector a molecule."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn

from osc_featurize import CURRENT_FAMILY
from osc_featurize.tensors.conjugation import (
    MOLECULE_CONJUGATION_FEATURES,
    RING_CONJUGATION_FEATURES,
)
from osc_featurize.tensors.descriptors import ATOM_FEATURES, RING_COMPOSITION_FEATURES, RING_DEGREES
from osc_featurize.tensors.layout import RADIUS
from osc_train.networks.attention import CrossAttention, RingGraph
from osc_train.networks.convolution import Backbone, Convolution
from osc_train.networks.pooling import ConjugationPooling, SumPooling
from osc_train.networks.tables import mlp, rows, table_sum

BOND_KINDS = 5


@dataclass(frozen=True)
class RingFormerConfig:
    """This is the shape of a RingFormer. The defaults are the paper's network."""

    family: ClassVar[str] = "ringformer"
    width: int = 512
    layers: int = 8
    heads: int = 4
    atom_level: bool = True
    ring_level: bool = True
    inter_level: bool = True
    virtual_node: bool = True
    backbone: Backbone = "gine"
    stem_layers: int = 0
    """Atom-level rounds before the first layer, computed once for each distinct environment."""
    lean: bool = False
    """No normalisation, a lean attention, and only the last layer is pooled."""
    with_means: bool = False
    """Also pool each sum over the number of rings, since a repeat unit's size is arbitrary."""
    features: str = CURRENT_FAMILY
    """The featurizer's family. A folder that does not name one has the first, "ringformer"."""
    conjugation: bool = False
    """See and pool the pi system. The sums over all atoms then come only `with_means`."""

    def build(self) -> RingFormer:
        """Return a new encoder of this shape."""
        return RingFormer(self)

    def __post_init__(self) -> None:
        if not (self.atom_level or self.ring_level):
            raise ValueError("RingFormer needs its atom level or its ring level")
        if not 0 <= self.stem_layers <= RADIUS:
            raise ValueError(f"the stem has 0 to {RADIUS} layers")
        if self.width % self.heads:
            raise ValueError("the width must be a multiple of the number of heads")

    @property
    def updates_atoms(self) -> bool:
        """Do the layers change the atoms' states?"""
        return self.atom_level or self.inter_level

    @property
    def has_rings(self) -> bool:
        """Do rings have states of their own?"""
        return self.ring_level or self.inter_level


class Stem(nn.Module):
    """The stem gives the atoms their first states. Without layers it is the paper's W_a x."""

    def __init__(self, config: RingFormerConfig) -> None:
        super().__init__()
        self.embed = nn.Linear(ATOM_FEATURES, config.width, bias=False)
        nn.init.normal_(self.embed.weight, std=0.3)
        self.layers = nn.ModuleList(
            Convolution(config.backbone, config.width, BOND_KINDS)
            for _ in range(config.stem_layers)
        )

    def forward(self, tensors: Mapping[str, Tensor]) -> Tensor:
        """Return a state for each atom."""
        states: Tensor = self.embed(tensors["atom_types"])
        for radius, layer in enumerate(self.layers, start=1):
            centres = rows(states, tensors[f"centres_{radius}"])
            neighbours, kinds = tensors[f"neighbours_{radius}"], tensors[f"bond_kinds_{radius}"]
            states = centres + layer(states, centres, neighbours, kinds)
        environment = tensors["atom_environment"]
        for radius in range(RADIUS, len(self.layers), -1):
            environment = rows(tensors[f"centres_{radius}"], environment)
        return rows(states, environment)


class Fusion(nn.Module):
    """This fuses the levels' results (equation 7). With one level there is nothing to fuse."""

    def __init__(self, width: int, levels: int, lean: bool) -> None:
        super().__init__()
        self.fuse = mlp(2 * width, width, width) if levels == 2 else nn.Identity()
        self.norm = nn.Identity() if lean else nn.LayerNorm(width)

    def forward(self, before: Tensor, results: list[Tensor]) -> Tensor:
        """Return the new states."""
        fused: Tensor = self.norm(before + self.fuse(torch.cat(results, dim=1)))
        return fused


class Layer(nn.Module):
    """A layer passes messages once at each level that the configuration has."""

    def __init__(self, config: RingFormerConfig) -> None:
        super().__init__()
        self.config = c = config
        if c.atom_level:
            self.atom_level = Convolution(c.backbone, c.width, BOND_KINDS)
        if c.ring_level:
            self.ring_level = CrossAttention(c.width, c.heads, c.virtual_node, c.lean)
        if c.updates_atoms:
            self.atom_fusion = Fusion(c.width, c.atom_level + c.inter_level, c.lean)
        if c.inter_level:
            self.inter_level = Convolution(c.backbone, c.width, 2)  # an edge kind for each way
            self.ring_fusion = Fusion(c.width, c.ring_level + 1, c.lean)

    def forward(
        self,
        atoms: Tensor,
        rings: Tensor,
        virtual: Tensor | None,
        tensors: Mapping[str, Tensor],
        graph: RingGraph,
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        """Return the new states of the atoms and of the rings."""
        to_atoms, to_rings = [], []
        if self.config.atom_level:
            neighbours, kinds = tensors["atom_neighbours"], tensors["atom_bond_kinds"]
            to_atoms.append(self.atom_level(atoms, atoms, neighbours, kinds))
        if self.config.ring_level:
            attended, virtual = self.ring_level(rings, virtual, graph)
            to_rings.append(attended)
        if self.config.inter_level:
            down, up = tensors["atom_rings"], tensors["ring_atoms"]
            to_atoms.append(self.inter_level(rings, atoms, down, down.clamp(max=1)))
            to_rings.append(self.inter_level(atoms, rings, up, 2 * up.clamp(max=1)))
            rings = self.ring_fusion(rings, to_rings)
        elif to_rings:
            rings = to_rings[0]
        return self.atom_fusion(atoms, to_atoms) if to_atoms else atoms, rings, virtual


class RingFormer(nn.Module):
    """This is the encoder: a stem, layers at up to three levels, and pooling."""

    def __init__(self, config: RingFormerConfig) -> None:
        super().__init__()
        self.config = c = config
        self.family = c.features
        self.merge_atoms = not c.updates_atoms
        self.stem = Stem(c)
        position_width = c.width // 8
        self.ring_composition = nn.Linear(
            RING_COMPOSITION_FEATURES, c.width - position_width, bias=False
        )
        self.ring_position = nn.Linear(RING_DEGREES, position_width, bias=False)
        self.virtual = nn.Parameter(torch.randn(1, c.width) / 2)
        if c.stem_layers and c.has_rings:
            self.from_members = nn.Linear(c.width, c.width, bias=False)
            self.from_junction = nn.Linear(c.width, c.width, bias=False)
        self.layers = nn.ModuleList(Layer(c) for _ in range(c.layers))
        self.pooling = SumPooling(c.with_means) if c.with_means or not c.conjugation else None
        depths = 1 if c.lean else c.layers + 1
        self.pooled_atoms = depths if c.updates_atoms else min(c.stem_layers, 1)
        self.pooled_rings = depths * c.has_rings
        self.output_width = (self.pooled_atoms + self.pooled_rings) * c.width * (1 + c.with_means)
        if not self.pooling:
            self.output_width = 0
        if c.conjugation:
            self.ring_conjugation = nn.Linear(RING_CONJUGATION_FEATURES, c.width, bias=False)
            self.conjugation_pooling = ConjugationPooling()
            self.output_width += 4 * c.width + MOLECULE_CONJUGATION_FEATURES - 2

    def forward(self, tensors: Mapping[str, Tensor]) -> Tensor:
        """Return a vector for each molecule."""
        atoms = self.stem(tensors)
        composition, degree = torch.split(tensors["ring_types"], RING_COMPOSITION_FEATURES, dim=1)
        types = torch.cat((self.ring_composition(composition), self.ring_position(degree)), dim=1)
        if self.config.conjugation:
            types = types + self.ring_conjugation(tensors["ring_conjugation"])
        rings = rows(types, tensors["ring_type"])
        junctions = None
        if self.config.stem_layers and self.config.has_rings:
            rings = rings + self.from_members(table_sum(atoms, tensors["ring_atoms"]))
            junctions = table_sum(self.from_junction(atoms), tensors["link_atoms"])
        graph = RingGraph._make([*(tensors[name] for name in RingGraph._fields[:-1]), junctions])
        virtual = None
        if self.config.virtual_node:
            virtual = self.virtual.expand(tensors["molecule_rings"].shape[1], -1)

        atom_states, ring_states = [atoms], [rings]
        for layer in self.layers:
            atoms, rings, virtual = layer(atoms, rings, virtual, tensors, graph)
            atom_states.append(atoms)
            ring_states.append(rings)
        pooled = []
        if self.config.conjugation:
            pooled.append(self.conjugation_pooling(atoms, rings, tensors))
        if self.pooling:
            atom_states = atom_states[len(atom_states) - self.pooled_atoms :]
            ring_states = ring_states[len(ring_states) - self.pooled_rings :]
            pooled.append(self.pooling(atom_states, ring_states, tensors))
        return torch.cat(pooled, dim=1)
