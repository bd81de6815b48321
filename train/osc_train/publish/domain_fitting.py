"""Learns a model's domain from its training molecules, and sets its bounds on held-out ones."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from osc_featurize import CURRENT_FAMILY, Batch, Featurizer, Texts
from osc_featurize.molecule.elements import SYMBOLS
from osc_featurize.tensors.batch import ENDLESS
from osc_featurize.tensors.layout import RADIUS
from osc_screen.model.domain import Domain, bond_name, bonds_of, decode_keys, encode_keys
from osc_screen.model.reasons import Reason, reason_of
from osc_train.data.dataset import Dataset

BATCH_ATOMS = 200_000
MOST_HELD_OUT = 50_000
MOST_REFUSED_AS_UNSEEN = 0.02
"""Of held-out molecules. If a rule refuses more, the data are sparse, not the molecules odd."""
NOVELTY_QUANTILE = 0.95
LEAST_NOVELTY = 0.25
ROLE_SWAP_QUANTILE = 0.99
LEAST_ROLE_SWAP_SCORE = 0.04
SIZE_MARGIN = 0.15

Flags = NDArray[np.bool_]


def batches_of(smiles: Sequence[str], family: str = CURRENT_FAMILY) -> Iterator[Batch]:
    """Featurize molecules as a model of this family sees them, for checking their domain."""
    return Featurizer(family, merge=family != "cage").batches(Texts.of(smiles), BATCH_ATOMS)


def _stricter_domains(smiles: Sequence[str], family: str) -> list[Domain]:
    """Return ever stricter domains of these molecules. The first asks nothing of environments."""
    keys = [np.empty(0, np.uint64)] * (RADIUS + 1)
    elements: set[int] = set()
    bonds: set[int] = set()
    parts = []
    for batch in batches_of(list(dict.fromkeys(smiles)), family):
        keys = [np.union1d(old, new) for old, new in zip(keys, batch.environment_keys, strict=True)]
        elements.update(batch.elements.tolist())
        bonds.update(np.unique(bonds_of(batch)).tolist())
        parts.append(batch.facts)
    facts, nothing = np.concatenate(parts), encode_keys(np.zeros(1, np.uint64))
    bare = Domain(
        elements=[SYMBOLS[element] for element in sorted(elements)],
        min_atoms=math.floor(facts["atoms"].min() * (1 - SIZE_MARGIN)),
        max_atoms=math.ceil(facts["atoms"].max() * (1 + SIZE_MARGIN)),
        # A stray salt or radical in a table does not teach a model what such things do.
        max_fragments=int(np.quantile(facts["fragments"], 0.95, method="lower")),
        radicals=bool(facts["radical"].mean() > 0.05),
        strict_radius=None,
        max_novelty=1.0,
        strict_keys=nothing,
        novelty_keys=nothing,
        polymers=bool(facts["polymer"].any()),
        molecules=not facts["polymer"].all(),
    )
    familiar = replace(bare, novelty_keys=encode_keys(keys[RADIUS]))
    bonded = replace(familiar, bonds=[bond_name(bond) for bond in sorted(bonds - {0})])
    strict = [replace(bonded, strict_radius=r, strict_keys=encode_keys(keys[r])) for r in (0, 1)]
    return [bare, familiar, bonded, *strict]


@dataclass(frozen=True)
class _Trial:
    """Held-out molecules of one role, as the domains of the other molecules judge them."""

    domains: list[Domain]
    batches: list[Batch]

    def reasons(self, strictness: int) -> NDArray[np.int32]:
        codes = [self.domains[strictness].check(batch) for batch in self.batches]
        return np.asarray(reason_of(np.concatenate(codes)))

    def novelty(self, judge: _Trial | None = None) -> NDArray[np.float64]:
        familiar = (judge or self).domains[1]
        return np.concatenate([familiar.novelty(batch) for batch in self.batches])


def _bound(scores: list[NDArray[np.float64]], quantile: float, least: float) -> tuple[float, Flags]:
    """Return a bound on all trials' scores, and which of them pass a bound set without their own.

    A single trial has no others, and is judged by the bound that it set.
    """

    def bound_of(some: list[NDArray[np.float64]]) -> float:
        return max(float(np.quantile(np.concatenate(some), quantile, method="higher")), least)

    passes = [
        own <= bound_of(scores[:at] + scores[at + 1 :] or scores) for at, own in enumerate(scores)
    ]
    return bound_of(scores), np.concatenate(passes)


def _choose_domain(domains: list[Domain], trials: list[_Trial]) -> tuple[Domain, Flags]:
    """Return the strictest domain that the held-out molecules allow, and which it admits."""
    if not trials:
        return replace(domains[1], max_novelty=LEAST_NOVELTY), np.empty(0, np.bool_)
    chosen, admitted = 1, np.empty(0, np.bool_)
    for strictness in range(1, len(domains)):
        reasons = np.concatenate([trial.reasons(strictness) for trial in trials])
        if np.isin(reasons, (Reason.BOND, Reason.ENVIRONMENT)).mean() <= MOST_REFUSED_AS_UNSEEN:
            chosen, admitted = strictness, reasons == Reason.NONE
    bound, is_near = _bound([t.novelty() for t in trials], NOVELTY_QUANTILE, LEAST_NOVELTY)
    return replace(domains[chosen], max_novelty=bound), admitted & is_near


def fit_domain(
    train: Sequence[str], held_out: Sequence[str], family: str = CURRENT_FAMILY
) -> Domain:
    """Return the domain of the training molecules, with bounds that suit the held-out ones."""
    domains = _stricter_domains(train, family)
    return _choose_domain(domains, [_Trial(domains, list(batches_of(held_out, family)))])[0]


def fit_domains(
    data: Dataset, environments: bool = True, family: str = CURRENT_FAMILY
) -> tuple[list[Domain], Flags]:
    """Return a domain for each role, and which held-out examples are ok.

    With folds, the flags are in the order of `train`, and each fold is judged by bounds that the
    others set. Without `environments`, only elements, size, fragments and radicals count.
    """
    whole = [_stricter_domains(column.tolist(), family) for column in data.train.smiles.T]
    if not environments:
        return [domains[0] for domains in whole], np.ones(len(data.train), np.bool_)
    splits = [(data.train, data.valid.sample(MOST_HELD_OUT))] if data.valid else []
    if data.folds is not None:
        splits = [
            (data.train[data.folds != fold], data.train[data.folds == fold])
            for fold in np.unique(data.folds)
        ]
    trials = [
        [
            _Trial(
                own
                if seen is data.train
                else _stricter_domains(seen.smiles[:, role].tolist(), family),
                list(batches_of(held_out.smiles[:, role].tolist(), family)),
            )
            for seen, held_out in splits
        ]
        for role, own in enumerate(whole)
    ]
    chosen = [_choose_domain(*both) for both in zip(whole, trials, strict=True)]
    domains, is_ok = [domain for domain, _ in chosen], np.all([ok for _, ok in chosen], axis=0)
    if len(domains) == 2 and splits:
        for role in range(2):
            # How much newer is each molecule in its own role than in the other?
            role_swap_scores = [
                own.novelty() - own.novelty(judge=other)
                for own, other in zip(trials[role], trials[1 - role], strict=True)
            ]
            bound, passes = _bound(role_swap_scores, ROLE_SWAP_QUANTILE, LEAST_ROLE_SWAP_SCORE)
            other_keys = domains[1 - role].novelty_keys
            domains[role] = replace(
                domains[role], other_role_keys=other_keys, max_role_swap_score=bound
            )
            is_ok &= passes
    if data.folds is not None:
        is_ok = is_ok[data.folds.argsort(kind="stable").argsort()]
    return domains, is_ok


def widened(domain: Domain, smiles: Sequence[str], family: str = CURRENT_FAMILY) -> Domain:
    """Return a domain that admits what `domain` does, these molecules, and mixtures of their parts.

    A rule about roles, conjugation or side chains stays only if these molecules obey it.
    """
    _, _, _, *strict = own = _stricter_domains(smiles, family)
    new = own[-1] if domain.strict_radius is None else strict[domain.strict_radius]

    def joined(old_keys: str, new_keys: str) -> str:
        return encode_keys(np.concatenate((decode_keys(old_keys), decode_keys(new_keys))))

    has_strict_rule = domain.strict_radius is not None
    wider = replace(
        domain,
        elements=sorted({*domain.elements, *new.elements}, key=SYMBOLS.index),
        min_atoms=min(domain.min_atoms, new.min_atoms),
        max_atoms=max(domain.max_atoms, new.max_atoms),
        max_fragments=max(domain.max_fragments, new.max_fragments),
        radicals=domain.radicals or new.radicals,
        strict_keys=joined(domain.strict_keys, new.strict_keys)
        if has_strict_rule
        else domain.strict_keys,
        novelty_keys=joined(domain.novelty_keys, new.novelty_keys),
        bonds=domain.bonds and sorted({*domain.bonds, *(new.bonds or ())}),
        polymers=domain.polymers or new.polymers,
        molecules=domain.molecules or new.molecules,
    )
    batches = list(batches_of(smiles, family))
    for reason, lifted in _LIFTED.items():  # in falling order of precedence, so that none is hidden
        if any((reason_of(wider.check(batch)) == reason).any() for batch in batches):
            wider = replace(wider, **lifted)
    return wider


_LIFTED: dict[Reason, dict[str, Any]] = {
    Reason.CONJUGATION: {"min_pi_system": 0},
    Reason.BROKEN_BACKBONE: {"broken_backbones": True},
    Reason.ROLE: {"role": None},
    Reason.INSOLUBLE: {"largest_bare_system": ENDLESS},
}
