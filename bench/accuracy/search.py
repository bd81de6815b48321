"""Counts how many of a space's true best 100 designs a search finds by scoring 0.2% of it.

    python -m bench.accuracy.search

Each space is first scored whole, which takes about half a minute and is kept in build/search.
The searches then look their designs up in that table. Beside osc-design's search stand random
picks, and Thompson sampling with a normal belief about each part (Klarich et al. 2024).
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from numpy.typing import NDArray

from bench.measuring import print_table
from osc_featurize.fragments.library import UNUSED, Choices
from osc_screen import Screener, arrow
from osc_screen.design import Designer, Space
from osc_screen.design.bundled import SPACES
from osc_screen.design.files import Given
from osc_screen.design.search.history import Goal
from osc_screen.design.search.rounds import Search
from osc_screen.model.folder import checksum

TOP, SHARE = 100, 0.002
CACHE = Path("build/search")

Rows = NDArray[np.intp]


def thinned(name: str, steps: dict[int, int], partner: str | None = None, start: int = 0) -> Space:
    """Return a bundled space with only every so-many-th part in some of its lists."""
    lists = {slot: Given(SPACES[name].parts[slot].path).read() for slot in steps}
    parts = {slot: dict(lists[slot][start::step]) for slot, step in steps.items()}
    return Space(name, parts, partners=partner)


class Case(NamedTuple):
    """This is a space, with a window on one column that the designs must lie in."""

    title: str
    space: Callable[[], Space]
    column: str = "pce"
    window: tuple[float, float] | None = None


CASES = [
    Case("Y-series acceptors with PM6", lambda: thinned("y-series", {2: 6, 4: 2}, "PM6")),
    Case("donor polymers with Y6", lambda: Space("donor-polymers", partners="Y6")),
    Case(
        "fused-ring acceptors, optical gap 1.40 to 1.42 eV",
        lambda: thinned("fused-ring", {2: 6, 5: 4}),
        "optical_gap",
        (1.40, 1.42),
    ),
]


class Table:
    """This holds the PCE and the window's number of every design, and NaN if out of domain."""

    def __init__(self, case: Case, model: str = "auto") -> None:
        self.space = space = case.space()
        self.windows = (case.window,) if case.window else ()
        columns = ["pce", case.column][: 1 + len(self.windows)]
        self.values = _score_all(Designer(space, Screener(model)), columns)
        self._radices = np.cumprod([1] + [len(axis.parts) + 1 for axis in space.axes[:-1]])
        keys = space.numbered(np.arange(space.size)) @ self._radices
        self._order = keys.argsort()
        self._keys = keys[self._order]
        self.qualifies = ~np.isnan(self.values[:, 0])
        for low, high in self.windows:
            self.qualifies &= (self.values[:, 1] >= low) & (self.values[:, 1] <= high)
        bar = np.sort(self.values[self.qualifies, 0])[-TOP]
        self._is_best = self.qualifies & (self.values[:, 0] >= bar)

    def rows(self, choices: Choices) -> Rows:
        """Return the designs' numbers."""
        return self._order[self._keys.searchsorted(choices @ self._radices)]

    def found(self, rows: Rows) -> int:
        """Return how many of the best 100 are among these designs. A tie with the last counts."""
        return min(int(self._is_best[np.unique(rows)].sum()), TOP)


def _score_all(designer: Designer, columns: list[str]) -> NDArray[np.float32]:
    identity = designer.space.checksum(), designer.screener.manifest, columns
    path = CACHE / f"{checksum(repr(identity).encode())[:16]}.npy"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        parts = [
            np.column_stack([arrow.floats_or_nan(batch[name]) for name in columns])
            for batch in designer.stream()
        ]
        np.save(path, np.vstack(parts))
    return np.asarray(np.load(path))


def our_search(table: Table, budget: int, seed: int) -> Rows:
    """Return the designs that osc-design --top 100 scores."""
    search, scored = Search(table.space, Goal(TOP, False, table.windows), budget, seed), []
    for choices in search.rounds():
        scored.append(table.rows(choices))
        values = table.values[scored[-1]]
        search.history.add(choices, values, ~np.isnan(values[:, 0]))
    return np.concatenate(scored)


def random_picks(table: Table, budget: int, seed: int) -> Rows:
    """Return distinct designs, all equally likely."""
    return np.random.default_rng(seed).choice(table.space.size, budget, replace=False)


def thompson_sampling(table: Table, budget: int, seed: int) -> Rows:
    """Try each part about three times, and then always those whose beliefs draw the highest.

    A design's reward is its PCE, less two standard deviations for each by which it misses the
    window. Out of domain, it is the lowest reward of the first trials.
    """
    space, rng = table.space, np.random.default_rng(seed)
    lengths = [len(axis.parts) for axis in space.axes]
    rewards = table.values[:, 0].astype(float)
    for low, high in table.windows:
        missed = np.abs(table.values[:, 1] - table.values[:, 1].clip(low, high))
        rewards -= 2 * np.nanstd(rewards) * missed / np.nanstd(table.values[:, 1])
    columns = [rng.permutation(np.resize(np.arange(own), 3 * max(lengths))) for own in lengths]
    waiting = list(space.without_unused(np.column_stack(columns).astype(np.int32)))
    first = rewards[table.rows(np.array(waiting))]
    rewards = np.nan_to_num(rewards, nan=np.nanmin(first))
    sums = [np.full(length, np.nanmean(first)) for length in lengths]
    counts = [np.ones(length) for length in lengths]
    scored: set[int] = set()
    spread = float(np.nanstd(first))
    while len(scored) < budget:
        # If 64 draws in a row were all scored already, the beliefs are widened until one is new.
        for widening in (1.5**power for power in range(40)):
            if waiting:
                drawn = waiting.pop()[None]
            else:
                picks = [
                    rng.normal(s / n, widening * spread / np.sqrt(n), (64, len(n))).argmax(axis=1)
                    for s, n in zip(sums, counts, strict=True)
                ]
                drawn = space.without_unused(np.column_stack(picks).astype(np.int32))
            new = [
                pair for pair in zip(table.rows(drawn), drawn, strict=True) if pair[0] not in scored
            ]
            if new:
                break
        row, choices = new[0]
        scored.add(int(row))
        for axis in np.flatnonzero(choices != UNUSED):
            sums[axis][choices[axis]] += rewards[row]
            counts[axis][choices[axis]] += 1
    return np.array(list(scored))


METHODS = {"osc-design": our_search, "Thompson": thompson_sampling, "random": random_picks}


@click.command(help=__doc__)
@click.option("--seeds", default=5, show_default=True)
def main(seeds: int) -> None:
    """Print the mean and the fewest found over the seeds, for each space and method."""
    rows = []
    for case in CASES:
        table = Table(case)
        budget = math.floor(SHARE * table.space.size)
        row = {"space": case.title, "designs": table.space.size}
        row |= {"qualify": int(table.qualifies.sum()), "scored": budget}
        for name, method in METHODS.items():
            found = [table.found(method(table, budget, seed)) for seed in range(seeds)]
            row[name] = f"{np.mean(found):.1f} ({min(found)})"
        rows.append(row)
    print_table(f"Of the best {TOP}, found: mean (fewest) of {seeds} seeds", rows)


if __name__ == "__main__":
    main()
