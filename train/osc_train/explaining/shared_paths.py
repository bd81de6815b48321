"""Integrated gradients for cages, with each precursor's path computed once for all of its pairs.

A pair's output is the head's function of two vectors, and each vector depends on one precursor
alone. By the chain rule, an atom's attribution is therefore a sum over the steps of the path: how
far the atom moves its precursor's vector in that step, times the head's gradient there. Only the
gradient differs from pair to pair, and it is cheap.

Within a step the atoms' features are raised one class of equivalent atoms after another, and in
every other step in the opposite order. The moves then add up exactly to the change of the vector,
even where the network jumps, and they take no more than forward passes.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from osc_featurize import featurize
from osc_featurize.tensors import layout
from osc_featurize.tensors.batch import gather
from osc_screen.parallel import ordered_map
from osc_train.explaining.integral import Attributions
from osc_train.explaining.path import Record
from osc_train.networks.cage import FEATURES
from osc_train.networks.model import Model
from osc_train.networks.running import on_device

STEPS = 40
CLASSES_A_PAIR = 8
"""With more classes of atoms for each of a precursor's pairs, its own path costs too much."""
RESOLUTION = 1e-3 / np.pi
"""Closer features differ only by rounding. No simple fraction lies midway between its multiples."""
PATHS_HELD = 64
"""Each takes about half a megabyte with the bundled model."""
ATOMS_AT_ONCE, PAIRS_AT_ONCE = 2500, 32
"""On a CPU, this much stays in the cache."""

Classes = NDArray[np.intp]


class _PrecursorPath(NamedTuple):
    classes: Classes
    """[atoms]: each atom's class of equivalent atoms."""
    vectors: Tensor
    """[steps + 1, width]: the precursor's vector along the path."""
    moves: Tensor
    """[classes, steps * width]: how far one atom of each class moves it in each step."""


def equivalent_atoms(tensors: layout.Tensors) -> Classes:
    """Number the classes of atoms that the network cannot tell apart, whatever the spelling."""
    description = (np.hstack([tensors[name] for name in FEATURES]) / RESOLUTION).round()
    count, kinds = 0, tensors["atom_bond_kinds"]
    while True:
        distinct, classes = np.unique(description, axis=0, return_inverse=True)
        if len(distinct) == count:
            return classes
        bonded = gather(classes + 1, tensors["atom_neighbours"]) * (kinds.max() + 1) + kinds
        description, count = np.column_stack((classes, np.sort(bonded, axis=0).T)), len(distinct)


class SharedPaths:
    """This explains one output of a cage model for many pairs of precursors."""

    def __init__(self, model: Model, output: int, threads: int = 1) -> None:
        self._model, self._output, self._threads = model, output, threads
        self._family = model.encoder.family

    def explain(self, pairs: Sequence[Record]) -> Iterator[tuple[Record, Attributions]]:
        """Yield the pairs that are worth it with their attributions, in the quickest order."""
        uses = Counter(smiles for pair in pairs for smiles in pair)
        classes = {
            smiles: equivalent_atoms(featurize(smiles, self._family).tensors) for smiles in uses
        }
        worthwhile = {own for own in uses if classes[own].max() < CLASSES_A_PAIR * uses[own]}
        pairs = [pair for pair in pairs if worthwhile.issuperset(pair)]
        if not pairs:
            return
        distinct = [list(dict.fromkeys(column)) for column in zip(*pairs, strict=True)]
        held_role = 0 if len(distinct[0]) <= len(distinct[1]) else 1
        tile_of = {smiles: at // PATHS_HELD for at, smiles in enumerate(distinct[held_role])}
        tiles: dict[int, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
        for pair in pairs:
            tiles[tile_of[pair[held_role]]][pair[1 - held_role]].append(pair)

        for tile in tiles.values():
            yield from self._explain_tile(tile, held_role, classes)

    def _explain_tile(
        self, tile: dict[str, list[Record]], held_role: int, classes: dict[str, Classes]
    ) -> Iterator[tuple[Record, Attributions]]:
        """Hold the paths of one role's precursors, while those of the other come and go.

        `tile` lists the pairs of each precursor of that other role.
        """
        partners = list(dict.fromkeys(pair[held_role] for own in tile.values() for pair in own))
        paths = ordered_map(
            lambda own: self._path(own, classes[own], held_role), partners, self._threads
        )
        held = dict(zip(partners, paths, strict=True))

        def explain_pairs_of(smiles: str) -> list[Attributions]:
            shared, pairs = self._path(smiles, classes[smiles], 1 - held_role), tile[smiles]
            found: list[Attributions] = []
            for start in range(0, len(pairs), PAIRS_AT_ONCE):
                some = pairs[start : start + PAIRS_AT_ONCE]
                roles = [[shared] * len(some)]
                roles.insert(held_role, [held[pair[held_role]] for pair in some])
                found += self._join(*roles)
            return found

        for pairs, found in zip(
            tile.values(), ordered_map(explain_pairs_of, tile, self._threads), strict=True
        ):
            yield from zip(pairs, found, strict=True)

    def _path(self, smiles: str, classes: Classes, role: int) -> _PrecursorPath:
        sizes = np.bincount(classes)
        in_order = np.arange(len(sizes))
        turns = np.where(np.arange(STEPS)[:, None] % 2, in_order[::-1], in_order)
        # [steps, turns, classes]: has the class been raised yet?
        is_raised = turns[:, None, :] <= in_order[:, None]
        factors = (np.arange(STEPS)[:, None, None] + is_raised).reshape(-1, len(sizes)) / STEPS
        factors = np.vstack((np.zeros(len(sizes)), factors))

        vectors = self._vectors(smiles, role, factors[:, classes])
        by_turn = vectors.diff(dim=0).reshape(STEPS, len(sizes), -1)
        by_class = by_turn[np.arange(STEPS), turns.T].flatten(1)
        moves = by_class / by_class.new_tensor(sizes)[:, None]
        return _PrecursorPath(classes, vectors[:: len(sizes)].clone(), moves)

    @torch.no_grad()
    def _vectors(self, smiles: str, role: int, factors: NDArray[np.float64]) -> Tensor:
        """Encode the precursor once for each row of `factors`, which scale its atoms' features."""
        passes = min(-(-factors.size // ATOMS_AT_ONCE), len(factors))
        copies = -(-len(factors) // passes)
        tensors = on_device(featurize([smiles] * copies, self._family).tensors, self._model)
        padded = np.pad(factors, ((0, passes * copies - len(factors)), (0, 0)))
        vectors = []
        for factor in tensors[FEATURES[0]].new_tensor(padded).reshape(passes, -1, 1):
            scaled = tensors | {name: tensors[name] * factor for name in FEATURES}
            vectors.append(self._model.encode_roles(scaled)[role])
        return torch.cat(vectors)[: len(factors)]

    def _join(self, *roles: list[_PrecursorPath]) -> Iterator[Attributions]:
        """Yield the attributions of the pairs that have these paths, in a list for each role."""
        vectors = [torch.cat([path.vectors for path in paths]).requires_grad_() for paths in roles]
        with torch.enable_grad():
            values = self._model.join_roles(vectors[0], vectors[1])[0][:, self._output]
            gradients = torch.autograd.grad(values.sum(), vectors)
        shares = []
        for paths, gradient in zip(roles, gradients, strict=True):
            along = gradient.reshape(len(paths), STEPS + 1, -1)
            in_steps = ((along[:, :-1] + along[:, 1:]) / 2).flatten(1)
            by_class = [path.moves @ own for path, own in zip(paths, in_steps, strict=True)]
            shares.append(
                [c.cpu().numpy()[p.classes] for c, p in zip(by_class, paths, strict=True)]
            )
        ends = values.detach().reshape(-1, STEPS + 1)[:, [0, -1]].tolist()
        for first, second, (baseline, value) in zip(*shares, ends, strict=True):
            atoms = np.concatenate((first, second), dtype=np.float64)
            yield Attributions(atoms, baseline, value, STEPS)
