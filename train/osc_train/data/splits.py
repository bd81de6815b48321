"""Parts of a table that share no group of rows."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from osc_train.data.examples import Examples
from osc_train.data.identity import first_spellings, scaffolds
from osc_train.data.replicates import material_numbers

FOLDS = 5
FEWEST_FOLDS = 3


def rows_by(keys: Sequence[Hashable]) -> dict[Any, list[int]]:
    """Return each key with the rows that have it."""
    groups = defaultdict(list)
    for row, key in enumerate(keys):
        groups[key].append(row)
    return dict(groups)


def split_by(groups: Sequence[Hashable], shares: Sequence[float], seed: int) -> NDArray[np.intp]:
    """Return each row's part. Groups stay whole: the largest go first, where most is missing."""
    shuffled = list(rows_by(groups).values())
    np.random.default_rng(seed).shuffle(shuffled)
    wanted = [share * len(groups) for share in shares]
    missing, parts = wanted.copy(), np.empty(len(groups), np.intp)
    for rows in sorted(shuffled, key=len, reverse=True):
        needs = [(m >= len(rows)) + m / w for m, w in zip(missing, wanted, strict=True)]
        parts[rows] = part = needs.index(max(needs))
        missing[part] -= len(rows)
    return parts


def _groupings(examples: Examples) -> Iterator[tuple[list[int], str]]:
    """Yield ways to group the rows, the most demanding first."""
    *others, last = (column.tolist() for column in examples.smiles.T)
    yield scaffolds(last), "scaffold"
    for first in others:
        yield first_spellings(last).tolist(), "the second molecule, as there are too few scaffolds"
        yield first_spellings(first).tolist(), "the first molecule, as the second varies too little"


def _is_balanced(parts: NDArray[np.intp], shares: Sequence[float]) -> bool:
    sizes = np.bincount(parts, minlength=len(shares))
    return bool((sizes >= np.array(shares) * len(parts) / 2).all())


def _by_chance(
    examples: Examples, shares: Sequence[float], seed: int
) -> tuple[NDArray[np.intp], str]:
    parts = split_by(material_numbers(examples).tolist(), shares, seed)
    what = "molecule" if examples.smiles.shape[1] == 1 else "pair"
    return parts, f"{what}, as there are too few scaffolds"


def split_materials(
    examples: Examples, shares: Sequence[float], seed: int
) -> tuple[NDArray[np.intp], str]:
    """Return each row's part, and what no two parts share: a scaffold if the sizes allow it."""
    for groups, by in _groupings(examples):
        if _is_balanced(parts := split_by(groups, shares, seed), shares):
            return parts, by
    return _by_chance(examples, shares, seed)


def material_folds(examples: Examples, seed: int) -> tuple[NDArray[np.intp], str]:
    """Return the same for folds. There are fewer than five if there are very few groups."""
    for groups, by in _groupings(examples):
        count = max(min(len(set(groups)), FOLDS), FEWEST_FOLDS)
        shares = [1 / count] * count
        if _is_balanced(parts := split_by(groups, shares, seed), shares):
            return parts, by
    return _by_chance(examples, [1 / FOLDS] * FOLDS, seed)
