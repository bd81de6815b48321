"""The padded network against the paper's equations, written out over plain lists of edges."""

from dataclasses import replace

import pytest
import torch
from torch_geometric.nn import GINEConv, ResGatedGraphConv, SAGEConv

from osc_export.probes import AWKWARD, oligomers
from osc_featurize import CURRENT_FAMILY, Featurizer, Texts, featurize
from osc_featurize.tensors import layout
from osc_train.fit.presets import fast_ringformer
from osc_train.networks.convolution import Convolution
from osc_train.networks.pooling import USUAL_ATOMS, USUAL_RINGS
from osc_train.networks.ringformer import RingFormer, RingFormerConfig

WIDTH, HEADS = 16, 4
PAPER = RingFormerConfig(WIDTH, layers=2, heads=HEADS)
SMILES = [*AWKWARD[:-1], *oligomers(6)]


def as_torch(tensors):
    return {name: torch.from_numpy(tensor) for name, tensor in tensors.items()}


def edges(table):
    """(target, source, slot) for each filled slot."""
    return [(row, int(table[slot, row]) - 1, slot) for slot, row in table.nonzero().tolist()]


def gine(convolution, own, messages):
    total = own + sum((source + convolution.edges[kind - 1]).relu() for source, kind in messages)
    return convolution.conv.nn(total)


def cross_attention(level, own, incoming):
    """Equations 2 to 5 for one node. `incoming` are its neighbours' states and encoded edges."""
    attended = torch.zeros(WIDTH)
    if incoming:
        z = torch.stack([level.edge_output((level.sender(h) + e).relu()) for h, e in incoming])
        q, k, v = (
            x.reshape(-1, HEADS, WIDTH // HEADS)
            for x in (level.query(own), level.key(z), level.value(z))
        )
        alpha = ((q * k).sum(-1) / WIDTH**0.5).softmax(0)
        attended = (alpha[..., None] * v).sum(0).flatten()
    h = level.norm_attended(level.skip(own) + level.output(attended) + own)
    return level.norm_fed(h + level.feed_forward(h))


def fuse(fusion, before, *results):
    return fusion.norm(before + fusion.fuse(torch.cat(results)))


def by_the_equations(network, smiles):
    t = as_torch(featurize(smiles).tensors)
    types = t["atom_types"][t["centres_1"][t["centres_2"][t["atom_environment"]]]]
    atoms = list(network.stem.embed(types))
    x = t["ring_types"][t["ring_type"]][: len(edges(t["molecule_rings"]))]
    rings = list(
        torch.cat((network.ring_composition(x[:, :-8]), network.ring_position(x[:, -8:])), 1)
    )
    virtual, depths = network.virtual[0], [(atoms, rings)]
    for layer in network.layers:
        level, new_atoms, new_rings = layer.ring_level, [], []
        for i, own in enumerate(atoms):
            bonded = [
                (atoms[j], t["atom_bond_kinds"][slot, i])
                for row, j, slot in edges(t["atom_neighbours"])
                if row == i
            ]
            above = [(rings[j], 1) for row, j, _ in edges(t["atom_rings"]) if row == i]
            results = gine(layer.atom_level, own, bonded), gine(layer.inter_level, own, above)
            new_atoms.append(fuse(layer.atom_fusion, own, *results))
        for i, own in enumerate(rings):
            linked = [
                (rings[t["link_source"][link]], level.link(t["link_types"][t["link_type"][link]]))
                for row, link, _ in edges(t["ring_links"])
                if row == i
            ]
            linked += [(virtual, level.virtual_link)] if network.config.virtual_node else []
            members = [(atoms[j], 2) for row, j, _ in edges(t["ring_atoms"]) if row == i]
            results = cross_attention(level, own, linked), gine(layer.inter_level, own, members)
            new_rings.append(fuse(layer.ring_fusion, own, *results))
        if network.config.virtual_node:
            virtual = cross_attention(level, virtual, [(h, level.virtual_link) for h in rings])
        atoms, rings = new_atoms, new_rings
        depths.append((atoms, rings))
    zero = torch.zeros(WIDTH)
    return torch.cat(
        [sum(a, zero) / USUAL_ATOMS for a, _ in depths]
        + [sum(r, zero) / USUAL_RINGS for _, r in depths]
    )


@pytest.mark.parametrize("virtual_node", [True, False])
@torch.no_grad()
def test_the_network_is_the_papers(virtual_node):
    torch.manual_seed(0)
    network = RingFormer(replace(PAPER, virtual_node=virtual_node))
    expected = torch.stack([by_the_equations(network, smiles) for smiles in SMILES])
    torch.testing.assert_close(
        network(as_torch(featurize(SMILES).tensors)), expected, atol=2e-5, rtol=1e-4
    )


@pytest.mark.parametrize("backbone", ["gine", "gatedgcn", "graphsage"])
@torch.no_grad()
def test_a_convolution_over_tables_is_the_one_over_edge_lists(backbone):
    ours = Convolution(backbone, WIDTH, 5)
    theirs = {
        "gine": lambda: GINEConv(ours.conv.nn),
        "gatedgcn": lambda: ResGatedGraphConv(WIDTH, WIDTH, edge_dim=WIDTH),
        "graphsage": lambda: SAGEConv(WIDTH, WIDTH),
    }[backbone]()
    theirs.load_state_dict(ours.conv.state_dict())
    t = as_torch(featurize(SMILES).tensors)
    table, kinds = t["atom_neighbours"], t["atom_bond_kinds"]
    targets, sources, slots = torch.tensor(edges(table)).T
    states = torch.randn(table.shape[1], WIDTH)
    attributes = [] if backbone == "graphsage" else [ours.edges[kinds[slots, targets] - 1]]
    expected = theirs(states, torch.stack((sources, targets)), *attributes)
    torch.testing.assert_close(ours(states, states, table, kinds), expected, atol=1e-5, rtol=1e-4)


@torch.no_grad()
def test_the_stem_is_message_passing_over_every_atom():
    stem = RingFormer(replace(PAPER, stem_layers=layout.RADIUS)).stem
    t = as_torch(featurize(SMILES).tensors)
    states = stem.embed(t["atom_types"][t["centres_1"][t["centres_2"][t["atom_environment"]]]])
    for layer in stem.layers:
        states = states + layer(states, states, t["atom_neighbours"], t["atom_bond_kinds"])
    torch.testing.assert_close(stem(t), states, atol=1e-5, rtol=1e-4)


VARIANTS = [
    PAPER,
    replace(PAPER, ring_level=False, inter_level=False),
    replace(PAPER, atom_level=False, inter_level=False),
    replace(PAPER, inter_level=False, backbone="graphsage"),
    replace(PAPER, ring_level=False, backbone="gatedgcn", stem_layers=1),
    fast_ringformer().encoder,
]


@pytest.mark.parametrize("config", VARIANTS)
@torch.no_grad()
def test_padding_merging_and_threads_change_nothing(config):
    network = RingFormer(config)
    tensors = featurize(SMILES, CURRENT_FAMILY).tensors
    expected = network(as_torch(tensors))
    others = [
        layout.pad(tensors, {axis: size + 3 for axis, size in layout.sizes_of(tensors).items()}),
        featurize(SMILES, CURRENT_FAMILY, threads=7).tensors,
        Featurizer(merge=network.merge_atoms).batch(Texts.of(SMILES)).tensors,
    ]
    for other in others:
        torch.testing.assert_close(
            network(as_torch(other))[: len(SMILES)], expected, atol=1e-4, rtol=1e-4
        )


@torch.no_grad()
def test_a_level_that_is_off_is_not_seen():
    def differ(config, a, b):
        vectors = RingFormer(config)(as_torch(featurize([a, b]).tensors))
        return not torch.allclose(vectors[0], vectors[1], atol=1e-5)

    atoms_only, rings_only = VARIANTS[1:3]
    assert differ(atoms_only, "Cc1ccccc1", "Fc1ccccc1")
    assert not differ(rings_only, "Cc1ccccc1", "Fc1ccccc1")
    # Decalin and bicyclopentyl are the classic pair that plain message passing confuses.
    assert differ(rings_only, "C1CCC2CCCCC2C1", "C1CCCC1C1CCCC1")
