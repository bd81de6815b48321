"""Every combination of the rows of some tables, such as donors, acceptors and solvents."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from osc_screen.predict.encoded import Encoded, Rows


class Side(NamedTuple):
    """A side is one of the head's inputs: a role or a condition."""

    table: int
    """The number of the table whose column it is."""
    encoded: Encoded


@dataclass(frozen=True)
class Crossing:
    """The combinations are counted with the first table outermost.

    Listed pairs are one table with two sides, and a table of one row goes with every row.
    """

    sizes: Sequence[int]
    """The number of rows of each table."""
    sides: Sequence[Side]
    """One for each role, and then one for each condition."""

    def __len__(self) -> int:
        return math.prod(self.sizes)

    def rows_of(self, combinations: Rows) -> list[Rows]:
        """Return, for each table, the rows that these combinations take from it."""
        rows, first_row = [], np.zeros(len(combinations), np.intp)
        for size in reversed(self.sizes[1:]):
            own = first_row
            if size > 1:
                combinations, own = np.divmod(combinations, size)
            rows.append(own)
        return [combinations, *reversed(rows)]
