"""The fast networks that learn the teachers' answers, and how each is trained."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from osc_train.data.examples import Examples
from osc_train.fit.checkpoints import Checkpoint
from osc_train.fit.fitting import Schedule, fit
from osc_train.networks import cell
from osc_train.networks.head import HeadConfig
from osc_train.networks.model import Architecture, Model
from osc_train.networks.ringformer import RingFormerConfig

LEVELS_TARGETS = ("homo", "lumo", "gap", "optical_gap")
TARGETS: dict[str, Sequence[str]] = {
    "levels": LEVELS_TARGETS,
    "acceptor": ("pce", *LEVELS_TARGETS),
    "donor": ("pce", *LEVELS_TARGETS),
    "blend": cell.TARGETS,
}

ENCODER = RingFormerConfig(
    width=32,
    layers=4,
    atom_level=False,
    inter_level=False,
    virtual_node=False,
    stem_layers=2,
    lean=True,
    conjugation=True,
)
"""The `fast` RingFormer, pooled over the pi system."""

HEAD = HeadConfig(96, depth=2)
WATCHED = 2000
"""So many of its own examples tell which of a student's weights to keep."""

HIGHEST_PCE = 25.0
LIMITS = {"pce": (0, HIGHEST_PCE), "homo": (-9, -2), "lumo": (-6, 1), "optical_gap": (0.3, 7)}


def architecture_of(name: str) -> Architecture:
    """Return the network of one of the models in TARGETS."""
    targets, head = TARGETS[name], replace(HEAD, taught_spread=True)
    if name == "blend":
        return Architecture(
            ENCODER, replace(head, width=64, cell=True), len(targets), pair_width=64
        )
    levels = [targets.index(level) for level in LEVELS_TARGETS[:3]]
    limits = [LIMITS.get(target, (0, 12)) for target in targets]
    return Architecture(ENCODER, replace(head, levels=levels, limits=limits), len(targets))


def train_student(
    architecture: Architecture,
    examples: Examples,
    schedule: Schedule,
    checkpoint: Checkpoint,
    start: Model | None = None,
) -> Model:
    """Train a network, which takes from `start` all the layers that fit."""
    torch.manual_seed(0)
    model = Model(architecture)
    [network] = model.networks
    network.head.adapt(np.asarray(examples.labels))
    if start and start.architecture == architecture:
        model.load_state_dict(start.state_dict())
    elif start:
        network.encoder.load_state_dict(start.encoder.state_dict())
        if not architecture.pair_width:
            network.head.hidden.load_state_dict(start.networks[0].head.hidden.state_dict())
    watched = examples.sample(WATCHED)
    watched = replace(watched, labels=watched.labels[:, : architecture.targets])
    fit(network, examples, watched, schedule, 0, checkpoint)
    return model.eval()
