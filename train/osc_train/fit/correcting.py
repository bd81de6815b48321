"""Fits a correction to labelled rows whose molecules have been encoded already."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from osc_train.fit import gaussian_process as process
from osc_train.fit.correction_prior import EFFECTS, LEVEL, SLOPE, fit_prior
from osc_train.networks.condition_basis import ConditionBasis
from osc_train.networks.correction import Correction, CorrectionConfig, Estimate, Factors
from osc_train.networks.material_basis import MaterialBasis

MOST_CENTRES = {1: 1000, 2: 400}
"""The most features for a molecule, by the number of roles."""
MOST_FOR_VARIANCES = 600
"""The variances are fitted to at most this many rows."""
ROWS_AT_ONCE = 4096
NORMAL_90 = 1.645


@dataclass(frozen=True)
class Encoded:
    """These are rows as a correction sees them. Each distinct molecule has one vector."""

    vectors: list[Tensor]
    """For each role, [distinct molecules, width]."""
    molecules: Tensor
    """[rows, roles]: each row's molecules among the distinct ones."""
    conditions: Tensor
    values: Tensor
    """[rows, outputs], from the model that is corrected, as are the spreads."""
    spreads: Tensor

    def __len__(self) -> int:
        return len(self.molecules)

    def __getitem__(self, rows: Any) -> Encoded:
        by_row = (self.molecules, self.conditions, self.values, self.spreads)
        return Encoded(self.vectors, *(tensor[rows] for tensor in by_row))

    def features(self, correction: Correction) -> tuple[list[Tensor], list[Tensor]]:
        """Return the features of the rows' materials, and of their conditions."""
        materials = []
        for basis, vectors, own in zip(
            correction.materials, self.vectors, self.molecules.T, strict=True
        ):
            distinct, rows = own.unique(return_inverse=True)
            materials.append(basis(vectors[distinct])[rows])
        has_conditions = correction.config.conditions > 0
        return materials, list(correction.conditions(self.conditions)) if has_conditions else []

    def estimate(self, correction: Correction) -> Estimate:
        """Return what a correction makes of these rows."""
        parts = [
            correction.estimate(*rows.features(correction), rows.values, rows.spreads)
            for rows in self._chunks()
        ]
        return Estimate(*map(torch.cat, zip(*parts, strict=True)))

    def predict(self, correction: Correction) -> tuple[Tensor, Tensor]:
        """Return the corrected values of these rows, and the half-widths of their intervals."""
        found = self.estimate(correction)
        return found.values, correction.half_widths(found)

    def _chunks(self) -> list[Encoded]:
        return [self[at : at + ROWS_AT_ONCE] for at in range(0, len(self) or 1, ROWS_AT_ONCE)]


def _fit_output(correction: Correction, at: int, rows: Encoded, labels: Tensor) -> None:
    config = correction.config
    materials, conditions = rows.features(correction)
    starts = correction.first_guess(materials, rows.values)[:, at]
    scale = float((labels - starts).square().mean().sqrt()) or 1.0
    misses = (labels - starts) / scale
    level, noisy = correction.level_factors(materials), torch.ones(len(rows), 1)
    slope = Factors((starts - correction.means[at])[:, None] / scale, noisy)
    if config.is_local and config.sources[at] is not None:
        reach = correction.reach(materials)
        level, slope = (Factors(left * reach, right) for left, right in (level, slope))
    forms = [slope, level]
    if conditions:
        features, empty = conditions
        forms.append(correction.effect_factors(materials, features))
        noisy = torch.cat((noisy, empty), dim=1)

    # Whole materials are taken, because the conditions' effects show between their devices.
    ranks = np.random.default_rng(0).permutation(len(rows.vectors[-1]))[
        rows.molecules[:, -1].numpy()
    ]
    some = np.argsort(ranks, kind="stable")[:MOST_FOR_VARIANCES]
    sample = [Factors(left[some], right[some]) for left, right in forms]
    prior = fit_prior(correction, sample, noisy[some], misses[some])
    noise = noisy @ prior.proven.noises
    weights = process.solve(forms, prior.terms, prior.proven, noise, misses)

    correction.is_learnt[at] = 1
    correction.slopes[at] = weights[SLOPE].item()
    correction.level_weights[:, at] = scale * weights[LEVEL]
    correction.noise[at] = scale**2 * prior.proven.noises[0]
    correction.scatter_factor[at] = NORMAL_90**2
    usual_novelty = max(float(basis.usual_novelty) for basis in correction.materials)
    correction.novelty_factor[at] = (NORMAL_90 * scale) ** 2 * prior.of_materials * usual_novelty
    if conditions:
        correction.effect_weights[:, at] = scale * weights[EFFECTS]
        # An effect that is not proven is left out, but the doubt about it stays.
        possible = process.priors(forms, prior.terms, prior.possible)[EFFECTS]
        doubt = process.weight_variances(forms[EFFECTS], possible, noise)
        correction.effect_variances[:, at] = scale**2 * doubt
        # A condition that was always given is, when empty, as uncertain as its effect is large.
        if_empty = torch.where(
            noisy[:, 1:].any(dim=0), prior.proven.noises[1:], prior.of_conditions
        )
        correction.noise_if_empty[:, at] = scale**2 * if_empty


def _tried_pairs(correction: Correction, rows: Encoded) -> Tensor:
    """Return weights of the level's form that give 1 for the rows' pairs, and 0 for the others."""
    materials, _ = rows.features(correction)
    whitenings = [basis.whitening for basis in correction.materials]
    first, second = ((f @ w).argmax(dim=1) for f, w in zip(materials, whitenings, strict=True))
    tried = torch.zeros(*correction.config.centres)
    tried[first, second] = 1
    return torch.nn.functional.pad(whitenings[0] @ tried @ whitenings[1], (1, 0, 1, 0))


@torch.no_grad()
def fit_correction(
    config: CorrectionConfig, rows: Encoded, labels: Tensor, intervals: Sequence[Sequence[float]]
) -> Correction:
    """Fit a correction, whose intervals are the posterior's until they are calibrated.

    `labels` is [rows, outputs], with NaN where one is missing. `intervals` has the offset and the
    factor of each output's interval before the correction.
    """
    most = MOST_CENTRES[len(rows.vectors)]
    roles = zip(rows.vectors, rows.molecules.T, strict=True)
    bases = [MaterialBasis.of(vectors[own.unique()], most) for vectors, own in roles]
    centres = [len(basis.centres) for basis in bases]
    config = replace(config, vector_width=rows.vectors[0].shape[1], centres=centres)
    basis = ConditionBasis.of(rows.conditions) if rows.conditions.shape[1] else ConditionBasis(0, 0)
    config = replace(config, conditions=basis.conditions, condition_features=len(basis.means))
    correction = Correction(config)
    for own, fitted in zip(
        (*correction.materials, correction.conditions), (*bases, basis), strict=True
    ):
        own.load_state_dict(fitted.state_dict())
    correction.earlier_intervals.copy_(torch.tensor(intervals).T)
    if len(bases) == 2:
        correction.tried_pairs[:, 0] = _tried_pairs(correction, rows)
    earlier = correction.starting_values(rows.values)
    for at, column in enumerate(labels.T):
        known = ~column.isnan()
        usual = column[known] if known.any() else earlier[:, at]
        correction.means[at] = usual.mean() if config.sources[at] is None else earlier[:, at].mean()
        correction.scales[at] = usual.std(correction=0) + 0.01 * usual.abs().mean() + 1e-12
        if known.any():
            _fit_output(correction, at, rows[known], column[known])
    return correction
