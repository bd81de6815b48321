"""Columns of molecules or conditions as vectors. Each distinct cell is encoded once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from osc_featurize import Texts
from osc_screen import arrow
from osc_screen.model.conditions import Condition
from osc_screen.parallel import ordered_map
from osc_screen.predict.status import Status, Verdict

MOLECULES_AT_ONCE = 512
REMEMBERED = 50_000

Rows = NDArray[np.intp]


class Finding(NamedTuple):
    """This is all that a row's verdict takes from one of its cells."""

    verdict: Verdict
    reacting_groups: tuple[int, ...] = ()


Encoding = tuple[NDArray[np.float32], Finding]


@dataclass(frozen=True)
class Encoded:
    """This is a column of one role's molecules, or of one condition's cells."""

    distinct: Rows
    """Each row's number among the distinct cells, which index `vectors` and `finding`."""
    vectors: NDArray[np.float32]
    finding: Rows
    """For each distinct cell, its index into `findings`."""
    findings: list[Finding]

    def __len__(self) -> int:
        return len(self.distinct)


def _encoded(rows: Rows, vectors: NDArray[np.float32], found: Sequence[Finding]) -> Encoded:
    places: dict[Finding, int] = {}
    finding = np.array([places.setdefault(item, len(places)) for item in found], np.intp)
    return Encoded(rows, vectors, finding, list(places))


def encode_cells(condition: Condition, cells: Texts) -> Encoded:
    """Encode the cells of a condition's column."""
    distinct, rows = arrow.distinct(cells)
    vectors, reasons = condition.judge([cell.decode(errors="replace") for cell in distinct])
    verdicts = [Verdict(Status.OUT_OF_DOMAIN if why else Status.OK, why) for why in reasons]
    return _encoded(rows, vectors, list(map(Finding, verdicts)))


def encode_usual(condition: Condition) -> Encoded:
    """Encode one row for a condition that was not given. Its note says what is assumed."""
    note = f"{condition.name} taken as {condition.usual or 'empty'}"
    vectors = condition.encode([condition.usual])
    return _encoded(np.zeros(1, np.intp), vectors, [Finding(Verdict(Status.OK, note))])


class MoleculeEncoder:
    """This encodes the molecules of one role, and remembers them from column to column."""

    def __init__(self, encode: Callable[[Texts], list[Encoding]], width: int, threads: int) -> None:
        self._encode, self._width, self._threads = encode, width, threads
        self._known: dict[bytes, Encoding] = {}

    def encode(self, texts: Texts) -> Encoded:
        """Encode a column. Only molecules that are not remembered go through the network."""
        distinct, rows = arrow.distinct(texts)
        if len(self._known) > REMEMBERED:
            self._known.clear()
        new = [smiles for smiles in distinct if smiles not in self._known]
        tasks = [new[at : at + MOLECULES_AT_ONCE] for at in range(0, len(new), MOLECULES_AT_ONCE)]
        results = ordered_map(
            lambda task: self._encode(Texts.from_items(task)),
            tasks,
            min(self._threads, len(tasks) or 1),
        )
        self._known.update(zip(new, chain.from_iterable(results), strict=True))

        found = [self._known[smiles] for smiles in distinct]
        vectors = np.array([vector for vector, _ in found], np.float32)
        vectors = vectors.reshape(len(found), self._width)
        return _encoded(rows, vectors, [finding for _, finding in found])
