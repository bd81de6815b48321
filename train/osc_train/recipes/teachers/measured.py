"""The teachers of measured values: a material's levels, its best PCE, and a pair's cell."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from osc_train.data.examples import Floats, Rows
from osc_train.networks.cell import HIGHEST_FILL_FACTOR, LEAST_VOLTAGE_LOSS, solar_current
from osc_train.recipes.teachers.descriptions import (
    Comparer,
    Comparison,
    Described,
    closeness,
    distance,
)
from osc_train.recipes.teachers.process import Process, without_itself

AT_ONCE = 1000


class Taught(NamedTuple):
    """A teacher's values, and the absolute error to expect of each, as [rows, outputs]."""

    values: Floats
    errors: Floats

    @classmethod
    def of(cls, columns: Iterable[tuple[Floats, Floats]]) -> Taught:
        """Join outputs, each with its values and its errors."""
        return cls(*map(np.column_stack, zip(*columns, strict=True)))

    def rows(self, rows: Rows) -> Taught:
        """Return these rows."""
        return Taught(self.values[rows], self.errors[rows])

    def difference(self, at: int, other: Taught, other_at: int) -> tuple[Floats, Floats]:
        """Return one of these outputs minus one of another's, with independent errors."""
        errors = np.hypot(self.errors[:, at], other.errors[:, other_at])
        return self.values[:, at] - other.values[:, other_at], errors


def _in_parts(count: int, teach: Callable[[slice], Taught]) -> Taught:
    parts = [teach(slice(start, start + AT_ONCE)) for start in range(0, count, AT_ONCE)]
    return Taught(*map(np.concatenate, zip(*parts, strict=True)))


class LevelsTeacher:
    """Carries the Hückel teacher's levels over to the measured scale.

    It learns only what is left after a straight line, so far from all measured materials the
    physics decides alone.
    """

    SLOPES = np.array([0.8, 0.8, 0.95], np.float32)
    NOISE = 0.2

    def __init__(self, known: Described, levels: Floats) -> None:
        self._compare = Comparer(known, side_chains=False)
        kernel, similarity, _ = self._compare(known)
        distances = distance(without_itself(similarity))
        self._processes = [
            Process(kernel + 1, left, self.NOISE, distances)
            for left in (levels - self.SLOPES * known.levels).T
        ]

    def __call__(self, some: Described) -> Taught:
        """Return the HOMO, the LUMO and the optical gap."""

        def teach(rows: slice) -> Taught:
            kernel, similarity, _ = self._compare(some[rows])
            kernel, distances = kernel + 1, distance(similarity)
            left = Taught.of(process.predict(kernel, distances) for process in self._processes)
            return left._replace(values=left.values + self.SLOPES * some.levels[rows])

        return _in_parts(len(some), teach)


class EfficiencyTeacher:
    """Predicts a material's best PCE, as the mean of a Gaussian process and of randomized trees."""

    NOISE = 0.15
    TREES = 80
    TREE_BITS = 1000

    def __init__(self, known: Described, pce: Floats) -> None:
        self._compare = Comparer(known, side_chains=True)
        compared = self._compare(known)
        distances = distance(without_itself(compared.similarity))
        self._process = Process(compared.kernel, pce, self.NOISE, distances)
        self._bits = np.argsort(-compared.fingerprints.sum(axis=0), kind="stable")[: self.TREE_BITS]
        self._trees = ExtraTreesRegressor(self.TREES, max_features=0.1, random_state=0)
        self._trees.fit(self._tree_columns(known, compared), pce)

    def _tree_columns(self, some: Described, compared: Comparison) -> Floats:
        levels, orbitals, shape = self._compare.standardized(some)
        # A tree tries a tenth of the columns at each split, so the physics stands three times.
        bits = compared.fingerprints[:, self._bits].toarray()
        return np.column_stack((bits, orbitals, *[levels, shape] * 3)).astype(np.float32)

    def __call__(self, some: Described) -> Taught:
        """Return one column, the PCE."""

        def teach(rows: slice) -> Taught:
            compared = self._compare(some[rows])
            values, errors = self._process.predict(compared.kernel, distance(compared.similarity))
            columns = self._tree_columns(some[rows], compared)
            votes = np.sort([tree.predict(columns, False) for tree in self._trees.estimators_], 0)
            middle = votes[self.TREES // 4 : -self.TREES // 4].mean(axis=0, dtype=np.float32)
            return Taught.of([((values + middle).clip(min=0) / 2, errors)])

        return _in_parts(len(some), teach)


class Side(NamedTuple):
    """The donors or the acceptors of some pairs."""

    materials: Described
    levels: Taught
    rows: Rows
    """Each pair's row in the other two."""


class CellTeacher:
    """Predicts a pair's PCE, Voc, Jsc and FF, and makes them obey the cell's laws."""

    NOISE = 0.15
    VOLTS_PER_EV = 0.5
    """Of Voc, for each eV between the donor's HOMO and the acceptor's LUMO."""
    BEST_QUANTUM_EFFICIENCY = 0.88

    def __init__(self, donors: Side, acceptors: Side, figures: Floats) -> None:
        self._known = donors, acceptors
        self._comparers = [Comparer(side.materials, side_chains=True) for side in self._known]
        kernel, similarity = self._compare(self._known, slice(None))
        left = figures.copy()
        left[:, 1] -= self.VOLTS_PER_EV * _effective_gap(donors, acceptors)
        distances = distance(without_itself(similarity))
        self._processes = [Process(kernel, own, self.NOISE, distances) for own in left.T]

    def _compare(self, sides: tuple[Side, Side], pairs: slice) -> tuple[Floats, Floats]:
        kernels, similarities, levels, known_levels = [], [], [], []
        for side, known, compare in zip(sides, self._known, self._comparers, strict=True):
            distinct, rows = np.unique(side.rows[pairs], return_inverse=True)
            kernel, similarity, _ = compare(side.materials[distinct])
            kernels.append(kernel.take(known.rows, axis=1)[rows])
            similarities.append(similarity.take(known.rows, axis=1)[rows])
            levels.append(compare.standardized(side.materials[distinct])[0][rows])
            known_levels.append(compare.standardized(known.materials)[0][known.rows])
        donor, acceptor = kernels
        kernel = np.float32(0.3) * (donor + acceptor + donor * acceptor)
        kernel += 0.1 * closeness(np.hstack(levels), np.hstack(known_levels), 1.2)
        return kernel, (similarities[0] + similarities[1]) / 2

    def __call__(self, donors: Side, acceptors: Side) -> Taught:
        """Return the cell's FIGURES."""

        def teach(pairs: slice) -> Taught:
            kernel, similarity = self._compare((donors, acceptors), pairs)
            distances = distance(similarity)
            return Taught.of(process.predict(kernel, distances) for process in self._processes)

        values, errors = _in_parts(len(donors.rows), teach)
        pce, voc, jsc, ff = values.T
        donor, acceptor = (side.levels.values[side.rows] for side in (donors, acceptors))
        gap = np.minimum(donor[:, 2], acceptor[:, 2])
        voc = voc + self.VOLTS_PER_EV * _effective_gap(donors, acceptors)
        voc = np.minimum(voc, gap - LEAST_VOLTAGE_LOSS).clip(min=0.02)
        jsc, ff = jsc.clip(min=0.1), ff.clip(0.25, HIGHEST_FILL_FACTOR - 0.05)
        # Most tables give only a PCE, so it is the best known of the four, and the others follow.
        excess = pce.clip(min=0.01) / (voc * jsc * ff)
        followed = (ff * excess**0.35).clip(0.25, HIGHEST_FILL_FACTOR - 0.04)
        most = self.BEST_QUANTUM_EFFICIENCY * solar_current(gap)
        jsc, ff = np.minimum(jsc * excess * ff / followed, most), followed
        # Charges do not separate if the donor's levels lie well below the acceptor's.
        offset = (donor[:, :2] - acceptor[:, :2]).min(axis=1)
        jsc = jsc * np.interp(offset, (-0.35, -0.1), (0.02, 1))
        return Taught(np.column_stack((voc * jsc * ff, voc, jsc, ff)).astype(np.float32), errors)


def _effective_gap(donors: Side, acceptors: Side) -> Floats:
    return np.asarray(
        acceptors.levels.values[acceptors.rows, 1] - donors.levels.values[donors.rows, 0]
    )
