"""The published rows on which each measured model is judged, and its answers without their fold."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from osc_screen.model.domain import Domain
from osc_train.data.dataset import FOLDS
from osc_train.data.examples import Examples, Floats
from osc_train.evaluation.forest import forest_predictions
from osc_train.fit.cross_validation import HeldOut
from osc_train.networks.running import predict
from osc_train.recipes.domains import is_inside, levels_domain, role_domains
from osc_train.recipes.tables import computed
from osc_train.recipes.tables.cells import NO_FOLD, ROLES, Cells, folds_of
from osc_train.recipes.workshop import Workshop


def published_rows(cells: Cells, name: str) -> Examples:
    """Return the materials or the pairs of a model, with a label for each of its outputs."""
    if name == "blend":
        blends, levels = cells.blends(), []
        for role, column in zip(ROLES, blends.smiles.T, strict=True):
            materials = cells.materials(role)
            rows = {smiles: row for row, smiles in enumerate(materials.smiles[:, 0])}
            levels.append(materials.labels[[rows[smiles] for smiles in column], 1:])
        offsets = (levels[0] - levels[1])[:, :2]
        return replace(blends, labels=np.column_stack((blends.labels, *levels, offsets)))
    if name == "levels":
        both = published_rows(cells, "donor") + published_rows(cells, "acceptor")
        both = replace(both, labels=both.labels[:, 1:])
        return both[~np.isnan(both.labels).all(axis=1)]
    materials = cells.materials(name)
    gap = materials.labels[:, 2] - materials.labels[:, 1]
    return replace(materials, labels=np.insert(materials.labels, 3, gap, axis=1))


def domains_of(workshop: Workshop, name: str, fold: int | None = None) -> list[Domain]:
    """Return a model's domain for each of its inputs, from all cells or without one fold."""
    if name == "levels":
        tables = computed.read_computed(workshop.data_folder, "valid")
        return [levels_domain(workshop.library, tables.smiles[:, 0].tolist())]
    domains = role_domains(workshop.cells.without_fold(fold))
    return list(domains.values()) if name == "blend" else [domains[name]]


@dataclass(frozen=True)
class CrossValidation:
    """Each published row as the student, the domain and a forest without its fold judge it."""

    rows: Examples
    folds: NDArray[np.intp]
    is_all_new: NDArray[np.bool_]
    """Whether every material of the row is held out. One of a pair's two often is not."""
    student: HeldOut
    is_ok: NDArray[np.bool_]
    forest: Floats


def cross_validate(workshop: Workshop, name: str) -> CrossValidation:
    """Judge a model over all the folds.

    A pair is in its acceptor's fold, or in its donor's if the acceptor is a fullerene.
    """
    rows = published_rows(workshop.cells, name)
    by_role = np.column_stack([folds_of(column.tolist()) for column in rows.smiles.T])
    folds = np.where(by_role[:, -1] == NO_FOLD, by_role[:, 0], by_role[:, -1])
    rows, is_new = rows[folds != NO_FOLD], (by_role == folds[:, None])[folds != NO_FOLD]
    folds = folds[folds != NO_FOLD]
    if name == "blend":  # the levels of a material that was learnt are no test
        rows.labels[:, 4:10][~is_new.repeat(3, axis=1)] = np.nan
    values, spreads, forest = (np.empty_like(rows.labels) for _ in range(3))
    is_ok = np.empty(len(rows), np.bool_)
    domains: list[Domain] = []
    for fold in range(FOLDS):
        own = folds == fold
        values[own], spreads[own] = predict(workshop.student(name, fold), rows[own])
        if not domains or name != "levels":  # whose domain rests on no published label
            domains = domains_of(workshop, name, fold)
        is_ok[own] = is_inside(domains, rows[own])
        seen = published_rows(workshop.cells.without_fold(fold), name)
        forest[own] = workshop.kept_array(
            f"{name}-forest-{fold}", partial(forest_predictions, seen, rows[own])
        )
    return CrossValidation(rows, folds, is_new.all(axis=1), HeldOut(values, spreads), is_ok, forest)
