"""Reads the published tables of measured cells as they are, into rows of one shape."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import numpy as np

from osc_screen.materials import find
from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable
from osc_train.data.examples import Floats
from osc_train.networks.cell import FIGURES, LEVELS

UNKNOWN = ""
"""Stands for a partner that a table does not give."""


class Donors(Enum):
    """What a table's donors are."""

    POLYMERS = auto()
    MOLECULES = auto()
    EITHER = auto()


@dataclass(frozen=True)
class Rows:
    """One table's cells."""

    name: str
    donors: list[str]
    acceptors: list[str]
    numbers: Floats
    """FIGURES, the donor's LEVELS and the acceptor's; NaN where the table has none."""
    donors_are: Donors


# The donor's and the acceptor's SMILES columns, and then the columns of the numbers.
_COLUMNS = {
    "as_published/pfd": ("SMILES|", "PCE_max(%)|Voc|Jsc|FF|HOMO|LUMO|bandgap"),
    "as_published/nfa_pd": (
        "p(SMILES)|n(SMILES)",
        "PCE_max(%)|Voc(V)|Jsc(mA/cm2)|FF|HOMO_n(eV)_2|'-LUMO_n(eV)_2|Eg_n(eV)_2"
        "|HOMO_n(eV)|'-LUMO_n(eV)|Eg_n(eV)",
    ),
    "as_published/opv2d": (
        "Donor SMILES|Acceptor SMILES",
        "PCE|Voc|Jsc|FF|HOMO_D|LUMO_D|Eg_D|HOMO_A|LUMO_A|Eg_A",
    ),
    "as_published/hopv": ("smiles|", "||||HOMO|LUMO|optical_gap"),
    "more_cells/pairs": ("donor|acceptor", "pce"),
    "more_cells/acceptors": ("|smiles", "pce"),
    "more_cells/small_donors": ("smiles|", "pce"),
    "more_cells/polymer_cells": (
        "donor_smiles|acceptor_smiles",
        "power conversion efficiency|open circuit voltage|short circuit current|fill factor",
    ),
}
_DONORS_ARE = {
    "pfd": Donors.POLYMERS,
    "nfa_pd": Donors.POLYMERS,
    "hopv": Donors.MOLECULES,
    "small_donors": Donors.MOLECULES,
}
_ONE_NUMBER = re.compile(r"[='~ -]*(\d*\.?\d+)\s*(±[\s\d.]+)?(%|V|mA\D+2\D?)?[' ]*")
_FULLERENES = {
    "PC71BM": r"PC7[01]BM|.?70.?PCBM|PCBM.?70.?|.?6.6.?-?phenyl-?C71-?butyricacidmethylester",
    "PC61BM": r"PC(6[01])?BM|.?60.?PCBM|.?6.6.?-?phenyl-?C61-?butyricacidmethylester",
    "ICBA": r"IC(60)?BA",
    "C60": "C60",
    "C70": "C70",
}


def fullerene(name: str) -> str:
    """Return the SMILES of a fullerene as a table names it, or UNKNOWN."""
    plain = re.sub(r"[\s_{}=']", "", name)
    for known, spellings in _FULLERENES.items():
        if re.fullmatch(spellings, plain) and (material := find(known)):
            return material.smiles
    return UNKNOWN


def _mined_number(cell: str, figure: str) -> float:
    """Read a number that was mined from a paper's text. Ranges and limits are no labels."""
    if not (match := _ONE_NUMBER.fullmatch(cell)):
        return np.nan
    value, unit = float(match[1]), match[3]
    if figure == "pce" and not unit:
        return 100 * value if value < 0.2 else np.nan
    return value / 100 if figure == "ff" and value > 1 else value


def _read(data_folder: Path, path: str) -> Rows:
    roles, columns = (text.split("|") for text in _COLUMNS[path])
    name, request = Path(path).name, ColumnRequest(None, tuple(filter(None, roles)))
    table = LabelledTable.read(str(data_folder / f"{path}.csv"), request)
    count = len(table.records)
    donors, acceptors = (table.cells(role) if role else [UNKNOWN] * count for role in roles)
    numbers = np.full((count, len(FIGURES) + 2 * len(LEVELS)), np.nan, np.float32)
    for at, column in enumerate(columns):
        if name == "polymer_cells":
            numbers[:, at] = [_mined_number(cell, FIGURES[at]) for cell in table.cells(column)]
        elif column:
            numbers[:, at] = table.labels(column)[0]
    if name in ("nfa_pd", "opv2d"):
        # Where these give LUMO - HOMO again, the gap is electrochemical, and often not optical.
        homo, lumo, gap = (np.abs(numbers[:, len(FIGURES) + at :: 3]) for at in range(3))
        numbers[:, len(FIGURES) + 2 :: 3][np.abs(homo - lumo - gap) < 0.015] = np.nan
    if name == "pfd":  # it does not say which fullerene, and this one was the usual choice
        acceptors = [fullerene("PC71BM")] * count
    elif name == "polymer_cells":
        names = table.cells("acceptor")
        acceptors = [fullerene(own) or given for own, given in zip(names, acceptors, strict=True)]
    elif name == "hopv":
        # Its side chains are cut down to methyl. That hides a polymer's ends, and says nothing of
        # a cell, so only the small molecules' levels are kept.
        numbers[np.array(table.cells("construction")) != "molecule"] = np.nan
    return Rows(name, donors, acceptors, numbers, _DONORS_ARE.get(name, Donors.EITHER))


def read_tables(data_folder: Path) -> Iterator[Rows]:
    """Yield the rows of each table."""
    return (_read(data_folder, path) for path in _COLUMNS)
