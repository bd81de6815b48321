"""The domain's rules, each on a molecule that breaks it alone."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from osc_featurize import CURRENT_FAMILY, Featurizer, Texts, featurize
from osc_screen.model.domain import Domain, DomainCheck, Role, encode_keys

BITHIOPHENE, CHAINED = "c1csc(-c2cccs2)c1", "CCCCCCc1ccc(-c2cccs2)s1"
POLYTHIOPHENE, BROKEN = "*c1ccc(*)s1", "*Cc1ccc(C*)s1"


def keys_of(smiles, radius):
    return encode_keys(featurize(smiles, CURRENT_FAMILY).environment_keys[radius])


LENIENT = Domain(
    elements=["C", "N", "O", "S"],
    min_atoms=1,
    max_atoms=99,
    max_fragments=1,
    radicals=False,
    strict_radius=None,
    max_novelty=1.0,
    strict_keys=keys_of([BITHIOPHENE], 1),
    novelty_keys=keys_of([BITHIOPHENE], 2),
    polymers=True,
)
AGAINST_METHYL = Role("has a methyl", keys_of(["CC"], 0), [-20], 1.0)
CASES = [
    ({}, "c1cc[se]c1", "unseen element Se"),
    ({}, "c1ccsc1.O", "several fragments"),
    ({}, "[CH2]c1cccs1", "a radical"),
    ({"max_atoms": 10}, CHAINED, "size: 16 heavy atoms where the model knows 1 to 10"),
    ({"min_atoms": 10}, "c1ccsc1", "size: 5 heavy atoms where the model knows 10 to 99"),
    ({"bonds": ["C-C", "C-S"]}, "c1ccoc1", "unseen bond C-O"),
    ({"strict_radius": 1}, "c1ccoc1", "unseen atom environment around O"),
    ({"max_novelty": 0.5}, "c1ccccc1", "far from all training molecules"),
    ({"polymers": False}, POLYTHIOPHENE, "a polymer, where the model knows only molecules"),
    ({"broken_backbones": False}, POLYTHIOPHENE, ""),
    ({"broken_backbones": False}, BROKEN, "the polymer's backbone is not conjugated"),
    ({"min_pi_system": 10}, "c1ccsc1Cc1cccs1", "too little conjugation: 5 atoms"),
    (
        {"largest_bare_system": 10, "min_chain_share": 0.4},
        "c1csc(-c2ccc(C=C)s2)c1",
        "too few solub",
    ),
    ({"largest_bare_system": 10, "min_chain_share": 0.4}, "CCCCCCc1ccc(-c2ccc(C=C)s2)s1", ""),
    ({"role": AGAINST_METHYL}, CHAINED, "has a methyl"),
    (
        {"other_role_keys": keys_of(["c1ccoc1"], 2), "max_role_swap_score": 0.5},
        "c1ccoc1",
        "more like the other",
    ),
]


@pytest.mark.parametrize("merge", [True, False])
@pytest.mark.parametrize(("limits", "smiles", "words"), CASES)
def test_a_rule_refuses_only_what_breaks_it(limits, smiles, words, merge):
    domain = replace(LENIENT, **limits)
    batch = Featurizer(merge=merge).batch(Texts.of([BITHIOPHENE, smiles]))
    admitted, judged = domain.check(batch).tolist()
    assert admitted == 0
    assert domain.explain(judged).startswith(words)
    assert bool(judged) == bool(words)


def test_scores_are_shares_of_a_molecules_atoms():
    batch = featurize([BITHIOPHENE, "c1ccccc1", CHAINED], CURRENT_FAMILY)
    assert LENIENT.novelty(batch).tolist()[:2] == [0, 1]
    assert AGAINST_METHYL.scores(batch).tolist() == [1, 1, 1 - 20 / 10]
    only_polymers = replace(LENIENT, molecules=False)
    assert "knows only polymers" in only_polymers.explain(only_polymers.check(batch)[0])


def test_domains_that_are_checked_together_do_not_affect_each_other():
    batch = featurize([smiles for _, smiles, _ in CASES] + ["", "C1CC"], CURRENT_FAMILY)
    domains = [replace(LENIENT, **limits) for limits, _, _ in CASES]
    for start in range(len(domains) - 3):
        four = domains[start : start + 4]
        np.testing.assert_equal(DomainCheck(four).codes(batch), [d.check(batch) for d in four])
    copied = pickle.loads(pickle.dumps(domains[-1]))
    np.testing.assert_equal(copied.check(batch), domains[-1].check(batch))
