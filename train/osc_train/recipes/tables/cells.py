"""The published cells, cleaned and merged, with each material in one spelling and one fold."""

import warnings
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from osc_featurize import CURRENT_FAMILY, featurize
from osc_featurize.similarity.keys import molecule_keys, scaffold_keys
from osc_train.data.dataset import FOLDS
from osc_train.data.examples import Examples, Floats
from osc_train.data.repeat_units import ring_systems
from osc_train.data.splits import rows_by
from osc_train.networks.cell import FIGURES, LEVELS
from osc_train.recipes.tables.polymers import Materials
from osc_train.recipes.tables.published import UNKNOWN, read_tables

ROLES = ("donor", "acceptor")
NO_FOLD = -1
"""That of the fullerenes. They are few and in half of all cells, so they are never held out."""

MISMATCH = 0.25
"""Where PCE and Voc Jsc FF differ by more than this share, one of them was mistyped."""

POSSIBLE = np.array(
    [(0, 20), (0.2, 1.5), (0, 30), (0.15, 0.85), *[(-7, -4.3), (-4.8, -2), (0.8, 3.8)] * 2]
)
"""The lowest and the highest believable value of FIGURES, and of each role's LEVELS."""

_ring_systems = cache(ring_systems)


def is_fullerene(smiles: Sequence[str]) -> NDArray[np.bool_]:
    """Tell which of these materials are fullerenes."""
    distinct, rows = np.unique(np.array(smiles, str), return_inverse=True)
    return np.asarray(featurize(distinct, CURRENT_FAMILY).facts["fullerene"][rows])


def folds_of(smiles: Sequence[str]) -> NDArray[np.intp]:
    """Return each material's fold: a molecule's by its scaffold, a polymer's by its ring systems.

    They are chosen by a checksum, so that a material stays in its fold when the tables grow.
    """
    distinct, rows = np.unique(np.array(smiles, str), return_inverse=True)
    batch = featurize(distinct, CURRENT_FAMILY)
    groups = [
        _ring_systems(text) if is_polymer else str(scaffold)
        for text, is_polymer, scaffold in zip(
            distinct.tolist(), batch.facts["polymer"], scaffold_keys(batch), strict=True
        )
    ]
    folds = np.array([zlib.crc32(group.encode()) % FOLDS for group in groups])
    return np.where(batch.facts["fullerene"] | ~batch.valid, NO_FOLD, folds)[rows]


@dataclass(frozen=True)
class Cells:
    """A row for each published cell. One of its two materials may be UNKNOWN."""

    smiles: NDArray[Any]
    """[cells, ROLES]"""
    figures: Floats
    """[cells, FIGURES]"""
    levels: Floats
    """[cells, ROLES, LEVELS]"""
    ambiguous: int = 0
    """How many SMILES were left out because they may be capped units whose ends cannot be told."""

    def __getitem__(self, rows: Any) -> Cells:
        smiles, figures, levels = self.smiles[rows], self.figures[rows], self.levels[rows]
        return replace(self, smiles=smiles, figures=figures, levels=levels)

    def without_fold(self, fold: int | None) -> Cells:
        """Return the cells with each material of this fold made UNKNOWN, in either role.

        The cell then gives no pair, but still gives its other material's levels and PCE.
        """
        is_held_out = np.column_stack([folds_of(own.tolist()) == fold for own in self.smiles.T])
        return replace(
            self,
            smiles=np.where(is_held_out, UNKNOWN, self.smiles),
            levels=np.where(is_held_out[..., None], np.nan, self.levels),
        )

    def without(self, molecules: Iterable[str]) -> Cells:
        """Return the cells that cannot be one of these molecules' own, in either role.

        Tables write a material with other ends or side chains, so all with its ring systems go.
        They also repeat a cell with a corrected SMILES, so all with the same figures go too.
        """
        barred = set(map(_ring_systems, molecules))
        gone = {s for s in set(self.smiles.flat) - {UNKNOWN} if _ring_systems(s) in barred}
        holds = np.array([not gone.isdisjoint(pair) for pair in self.smiles])
        measured = list(map(tuple, np.nan_to_num(self.figures[:, :3]).round(2).tolist()))
        theirs = set(compress(measured, holds))
        return self[[figures not in theirs for figures in measured]]

    def materials(self, role: str) -> Examples:
        """Return each material of a role, with its best PCE and then its median LEVELS."""
        at = ROLES.index(role)
        groups = rows_by(self.smiles[:, at].tolist())
        groups.pop(UNKNOWN, None)
        with warnings.catch_warnings(action="ignore"):  # a figure that none of its cells has
            best = [np.nanmax(self.figures[rows, 0]) for rows in groups.values()]
            levels = [np.nanmedian(self.levels[rows, at], axis=0) for rows in groups.values()]
        return Examples.of([list(groups)], np.column_stack((best, levels)))

    def blends(self) -> Examples:
        """Return each known pair, with the FIGURES of its best cell.

        Some tables give only a PCE, so a cell with all four is taken if it is nearly as good.
        """
        cells = self[(self.smiles != UNKNOWN).all(axis=1) & ~np.isnan(self.figures[:, 0])]
        merit = cells.figures[:, 0] * np.where(np.isnan(cells.figures).any(axis=1), 0.95, 1)
        groups = rows_by(list(map(tuple, cells.smiles))).values()
        cells = cells[[rows[merit[rows].argmax()] for rows in groups]]
        return Examples(cells.smiles, cells.figures)


def _in_one_spelling(smiles: NDArray[Any]) -> NDArray[Any]:
    distinct = list(dict.fromkeys(smiles.flat))
    first: dict[int, str] = {}
    keys = molecule_keys(featurize(distinct, CURRENT_FAMILY)).tolist()
    spelling = {text: first.setdefault(key, text) for text, key in zip(distinct, keys, strict=True)}
    return np.array([[spelling[text] for text in pair] for pair in smiles], object)


def read_cells(data_folder: Path) -> Cells:
    """Read and merge the tables in `as_published/` and `more_cells/`."""
    tables = list(read_tables(data_folder))
    materials = Materials(tables)
    donor, acceptor = cache(materials.donor), cache(materials.acceptor)
    pairs = [
        (donor(own_donor, rows.donors_are), acceptor(own_acceptor))
        for rows in tables
        for own_donor, own_acceptor in zip(rows.donors, rows.acceptors, strict=True)
    ]
    numbers = np.concatenate([rows.numbers for rows in tables])
    is_level = POSSIBLE[:, 1] < 0
    numbers[:, is_level] = -np.abs(numbers[:, is_level])  # two of the tables leave out the sign
    numbers[(numbers < POSSIBLE[:, 0]) | (numbers > POSSIBLE[:, 1])] = np.nan
    figures, levels = np.split(numbers, [len(FIGURES)], axis=1)
    pce, product = figures[:, 0], figures[:, 1:].prod(axis=1)
    figures[np.abs(product - pce) > MISMATCH * pce + 0.1, 1:] = np.nan
    cells = Cells(
        _in_one_spelling(np.array(pairs, object)),
        figures,
        levels.reshape(-1, len(ROLES), len(LEVELS)),
        len(materials.ambiguous),
    )
    return cells[(cells.smiles != UNKNOWN).any(axis=1) & ~np.isnan(numbers).all(axis=1)]
