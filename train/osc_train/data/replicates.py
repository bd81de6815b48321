"""Finds the rows of the same molecules, and averages those that also have the same conditions."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from osc_train.data.examples import Examples
from osc_train.data.identity import first_spellings


def _numbered(columns: list[NDArray[np.intp]]) -> NDArray[np.intp]:
    numbers = np.zeros(len(columns[0]), np.intp)
    for column in columns:
        numbers = np.unique(numbers * len(numbers) + column, return_inverse=True)[1]
    return numbers


def material_numbers(examples: Examples) -> NDArray[np.intp]:
    """Number the distinct molecules, or the distinct pairs, and return each row's number."""
    return _numbered([first_spellings(column.tolist()) for column in examples.smiles.T])


def merge_replicates(
    examples: Examples, splits: NDArray[np.intp]
) -> tuple[Examples, NDArray[np.intp]]:
    """Average the replicates, and return them with their splits.

    Replicates in different splits go to the one with the lowest number, and only its labels count.
    So a row that is trained on is held out nowhere, and no held-out label is learnt.
    """
    columns = [material_numbers(examples)]
    if examples.conditions is not None:
        columns += [np.unique(own, return_inverse=True)[1] for own in examples.conditions.T]
    _, first, group = np.unique(_numbered(columns), return_index=True, return_inverse=True)
    merged = np.full(len(first), np.iinfo(np.intp).max)
    np.minimum.at(merged, group, splits)
    counts = ~np.isnan(examples.labels) & (splits == merged[group])[:, None]
    means = np.empty((len(first), examples.labels.shape[1]), np.float32)
    with np.errstate(invalid="ignore"):  # a target that none of the replicates has
        for at, (labels, known) in enumerate(zip(examples.labels.T, counts.T, strict=True)):
            means[:, at] = np.bincount(group, np.where(known, labels, 0)) / np.bincount(
                group, known
            )
    return replace(examples[first], labels=means), merged
