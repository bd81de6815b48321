"""The model-labelled examples from which `levels`, `acceptor`, `donor` and `blend` learn."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from osc_train.data.examples import Examples, Rows
from osc_train.recipes.analogues.library import analogues_of, from_spaces
from osc_train.recipes.tables.cells import ROLES, Cells, is_fullerene
from osc_train.recipes.tables.fullerenes import implied_levels
from osc_train.recipes.teachers.descriptions import Described
from osc_train.recipes.teachers.huckel import Huckel
from osc_train.recipes.teachers.measured import (
    CellTeacher,
    EfficiencyTeacher,
    LevelsTeacher,
    Side,
    Taught,
)

UNUSUAL_SHARE = 0.25
MOST_REPORTS = 60
BEST_QUANTILE = 0.95
SPACES_SHARE = 0.15
REAL_SHARE = 0.15
"""Of a student's examples. They are the published materials or pairs, with the teachers' labels."""

BROKEN_FACTOR = 0.03
"""Failures are seldom published, so we assume that a broken backbone leaves this much current."""

FULLERENE_WEIGHT = 8
"""A fullerene's implied levels count as often, since they rest on many cells."""


class Pool(NamedTuple):
    """The materials of one role: the published ones first, and then analogues."""

    materials: Described
    levels: Taught
    is_broken: NDArray[np.bool_]
    published: int


def _with_gap(levels: Taught) -> Taught:
    homo, lumo, optical = zip(levels.values.T, levels.errors.T, strict=True)
    return Taught.of([homo, lumo, levels.difference(1, levels, 0), optical])


def _examples(columns: list[NDArray[np.object_]], taught: Taught) -> Examples:
    return Examples(np.column_stack(columns), np.hstack(taught).astype(np.float32))


class Lessons:
    """Fits the teachers to some cells, and has them label `count` analogues of each role."""

    def __init__(self, huckel: Huckel, cells: Cells, count: int) -> None:
        self._huckel, self._cells, self._count = huckel, cells, count
        self._rng = np.random.default_rng(0)
        self._published: dict[str, tuple[Described, Examples]] = {}
        for role in ROLES:
            examples = cells.materials(role)
            described = Described.of(huckel, examples.smiles[:, 0].tolist())
            self._published[role] = described[described.has_levels], examples[described.has_levels]

    @cached_property
    def teach_levels(self) -> LevelsTeacher:
        """The teacher of measured levels, which learns from donors and acceptors together."""
        (donors, donor_labels), (acceptors, acceptor_labels) = self._published.values()
        known, levels = donors + acceptors, (donor_labels + acceptor_labels).labels[:, 1:]
        if fullerenes := implied_levels(self._cells):
            fullerenes = fullerenes[np.tile(np.arange(len(fullerenes)), FULLERENE_WEIGHT)]
            known += Described.of(self._huckel, fullerenes.smiles[:, 0].tolist())
            levels = np.concatenate((levels, fullerenes.labels))
        has_label = ~np.isnan(levels).all(axis=1)
        return LevelsTeacher(known[has_label], levels[has_label])

    @cached_property
    def _pools(self) -> dict[str, Pool]:
        pools = {}
        for role, (published, examples) in self._published.items():
            smiles, pce = published.smiles, examples.labels[:, 0]
            best = smiles[pce >= np.nanquantile(pce, BEST_QUANTILE)].tolist()
            made = analogues_of(smiles.tolist(), self._count, UNUSUAL_SHARE, seed=1, best=best)
            designs = from_spaces(role, round(SPACES_SHARE * self._count), seed=1)
            materials = published + Described.of(self._huckel, made.smiles + designs)
            is_broken = np.pad(made.is_broken, (len(published), len(designs)))
            materials, is_broken = materials[materials.has_levels], is_broken[materials.has_levels]
            pools[role] = Pool(materials, self.teach_levels(materials), is_broken, len(published))
        return pools

    def _with_published(self, published: int, count: int) -> Rows:
        """Return all of `count` rows, and the first `published` so often that they count."""
        repeats = np.resize(np.arange(published), round(REAL_SHARE * count))
        return np.concatenate((np.arange(count), repeats))

    def levels(self, more: Described | None = None) -> Examples:
        """Return the examples for `levels`: both roles' analogues, and any further materials."""
        parts = []
        for pool in self._pools.values():
            examples = _examples([pool.materials.smiles], _with_gap(pool.levels))
            parts.append(examples[self._with_published(pool.published, len(examples))])
        if more:
            parts.append(_examples([more.smiles], _with_gap(self.teach_levels(more))))
        return sum(parts[1:], parts[0])

    def materials(self, role: str) -> Examples:
        """Return the examples for `acceptor` or `donor`."""
        pool, (published, examples) = self._pools[role], self._published[role]
        has_pce = ~np.isnan(examples.labels[:, 0])
        pce = EfficiencyTeacher(published[has_pce], examples.labels[has_pce, 0])(pool.materials)
        pce.values[pool.is_broken] *= BROKEN_FACTOR
        levels = _with_gap(pool.levels)
        taught = Taught(*map(np.hstack, zip(pce, levels, strict=True)))
        examples = _examples([pool.materials.smiles], taught)
        return examples[self._with_published(pool.published, len(examples))]

    def _sides(self, pairs: Rows) -> tuple[Side, Side]:
        donors, acceptors = (
            Side(pool.materials, pool.levels, rows)
            for pool, rows in zip(self._pools.values(), pairs.T, strict=True)
        )
        return donors, acceptors

    def _random_pairs(self, published: Rows) -> Rows:
        """Change one or both materials of published pairs, to other published ones or analogues."""
        count = 2 * self._count
        pairs = published[self._rng.integers(len(published), size=count)]
        changed = self._rng.choice(3, count, p=(0.4, 0.4, 0.2))
        acceptors = self._pools["acceptor"]
        for role, pool in enumerate(self._pools.values()):
            rows = np.flatnonzero(changed != 1 - role)
            is_published = self._rng.random(len(rows)) < 0.15
            pairs[rows, role] = self._rng.integers(
                np.where(is_published, pool.published, len(pool.materials))
            )
        fullerenes = np.flatnonzero(
            is_fullerene(acceptors.materials.smiles[: acceptors.published].tolist())
        )
        if len(fullerenes):  # all but two are rare
            pairs[::50, 1] = self._rng.choice(fullerenes, len(pairs[::50]))
        return np.asarray(
            pairs[np.lexsort(pairs.T)]
        )  # so that a part of them repeats its acceptors

    def blends(self) -> Examples:
        """Return the examples for `blend`."""
        blends = self._cells.blends()
        numbers = [
            {smiles: row for row, smiles in enumerate(published.smiles)}
            for published, _ in self._published.values()
        ]
        published = np.array(
            [
                [own.get(s, -1) for own, s in zip(numbers, pair, strict=True)]
                for pair in blends.smiles
            ]
        )
        is_solved = (published >= 0).all(axis=1)
        published, known = published[is_solved], []
        for side in self._sides(published):
            distinct, rows = np.unique(side.rows, return_inverse=True)
            known.append(Side(side.materials[distinct], side.levels.rows(distinct), rows))
        teach_cells = CellTeacher(known[0], known[1], blends.labels[is_solved])

        pairs = np.concatenate((published, self._random_pairs(published)))
        sides = self._sides(pairs)
        figures = teach_cells(*sides)
        for pool, rows in zip(self._pools.values(), pairs.T, strict=True):
            figures.values[np.ix_(pool.is_broken[rows], (0, 2))] *= BROKEN_FACTOR
        donor, acceptor = (side.levels.rows(side.rows) for side in sides)
        offsets = Taught.of(donor.difference(level, acceptor, level) for level in range(2))
        taught = Taught(*map(np.hstack, zip(figures, donor, acceptor, offsets, strict=True)))
        examples = _examples([side.materials.smiles[side.rows] for side in sides], taught)
        return examples[self._with_published(len(published), len(examples))]

    def much_reported_blends(self) -> Examples:
        """Return `blends`, with each published pair again for every cell that reports it.

        The pairs that everyone knows are few, and some are of unusually simple materials, so among
        the analogues a student would learn them only roughly.
        """
        examples, reports = self.blends(), Counter(map(tuple, self._cells.smiles))
        times = [1 + min(reports[tuple(pair)], MOST_REPORTS) for pair in examples.smiles]
        return examples[np.repeat(np.arange(len(examples)), times)]
