"""The search itself: a random round, and then rounds of the most promising swaps of parts."""

from collections.abc import Iterator

import numpy as np

from osc_featurize.fragments.library import UNUSED, Choices
from osc_screen.design.search.history import Goal, History
from osc_screen.design.search.promise import Promise
from osc_screen.design.search.surrogate import Terms
from osc_screen.design.space import Space

FEWEST_SOUGHT = 100
"""Looking for fewer designs than this would end on the first hill that the search finds."""
FIRST_PASS = 30_000
ROUNDS_A_PASS = 30
SMALLEST_ROUND = 12
RANDOM_SHARE = 0.12
EXPLORING_SHARE = 0.7
SETTLED = 0.002
"""A pass that raises the best scores by less than this share of the scores' scatter is the last."""
PARENTS = 200
CANDIDATES = 8000
MOST_DRAWN = 300_000


class Search:
    """A search works in passes. Each explores first, and then collects the best that it has seen.

    Each pass doubles the number of designs scored, until one finds nothing better or the budget
    is spent. Before asking `rounds` for the next round, add the last one's results to `history`.
    Shard I of N searches only its own Nth of the designs, which is spread all over the space.
    """

    def __init__(
        self, space: Space, goal: Goal, budget: int, seed: int, shard: tuple[int, int] = (0, 1)
    ) -> None:
        self._space, self._budget = space, budget
        self._shards = shard[1]
        self._rng = np.random.default_rng(seed)
        self._lengths = [len(axis.parts) for axis in space.axes]
        self._terms = Terms(self._lengths)
        goal = goal._replace(top=max(goal.top, min(FEWEST_SOUGHT, budget // 20)))
        self.history = History(goal, len(space.axes), self._rng, shard)

    def rounds(self) -> Iterator[Choices]:
        """Yield the designs to score next. None comes twice, and all together keep the budget."""
        history = self.history
        end = min(max(FIRST_PASS, 20 * history.goal.top, 5 * sum(self._lengths)), self._budget)
        yield self._random(max(int(end * RANDOM_SHARE), 1))
        known = history.values[history.eligible, 0]
        scatter = float(known.std()) if len(known) else 0.0
        start, before = 0, history.best_scores
        while start < self._budget:
            size = max((end - start) // ROUNDS_A_PASS, SMALLEST_ROUND)
            while len(history) < end:
                boldness = max(1 - (len(history) - start) / (end - start) / EXPLORING_SHARE, 0)
                choices = self._next_round(min(size, end - len(history)), boldness)
                if not len(choices):
                    return
                yield choices
            after = history.best_scores
            # A pass that found more designs within the windows has made progress in any case.
            is_comparable = start > 0 and len(before) == len(after)
            if is_comparable and (after - before).sum() <= SETTLED * scatter * len(after):
                return
            start, end, before = end, min(2 * end, self._budget), after

    def _to_draw(self, count: int) -> int:
        """Return how many designs to draw, since some are tried already or are another shard's."""
        return max(min(max(count, CANDIDATES) * self._shards, MOST_DRAWN), count)

    def _random(self, count: int) -> Choices:
        """Return at most `count` untried designs, in which a list's parts come equally often."""
        drawn = self._to_draw(count)
        columns = [
            np.concatenate([self._rng.permutation(length) for _ in range(drawn // length + 1)])
            for length in self._lengths
        ]
        choices = np.column_stack([column[:drawn] for column in columns]).astype(np.int32)
        choices = self._space.without_unused(choices)
        return choices[self.history.untried(choices)[:count]]

    def _next_round(self, count: int, boldness: float) -> Choices:
        history = self.history
        if not history.eligible.any():
            return self._random(count)
        promise = Promise(self._terms, history, boldness)
        elite = history.choices[history.eligible][: max(PARENTS, count // 4)]
        pool, promises, parents = elite[:0], np.empty(0), elite
        for _ in range(2):  # the second time, the most promising candidates are the parents
            both = np.vstack((pool, self._children(parents, elite, self._to_draw(3 * count))))
            children = both[history.untried(both)[len(pool) :]]
            pool, promises = np.vstack((pool, children)), np.append(promises, promise.of(children))
            order = (-promises).argsort(kind="stable")[: max(20 * min(count, 400), 2 * count)]
            pool, promises = pool[order], promises[order]
            if not len(pool):
                return self._random(count)
            parents = pool[: len(elite)]
        return pool[promise.pick(pool, promises, count)]

    def _children(self, parents: Choices, elite: Choices, count: int) -> Choices:
        """Give each child one random part, and now and then a part of another good design."""
        rng, rows = self._rng, np.arange(count)
        children = parents[(rng.random(count) ** 2 * len(parents)).astype(np.intp)]
        random = self._space.random(count, rng)
        mates = elite[rng.integers(len(elite), size=count)]
        mates = np.where(mates == UNUSED, random, mates)
        inherits = (children == UNUSED) | (rng.random(children.shape) < 0.1)
        children = np.where(inherits, mates, children)
        chances = np.minimum(np.array(self._lengths) - 1, 100)
        axes = rng.choice(len(chances), count, p=chances / chances.sum())
        children[rows, axes] = random[rows, axes]
        return self._space.without_unused(children)
