"""One optimizer step."""

import torch
from torch import nn

from osc_featurize.tensors.layout import Tensors
from osc_train.families.schedule import Optimizer
from osc_train.fit.checkpoints import State, under, with_prefix
from osc_train.fit.muon import Muon
from osc_train.networks.model import Network
from osc_train.networks.running import on_device

NARROWEST_MATRIX = 16
"""Muon trains the linear layers of at least this size each way, and Adam everything else."""


class Stepper:
    """A stepper updates a network's weights from one batch at a time."""

    def __init__(self, network: Network, optimizer: Optimizer, weight_decay: float) -> None:
        self._network = network
        matrices = [
            module.weight
            for module in network.modules()
            if optimizer == "muon" and isinstance(module, nn.Linear)
            if min(module.weight.shape) >= NARROWEST_MATRIX
        ]
        others = [p for p in network.parameters() if all(p is not m for m in matrices)]
        self._muon = Muon(matrices, weight_decay)
        self._adam = torch.optim.Adam(others, fused=True)

    def __call__(self, batch: Tensors, rate: float) -> None:
        """Take one step on a batch that holds `labels`."""
        tensors = on_device(batch, self._network)
        self._network.zero_grad()
        torch.autograd.backward(self._network.loss(tensors, tensors["labels"]))
        nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
        self._muon.step(rate)
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()

    def state(self) -> State:
        """Return the weights, and what the optimizers and dropout have accumulated."""
        state = with_prefix("weights", self._network.state_dict())
        state |= {f"muon.{at}": momentum for at, (_, momentum) in enumerate(self._muon.groups)}
        for at, moments in self._adam.state_dict()["state"].items():
            state |= with_prefix(f"adam.{at}", moments)
        return state | {"random": torch.get_rng_state()}

    def restore(self, state: State) -> None:
        """Go on from what `state` returned."""
        self._network.load_state_dict(under("weights", state))
        for at, (_, momentum) in enumerate(self._muon.groups):
            momentum.copy_(state[f"muon.{at}"])
        groups = self._adam.state_dict()["param_groups"]
        moments = {at: found for at in groups[0]["params"] if (found := under(f"adam.{at}", state))}
        self._adam.load_state_dict({"state": moments, "param_groups": groups})
        torch.set_rng_state(state["random"])
