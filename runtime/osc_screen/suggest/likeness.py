"""How alike two experiments are, in their molecules and in their conditions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from osc_featurize import Texts
from osc_featurize.similarity.index import SimilarityIndex
from osc_screen import arrow

CONDITION_WEIGHT = 0.3
"""Two experiments that differ wholly in one condition are less alike by this share."""


class Likeness:
    """It is the product of a similarity for each role and each condition, from 0 to 1.

    Args:
        molecules: A column of SMILES for each role.
        conditions: [rows, 2 * conditions], as `encode_conditions` gives them: each cell's number or
            NaN, and then the number of its category.
    """

    def __init__(self, molecules: Sequence[Texts], conditions: NDArray[np.float32]) -> None:
        self._roles = []
        for column in molecules:
            distinct, rows = arrow.distinct(column)
            self._roles.append((distinct, SimilarityIndex(distinct), rows))
        numbers, self._categories = conditions[:, 0::2], conditions[:, 1::2]
        spans = np.fmax.reduce(numbers, initial=-np.inf) - np.fmin.reduce(numbers, initial=np.inf)
        self._numbers = numbers / np.where(spans > 0, spans, 1)

    def to(self, row: int) -> NDArray[np.float64]:
        """Return every row's likeness to this one."""
        likeness = np.ones(len(self._numbers))
        for distinct, index, rows in self._roles:
            likeness *= index.similarities([distinct[rows[row]]])[0][rows]
        gaps = np.nan_to_num(np.abs(self._numbers - self._numbers[row]))
        are_other_kinds = np.isnan(self._numbers) != np.isnan(self._numbers[row])
        gaps[are_other_kinds | (self._categories != self._categories[row])] = 1
        return np.asarray(likeness * (1 - CONDITION_WEIGHT * gaps).prod(axis=1))
