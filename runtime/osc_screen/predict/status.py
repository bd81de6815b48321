"""Each row's status, and the note that goes with it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from osc_featurize import Batch
from osc_featurize.molecule.problems import FIRST_LIMIT
from osc_screen.model.domain import Domain

CAPPED = "* ends capped with methyl"
LOOKS_CAPPED = "looks like a capped repeat unit: if it is a polymer, use --repeat-units"

Flags = NDArray[np.bool_]


class Status(IntEnum):
    """The statuses are in rising order of gravity, and a pair has the graver of its two."""

    OK = 0
    OUT_OF_DOMAIN = 1
    TOO_LARGE = 2
    INVALID = 3

    def __str__(self) -> str:
        return self.name.lower()

    @property
    def is_read(self) -> bool:
        """Did the row's molecules reach the network?"""
        return self <= Status.OUT_OF_DOMAIN


class Verdict(NamedTuple):
    """A verdict is a status with its note. Unless the status is ok, the note begins with why."""

    status: Status
    note: str


def combine(parts: Iterable[Verdict]) -> Verdict:
    """Join the verdicts on the parts of one row. Only the notes of the gravest kind are kept."""
    parts = list(parts)
    status = max(part.status for part in parts)
    gravest = min(status, Status.TOO_LARGE)
    return Verdict(status, _join(*(part.note for part in parts if part.status >= gravest)))


@dataclass(frozen=True)
class Verdicts:
    """These are many rows' verdicts. Few differ, so a row holds only the number of its own."""

    number: NDArray[np.intp]
    distinct: Sequence[Verdict]

    @cached_property
    def status(self) -> NDArray[np.int8]:
        """This is each row's Status, as a number."""
        return np.array([verdict.status for verdict in self.distinct], np.int8).take(self.number)

    @property
    def is_ok(self) -> Flags:
        """Does the model vouch for the row?"""
        return np.asarray(self.status == Status.OK.value)

    @property
    def is_out_of_domain(self) -> Flags:
        """Was the row read, but found unlike what the model knows?"""
        return np.asarray(self.status == Status.OUT_OF_DOMAIN.value)

    @property
    def is_read(self) -> Flags:
        """Is the row either ok or out of domain?"""
        return self.status <= Status.OUT_OF_DOMAIN.value

    def of_row(self, row: int) -> Verdict:
        """Return one row's verdict."""
        return self.distinct[int(self.number[row])]

    def take(self, rows: NDArray[np.intp] | slice) -> Verdicts:
        """Return the verdicts on some of the rows."""
        return Verdicts(self.number[rows], self.distinct)

    @classmethod
    def of_batch(cls, batch: Batch, reasons: NDArray[np.int32], domain: Domain) -> Self:
        """Judge a batch's molecules, given the codes that `domain.check` gave them."""
        facts = batch.facts
        has_remark = facts["capped"] | facts["looks_capped"]
        codes = reasons.astype(np.int64) << 2 | has_remark << 1 | facts["capped"]
        problems = facts["problem"].astype(np.int64)
        codes = np.where(problems, -(problems << 32 | facts["detail"]), codes)
        for row in batch.messages:  # a code of its own, above all others
            codes[row] = (1 << 40) + row
        _, examples, number = np.unique(codes, return_index=True, return_inverse=True)
        return cls(number, [_judge(batch, row, int(reasons[row]), domain) for row in examples])

    @classmethod
    def concatenate(cls, parts: Sequence[Verdicts]) -> Self:
        """Join the verdicts on runs of rows that follow one another."""
        places: dict[Verdict, int] = {}
        numbers = []
        for part in parts:
            own = [places.setdefault(verdict, len(places)) for verdict in part.distinct]
            numbers.append(np.array(own, np.intp).take(part.number))
        return cls(np.concatenate(numbers), list(places))


def _judge(batch: Batch, row: int, reason: int, domain: Domain) -> Verdict:
    facts = batch.facts[row]
    if facts["problem"]:
        status = Status.TOO_LARGE if facts["problem"] >= FIRST_LIMIT else Status.INVALID
        return Verdict(status, batch.problem(int(row)) or "")
    remark = ""
    if facts["capped"]:
        remark = CAPPED
    elif facts["looks_capped"]:
        remark = LOOKS_CAPPED
    if reason:
        return Verdict(Status.OUT_OF_DOMAIN, _join(domain.explain(reason), remark))
    return Verdict(Status.OK, remark)


def _join(*notes: str) -> str:
    return "; ".join(filter(None, notes))
