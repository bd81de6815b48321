"""What the teachers of measured values know of a material, and how they compare two."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel

from osc_featurize import Featurizer, Texts
from osc_train.data.examples import Floats
from osc_train.recipes.teachers.fingerprints import Fingerprinter
from osc_train.recipes.teachers.huckel import QUANTITIES, SCALES, Huckel
from osc_train.recipes.teachers.huckel_fitting import run_huckel

BATCH_ATOMS = 200_000
NEIGHBOURS = 3

_NEAREST_SCALES = {
    "homo": ("acceptors", "oligomers"),
    "lumo": ("acceptors", "oligomers"),
    "optical_gap": ("excited_oligomers", "peaks"),
}
"""For each measured level, the scales whose molecules are most like real materials."""


@dataclass(frozen=True)
class Described:
    """Materials as the Hückel teacher and the featurizer see them."""

    smiles: NDArray[Any]
    levels: Floats
    """[materials, LEVELS] as computed, or NaN if a material has no closed-shell pi system."""
    orbitals: Floats
    """The Hückel teacher's hidden vector, which says where the frontier orbitals lie."""
    shape: Floats
    """The size of the pi system, and the share and kind of the side chains."""

    @classmethod
    def of(cls, huckel: Huckel, smiles: Sequence[str]) -> Self:
        """Describe these materials."""
        return cls.from_huckel(smiles, *run_huckel(huckel, smiles))

    @classmethod
    def from_huckel(cls, smiles: Sequence[str], values: Floats, orbitals: Floats) -> Self:
        """Describe materials on which the Hückel teacher has already run."""
        levels = [
            values[:, [SCALES.index(scale) for scale in scales], QUANTITIES.index(name)].mean(1)
            for name, scales in _NEAREST_SCALES.items()
        ]
        batches = Featurizer(merge=True).batches(Texts.of(smiles), BATCH_ATOMS)
        shape = np.concatenate([b.tensors["molecule_conjugation"][: len(b), 2:] for b in batches])
        return cls(np.array(smiles, object), np.column_stack(levels), orbitals, shape)

    @property
    def has_levels(self) -> NDArray[np.bool_]:
        """Tell which materials the Hückel teacher could solve."""
        return np.asarray(~np.isnan(self.levels[:, 0]))

    def __len__(self) -> int:
        return len(self.smiles)

    def __getitem__(self, rows: Any) -> Described:
        return Described(*(column[rows] for column in vars(self).values()))

    def __add__(self, other: Described) -> Described:
        both = zip(vars(self).values(), vars(other).values(), strict=True)
        return Described(*map(np.concatenate, both))


def closeness(some: Floats, known: Floats, length: float) -> Floats:
    """Return a Gaussian kernel whose `length` is in units of the columns' spread."""
    gamma = 1 / (2 * length**2 * known.shape[1])
    return np.asarray(rbf_kernel(some, known, gamma=gamma), np.float32)


class Comparison(NamedTuple):
    """Some materials beside the known ones."""

    kernel: Floats
    """[materials, known]"""
    similarity: Floats
    """[materials, known]: Tanimoto's, by which the distance from the known ones is judged."""
    fingerprints: sparse.csr_array


def distance(similarity: Floats) -> Floats:
    """Return how far each row is from its few most similar known materials, from 0 to 1."""
    nearest = np.partition(similarity, -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:]
    return np.asarray(1 - nearest.mean(axis=1))


class Comparer:
    """Compares any material with a set of known ones.

    Without `side_chains` only the pi system counts, as it does for energy levels.
    """

    def __init__(self, known: Described, side_chains: bool) -> None:
        self.known = known
        self._conjugated = Fingerprinter(known.smiles.tolist(), conjugated_only=True)
        self._whole = Fingerprinter(known.smiles.tolist()) if side_chains else None
        self._known_columns = self.standardized(known)

    def standardized(self, some: Described) -> tuple[Floats, Floats, Floats]:
        """Return the levels, the orbitals and the shape, in units of the known ones' spread."""
        known = self.known
        levels, shape = (
            ((own - usual.mean(0)) / (usual.std(0) + 1e-3)).clip(-4, 4)
            for own, usual in ((some.levels, known.levels), (some.shape, known.shape))
        )
        orbitals = (some.orbitals - known.orbitals.mean(0)) / known.orbitals.std(0).mean()
        return levels, orbitals, shape

    def __call__(self, some: Described) -> Comparison:
        """Compare these materials with the known ones."""
        smiles = some.smiles.tolist()
        columns = list(zip(self.standardized(some), self._known_columns, strict=True))
        fingerprints, sizes = self._conjugated(smiles)
        conjugated = self._conjugated.similarities(fingerprints, sizes)
        if not self._whole:
            kernel = conjugated * (0.6 + 0.3 * closeness(*columns[0], 1.0))
            kernel += 0.2 * closeness(*columns[1], 1.5)
            return Comparison(kernel, conjugated, fingerprints)
        levels, orbitals, shape = (closeness(*pair, 1.5) for pair in columns)
        fingerprints, sizes = self._whole(smiles)
        whole = self._whole.similarities(fingerprints, sizes)
        kernel = 0.3 * whole + conjugated * (0.3 * shape + 0.2 * levels)
        kernel += 0.25 * levels * orbitals * shape
        return Comparison(np.asarray(kernel, np.float32), conjugated, fingerprints)
