"""RingFormer (Ding et al., 2025), at the paper's size and at one that screens fast."""

from typing import Any

from osc_featurize.tensors.layout import RADIUS
from osc_train.families.record import LARGE_TABLE, Family, Preset
from osc_train.families.schedule import Schedule, muon_schedule
from osc_train.networks.head import HeadConfig
from osc_train.networks.model import Architecture
from osc_train.networks.ringformer import RingFormerConfig


def fast_ringformer(
    width: int = 32, layers: int = 4, head_width: int = 128, virtual_node: bool = False
) -> Architecture:
    """Return a network whose layers work on the few rings, and whose stem alone sees atoms."""
    encoder = RingFormerConfig(
        width,
        layers,
        atom_level=False,
        inter_level=False,
        virtual_node=virtual_node,
        stem_layers=RADIUS,
        lean=True,
    )
    return Architecture(encoder, HeadConfig(head_width, depth=1))


def _fast(examples: int) -> Preset:
    return Preset(fast_ringformer(), muon_schedule(examples))


def _paper(examples: int) -> Preset:
    architecture = Architecture(RingFormerConfig(), HeadConfig())
    if examples >= LARGE_TABLE:
        return Preset(architecture, Schedule(30, 1024, 5e-4, "adam"))
    return Preset(architecture, Schedule(100, 32, 1e-4, "adam"))


def _read_config(features: str = "ringformer", **fields: Any) -> RingFormerConfig:
    """Folders of formats 1 and 2 name no featurizer, and need the first one."""
    return RingFormerConfig(features=features, **fields)


RINGFORMER = Family(
    "ringformer",
    _read_config,
    {"fast": _fast, "paper": _paper},
    atom_features=("atom_types",),
    for_new_head={"with_means": True},
)
