"""Runs a network on examples, batch by batch."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import torch

from osc_featurize import Featurizer, Texts
from osc_featurize.tensors import layout
from osc_screen.model.folder import CONDITIONS
from osc_train.data.examples import Examples, Floats, Rows
from osc_train.networks.model import Model, Network, Tensors

AT_ONCE = 512


def on_device(batch: layout.Tensors, network: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Return a batch's arrays as tensors on the network's device."""
    device = next(network.parameters()).device
    return {name: torch.from_numpy(array).to(device) for name, array in batch.items()}


def featurized(
    network: Network | Model, examples: Examples, batches: Iterable[Rows]
) -> Iterator[layout.Tensors]:
    """Yield batches of tensors, with `labels`, `conditions`, and a pair's `first` and `second`."""
    featurizer = Featurizer(network.encoder.family, network.encoder.merge_atoms)
    for rows in batches:
        smiles = examples.smiles[rows].ravel().tolist()
        more: layout.Tensors = {"labels": examples.labels[rows]}
        if examples.conditions is not None:
            more[CONDITIONS] = examples.conditions[rows]
        if examples.smiles.shape[1] == 2:
            numbers: dict[str, int] = {}
            pairs = np.array([numbers.setdefault(text, len(numbers)) for text in smiles], np.int32)
            smiles = list(numbers)
            more |= {"first": pairs[0::2].copy(), "second": pairs[1::2].copy()}
        yield featurizer.batch(Texts.from_items(smiles)).tensors | more


@torch.no_grad()
def run_batches[Result](
    network: Network | Model, function: Callable[[Tensors], Result], examples: Examples
) -> list[Result]:
    """Run the network, or the part of it that `function` is, on at least one batch."""
    was_training = network.training
    batches = np.split(np.arange(len(examples)), range(AT_ONCE, len(examples), AT_ONCE))
    network.eval()
    parts = [function(on_device(b, network)) for b in featurized(network, examples, batches)]
    network.train(was_training)
    return parts


def predict(network: Network | Model, examples: Examples) -> tuple[Floats, Floats]:
    """Return values and uncalibrated spreads, each [examples, targets]."""
    parts = run_batches(network, lambda tensors: network(tensors)[:2], examples)
    values, spreads = (torch.cat(column).cpu().numpy() for column in zip(*parts, strict=True))
    return values[: len(examples)], spreads[: len(examples)]
