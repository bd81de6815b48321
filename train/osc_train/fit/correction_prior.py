"""The kinds of effect that a correction looks for, and which of them a table shows."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from osc_train.fit.gaussian_process import Term, Variances, fit_variances, without_unproven
from osc_train.networks.condition_basis import Source
from osc_train.networks.correction import Correction, Factors

SLOPE, LEVEL, EFFECTS = range(3)
"""The bilinear forms: in the earlier prediction, in the materials, and in the conditions."""
# The share of the labels' variance that each kind of term is expected to explain.
MATERIAL, PAIR, CONDITION, INTERACTION = 0.2, 0.05, 0.002, 0.001


class Prior(NamedTuple):
    """These are the terms of one output's Gaussian process, and their fitted variances."""

    terms: list[Term]
    possible: Variances
    proven: Variances
    """The same, with 0 for the conditions that the labels do not call for."""
    of_materials: Tensor
    """The variance between materials."""
    of_conditions: Tensor
    """The variance of each condition's own effect."""


def _material_terms(level: Factors) -> list[Term]:
    """Return the terms of each molecule, and of the pair."""
    left_one, right_one = (torch.eye(1, side.shape[1])[0] for side in level)
    first, second = 1 - left_one, 1 - right_one
    terms = [Term(LEVEL, first, right_one, MATERIAL)]
    if second.any():
        terms += [Term(LEVEL, left_one, second, MATERIAL), Term(LEVEL, first, second, PAIR)]
    return terms


def _overall_terms(level: Factors) -> list[Term]:
    """Return the terms of a constant shift, and of a slope on the earlier prediction."""
    left_one, right_one = (torch.eye(1, side.shape[1])[0] for side in level)
    return [
        Term(LEVEL, left_one, right_one, MATERIAL),
        Term(SLOPE, torch.ones(1), torch.ones(1), PAIR),
    ]


def _condition_terms(correction: Correction, condition: int) -> list[Term]:
    """Return the terms of an empty cell, of the condition's effect, and of that for each role."""
    config, basis = correction.config, correction.conditions
    sizes = torch.tensor([1, *config.centres, config.condition_features])
    one, *roles, _ = torch.eye(len(sizes)).repeat_interleave(sizes, dim=1)
    is_own, is_value = basis.condition == condition, basis.source != Source.EMPTY.value
    empty, values = (is_own & ~is_value).float(), (is_own & is_value).float()
    terms = [Term(EFFECTS, one, empty, INTERACTION), Term(EFFECTS, one, values, CONDITION)]
    return terms + [Term(EFFECTS, role, values, INTERACTION) for role in roles if role.sum() > 1]


def fit_prior(
    correction: Correction, forms: Sequence[Factors], noisy: Tensor, labels: Tensor
) -> Prior:
    """Choose and weigh the terms for one output. The arguments are those of `fit_variances`."""
    terms = _material_terms(forms[LEVEL])
    material_count = len(terms)
    terms += _overall_terms(forms[LEVEL])
    own_effects, groups = [], []
    for condition in range(correction.config.conditions):
        start = len(terms)
        terms += _condition_terms(correction, condition)
        own_effects.append(start + 1)
        groups += [[start], list(range(start + 1, len(terms)))]
    possible = proven = fit_variances(forms, terms, noisy, labels)
    if groups:
        proven = without_unproven(groups, forms, terms, possible, noisy @ possible.noises, labels)
    strengths = [proven.factors[at] * terms[at].right for at in own_effects if proven.factors[at]]
    if len(strengths) > 1:
        # Two conditions are likely to interact in proportion to their own effects.
        right = torch.stack(strengths).sum(dim=0)
        left = torch.cat((torch.zeros(1 + sum(correction.config.centres)), right))
        terms.append(Term(EFFECTS, left, right, CONDITION))
        is_proven = torch.cat((proven.factors > 0, torch.tensor([True])))
        possible = fit_variances(forms, terms, noisy, labels)
        proven = possible._replace(factors=possible.factors * is_proven)
    of_materials = possible.terms[:material_count].sum()
    return Prior(terms, possible, proven, of_materials, possible.terms[own_effects])
