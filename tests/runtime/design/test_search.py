"""The search, on scores whose best designs are known."""

import numpy as np
import pytest

from osc_screen.design import Space
from osc_screen.design.search import rounds
from osc_screen.design.search.history import Goal


def space_of(lengths):
    core = "".join(f"C([*:{n}])" for n in range(1, len(lengths) + 1)) + "C"
    return Space([core], {n: ["*C"] * length for n, length in enumerate(lengths, start=1)})


def searched(space, goal, budget, score):
    search, scored = rounds.Search(space, goal, budget, seed=0), []
    for choices in search.rounds():
        search.history.add(choices, *score(choices))
        scored.append(choices)
    return np.vstack(scored)


@pytest.mark.parametrize("lowest", [False, True])
def test_it_finds_the_best_that_are_eligible_and_in_the_window(lowest):
    space, rng = space_of([30, 30, 20, 10]), np.random.default_rng(1)
    effects = rng.normal(size=(4, 30, 2))

    def score(choices):
        own = effects[np.arange(4), choices[:, 1:]]
        values = own.sum(axis=1) + 0.3 * own[:, 0] * own[:, 1]
        return values.astype(np.float32), choices[:, 1] % 3 > 0

    def best(choices):
        values, eligible = score(choices)
        scores = values[eligible & (np.abs(values[:, 1]) <= 0.5), 0]
        return set(np.sort(scores if lowest else -scores)[:50].tolist())

    scored = searched(space, Goal(50, lowest, ((-0.5, 0.5),)), 1500, score)
    assert len(np.unique(scored, axis=0)) == len(scored) == 1500
    assert len(best(scored) & best(space.numbered(np.arange(space.size)))) >= 47


@pytest.mark.parametrize("is_eligible", [True, False])
def test_it_stops_long_before_the_budget_once_nothing_improves(monkeypatch, is_eligible):
    monkeypatch.setattr(rounds, "FIRST_PASS", 2000)
    monkeypatch.setattr(rounds, "ROUNDS_A_PASS", 10)

    def score(choices):
        return choices.sum(axis=1, keepdims=True) / 1.0, np.full(len(choices), is_eligible)

    scored = searched(space_of([10] * 12), Goal(1), 5_000_000, score)
    assert len(scored) <= 8000
    assert (scored.sum(axis=1).max() == 9 * 12) == is_eligible


def test_a_budget_of_nearly_the_whole_space_ends():
    def score(choices):
        return np.zeros((len(choices), 1)), np.ones(len(choices), bool)

    assert len(searched(space_of([4, 5]), Goal(30), 19, score)) == 19
