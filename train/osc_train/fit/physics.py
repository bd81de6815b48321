"""Finds the laws that a table's labels keep, so that a model's outputs can keep them too."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from osc_train.data.examples import Floats
from osc_train.networks.head import HeadConfig
from osc_train.networks.laws import Laws

UNBOUNDED = 1e30
NEVER_NEGATIVE = ("pce", "voc", "jsc", "ff")
CELL = ("pce", "voc", "jsc", "ff")
LEVELS = ("homo", "lumo", "gap")
DIFFERENCES = (
    LEVELS,
    ("acceptor_homo", "donor_homo", "homo_offset"),
    ("acceptor_lumo", "donor_lumo", "lumo_offset"),
)
ROUNDING = 0.011  # eV
CELL_TOLERANCE = 0.05
"""Nine in ten rows must have a PCE within this share of Voc · Jsc · FF."""


def laws_of(names: Sequence[str], labels: Floats, before: Floats | None = None) -> Laws:
    """Return the laws that hold for the labels, [rows, outputs].

    Where no row has all the labels of a law, it holds if it does for `before`, an earlier model's
    predictions for the same rows.
    """
    names = [name.lower() for name in names]

    def evidence(law: Sequence[str]) -> Iterator[tuple[list[int], Floats]]:
        """Yield the law's outputs and the rows that can test it, if there are any."""
        if set(law) <= set(names):
            outputs = [names.index(name) for name in law]
            for numbers in (labels,) if before is None else (labels, before):
                rows = numbers[:, outputs]
                if len(rows := rows[~np.isnan(rows).any(axis=1)]):
                    yield outputs, rows
                    return

    differences = [
        outputs
        for law in DIFFERENCES
        for outputs, rows in evidence(law)
        if (np.abs(rows @ (1, -1, 1)) <= ROUNDING).all()
    ]
    cell: list[int] = []
    for outputs, rows in evidence(CELL):
        pce, product = rows[:, 0], rows[:, 1:].prod(axis=1)
        if np.isclose(product, pce, rtol=CELL_TOLERANCE, atol=0.02).mean() >= 0.9:
            cell = outputs
    limits = [_limits(name, column) for name, column in zip(names, labels.T, strict=True)]
    is_limited = any(low == 0 for low, _ in limits)
    return Laws(limits if is_limited else (), differences, cell)


def _limits(name: str, labels: Floats) -> tuple[float, float]:
    if name not in NEVER_NEGATIVE or (labels < 0).any():
        return -UNBOUNDED, UNBOUNDED
    return 0.0, UNBOUNDED


def physical(head: HeadConfig, targets: Sequence[str], labels: Floats) -> HeadConfig:
    """Return a head that keeps the labels' laws: no negative PCE, and gap = LUMO - HOMO."""
    laws = laws_of(targets, labels)
    levels = [law for law in laws.differences if targets[law[2]].lower() == "gap"]
    return replace(head, limits=laws.limits or head.limits, levels=(*levels, head.levels)[0])
