"""Runs a model along the straight path from the zero baseline to its input.

The features of atoms and rings are scaled. The skeleton stays: the bonds, the links between rings,
and the tensors that describe conjugation.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from osc_featurize import Batch, featurize
from osc_featurize.tensors import layout
from osc_screen.model.folder import PAIR_INPUTS
from osc_train.families import FAMILIES
from osc_train.networks import cage
from osc_train.networks.model import Model
from osc_train.networks.pooling import ConjugationPooling
from osc_train.networks.running import on_device
from osc_train.networks.tables import rows, table_max

RING_FEATURES = "ring_types"
LEAST_NORM = 1e-4
"""Where a cage atom's first unit wakes up, its normalised state jumps to length 1. With this the
jump is a ramp that float32 can follow."""
TIE = 2e-5
"""Ring states that differ by less than this are equal but for rounding."""

Doubles = NDArray[np.float64]
Record = tuple[str, ...]
"""A row's SMILES, one for each role."""


def unshared(batch: Batch, roles: int) -> layout.Tensors:
    """Give every atom and ring a row of features of its own, so that each has a gradient.

    In the batch, a pair's two molecules follow one another.
    """
    tensors = dict(batch.tensors)
    atoms = np.arange(len(tensors["atom_environment"]), dtype=np.int32)
    types = batch.widen(0, np.arange(len(tensors["atom_types"])))[tensors["atom_environment"]]
    tensors |= {"atom_types": tensors["atom_types"][types], "atom_environment": atoms}
    for radius in range(1, layout.RADIUS + 1):
        tensors[f"centres_{radius}"] = atoms
        tensors[f"neighbours_{radius}"] = tensors["atom_neighbours"]
        tensors[f"bond_kinds_{radius}"] = tensors["atom_bond_kinds"]
    for name in batch.tensors:
        if layout.LAYOUT[name].rows == layout.LAYOUT[RING_FEATURES].rows:
            tensors[name] = tensors[name][tensors["ring_type"]]
    tensors["ring_type"] = np.arange(len(tensors["ring_type"]), dtype=np.int32)
    if roles == 2:
        tensors.update(zip(PAIR_INPUTS, np.arange(len(batch)).reshape(-1, 2).T.copy(), strict=True))
    return tensors


def _with_exact_ties(_pooling: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """Make the rings' states that tie for a molecule's largest equal, but keep their gradients.

    Equivalent rings then share a maximum's gradient. Otherwise rounding errors, which depend on
    the SMILES' spelling, would give all of it to one of them.
    """
    atoms, rings, tensors = arguments
    states = rings.detach()
    largest = rows(table_max(states, tensors["molecule_rings"]), tensors["ring_molecule"])
    tied = torch.where((largest - states).abs() < TIE, largest, states)
    return atoms, tied + (rings - states), tensors


class Path:
    """This gives one output of a model, and its slope, anywhere on the path.

    It prepares the model for that, so the model should serve nothing else.
    """

    def __init__(self, model: Model, output: int) -> None:
        self.model, self._output = model.requires_grad_(False), output
        for module in model.modules():
            if isinstance(module, cage.CageEncoder):
                module.least_norm = LEAST_NORM
            if isinstance(module, ConjugationPooling):
                module.register_forward_pre_hook(_with_exact_ties)
        self.atom_features = FAMILIES[model.architecture.family].atom_features

    def __call__(self, records: Sequence[Record], places: Doubles) -> tuple[Doubles, list[Doubles]]:
        """Return the output for each record at its place, from 0 to 1, and the slope there.

        A slope is split among the record's atoms, and then its rings.
        """
        roles = len(records[0])
        batch = featurize([s for record in records for s in record], self.model.encoder.family)
        tensors = on_device(unshared(batch, roles), self.model)
        atoms = batch.facts["atoms"].reshape(-1, roles).sum(axis=1)
        rings = batch.ring_counts.reshape(-1, roles).sum(axis=1)
        factors = []
        for names, counts in (
            (self.atom_features, atoms),
            ((RING_FEATURES,), rings),
        ):
            # A batch without rings still has one row of them.
            features = tensors[names[0]]
            factor: Tensor = features.new_zeros(len(features), 1)
            factor[: counts.sum(), 0] = torch.from_numpy(places.repeat(counts))
            factors.append(factor.requires_grad_())
            with torch.enable_grad():
                tensors |= {name: tensors[name] * factor for name in names}
        with torch.enable_grad():
            outputs, _, _ = self.model(tensors)
            values = outputs[:, self._output]
            gradients = torch.autograd.grad(values.sum(), factors, materialize_grads=True)
        by_atom, by_ring = (
            np.split(gradient[:, 0].cpu().numpy().astype(np.float64), counts.cumsum())
            for gradient, counts in zip(gradients, (atoms, rings), strict=True)
        )
        slopes = [np.concatenate(both) for both in zip(by_atom[:-1], by_ring[:-1], strict=True)]
        return values.detach().cpu().numpy().astype(np.float64), slopes
