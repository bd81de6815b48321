"""The record of all that differs between one kind of network and another."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from osc_train.families.schedule import Schedule
from osc_train.networks.model import Architecture, EncoderConfig

__all__ = ["LARGE_TABLE", "Family", "Preset", "Schedule"]

LARGE_TABLE = 10_000


class Preset(NamedTuple):
    """A preset is a network of some size, with the schedule that suits it."""

    architecture: Architecture
    schedule: Schedule


@dataclass(frozen=True)
class Family:
    """A family is a kind of encoder, with what training, saving and attribution need to know."""

    name: str
    """What `--architecture` and a manifest call it. Its configuration has the same `family`."""
    read_config: Callable[..., EncoderConfig]
    """This makes the configuration from its fields, as a manifest of any format records them."""
    presets: Mapping[str, Callable[[int], Preset]]
    """Each takes the number of training examples. The first is the default."""
    atom_features: tuple[str, ...]
    """The featurizer's tensors that attribution scales from zero."""
    for_new_head: Mapping[str, Any]
    """What changes in a trained encoder's configuration when it is given a new head."""
    is_for_cages: bool = False
    """It takes only pairs, whose domain is set by their reacting groups."""
