"""Labelled molecules or pairs, and their batches. Only SMILES are kept: featurizing is cheap."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from osc_screen.model.conditions import Condition
from osc_screen.model.inputs import Inputs

Rows = NDArray[np.intp]
Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Examples:
    """These are rows to learn from or to test on: molecules by role, conditions and labels."""

    smiles: NDArray[Any]
    """[examples, roles] of str."""
    labels: Floats
    """[examples, targets], NaN where missing."""
    conditions: Floats | None = None
    """[examples, 2 * conditions], as `Condition.encode` gives them."""
    cells: NDArray[Any] | None = None
    """[examples, conditions] of str: the same conditions as they were typed."""

    @classmethod
    def of(
        cls, columns: Sequence[Sequence[str]], labels: Any = None, conditions: Floats | None = None
    ) -> Examples:
        """Make examples of a column of SMILES for each role, and one label or a row of them."""
        smiles = np.array(columns, dtype=object).reshape(len(columns), -1).T
        if labels is None:
            return cls(smiles, np.empty((len(smiles), 0), np.float32), conditions)
        labels = np.asarray(labels, np.float32)
        return cls(smiles, labels if labels.ndim == 2 else labels[:, None], conditions)

    def __len__(self) -> int:
        return len(self.smiles)

    def __getitem__(self, rows: Any) -> Examples:
        return replace(self, **{name: array[rows] for name, array in self._arrays().items()})

    def _arrays(self) -> dict[str, Any]:
        return {name: array for name, array in vars(self).items() if array is not None}

    def inputs(self, conditions: Sequence[Condition] = ()) -> Inputs:
        """Return the rows as a `Screener` takes them. `conditions` name the columns of `cells`."""
        cells = [] if self.cells is None else self.cells.T.tolist()
        named = {own.name: column for own, column in zip(conditions, cells, strict=True)}
        return Inputs.of(self.smiles.T.tolist(), named)

    def sample(self, most: int) -> Examples:
        """Return at most this many examples, in order, and the same ones each time."""
        if len(self) <= most:
            return self
        return self[np.sort(np.random.default_rng(0).permutation(len(self))[:most])]

    def __add__(self, other: Examples) -> Examples:
        own, others = self._arrays(), other._arrays()
        return Examples(**{name: np.concatenate((own[name], others[name])) for name in own})
