"""Tells from a sample of a table which of its columns hold SMILES."""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum
from itertools import zip_longest

from osc_featurize import featurize
from osc_featurize.molecule.record import Problem
from osc_screen.errors import ScreenError
from osc_screen.reading.comments import ERROR_VALUE, is_comment

Row = list[str]

PLACEHOLDER = re.compile(
    r"|[-—?]+|nan|#?n[/.]?[ad]\.?|null|none|tbd|unknown|no[ _].*"
    r"|(.*[ _])?(not|invalid|missing|error|failed)([ _].*)?"
    rf"|(?-i:{ERROR_VALUE.pattern})",
    re.IGNORECASE,
)
"""What people write in a cell that has no value."""
_SMILES_NAME = re.compile(
    r"smiles|^smi$|inchi$|^(structure|molecule|mol|compound)s?$", re.IGNORECASE
)
_LENIENT_FAMILY = "ringformer"
"""It reads a SMILES with any number of `*`, as the cores and parts of a design have."""
_NOT_EVEN_CLOSE = (
    Problem.EMPTY,
    Problem.STRAY_CHARACTER,
    Problem.MISPLACED_CHARACTER,
    Problem.AROMATIC_OUTSIDE_RING,
    Problem.UNKNOWN_ELEMENT,
    Problem.NO_HEAVY_ATOM,
)


class Evidence(IntEnum):
    """This says how sure it is that a cell, or a column, is meant as SMILES."""

    NONE = 0
    FAULTY = 1  # such as C1CC, but also the name CC3
    SHORT = 2  # such as CCO, but also FF or the solvent CB
    CLEAR = 3


def evidence_of(cells: Sequence[str]) -> list[Evidence]:
    """Return the evidence that each cell is a SMILES."""
    facts = featurize(cells, _LENIENT_FAMILY).facts[["problem", "atoms"]].tolist()
    found = []
    for cell, (problem, atoms) in zip(cells, facts, strict=True):
        if problem == Problem.NO_HEAVY_ATOM and "*" in cell and "[" in cell:
            found.append(Evidence.FAULTY)  # a part for osc-design, such as *[H]
        elif problem:
            found.append(Evidence.NONE if problem in _NOT_EVEN_CLOSE else Evidence.FAULTY)
        else:
            is_short = atoms <= 4 and cell.replace("/", "").replace("-", "").isalpha()
            found.append(Evidence.SHORT if is_short else Evidence.CLEAR)
    return found


def names_smiles(cell: str) -> int:
    """Return 2 for the header `smiles` itself, 1 for one such as `Donor SMILES`, and else 0."""
    if cell.lstrip("# ").lower() == "smiles":
        return 2
    return int(
        len(cell) <= 40 and bool(_SMILES_NAME.search(cell)) and not PLACEHOLDER.fullmatch(cell)
    )


def weigh_columns(records: Sequence[Row], names: Sequence[str] = ()) -> dict[int, Evidence]:
    """Return the columns that may hold SMILES. One that is named so need not show much."""
    found, inchis = {}, set()
    for at, (name, *cells) in enumerate(zip_longest(names, *records, fillvalue="")):
        filled = [cell for cell in cells if not PLACEHOLDER.fullmatch(cell)]
        seen = evidence_of([cell for cell in filled if not is_comment(cell)])
        best, hits = max(seen, default=Evidence.NONE), sum(map(bool, seen))
        if names_smiles(name) and (
            best >= Evidence.SHORT or ("smiles" in name.lower() and (best or not seen))
        ):
            found[at] = Evidence.CLEAR
        elif best and 2 * hits >= len(seen) - 2:
            found[at] = best
        if any(cell.startswith("InChI=") for cell in cells):
            inchis.add(at)
    others = {at: weight for at, weight in found.items() if at not in inchis}
    # InChI moves hydrogen atoms between tautomers, so a column of SMILES is preferred to it.
    return others if Evidence.CLEAR in others.values() else found


def likeliest(weights: Mapping[int, Evidence], count: int = 1) -> list[int]:
    """Return the `count` likeliest columns, and any that are as likely as the last of them."""
    least = min(sorted(weights.values(), reverse=True)[:count], default=Evidence.NONE)
    return [at for at, weight in weights.items() if weight >= least]


def naming_column(names: Sequence[str], smiles_columns: Sequence[int]) -> int | None:
    """Return the column by which people know the rows: an id, else a name."""
    others = [at for at in range(len(names)) if at not in smiles_columns]
    for pattern in (r"(.*[_ ])?id", r".*name|title|compound|molecule|label|entry|no\.?|#"):
        for at in others:
            if re.fullmatch(pattern, names[at], re.IGNORECASE):
                return at
    return None


def own_naming_column(names: Sequence[str], smiles_column: int) -> int | None:
    """Return the column that names one molecule of a pair, such as `donor_id` for `donor`."""
    role, plain = role_name(names[smiles_column]), list(map(role_name, names))
    for wanted in (f"{role}_id", f"{role}_name", f"name_{role}", role):
        for at, name in enumerate(plain):
            if name == wanted and at != smiles_column:
                return at
    return None


def role_name(column: str) -> str:
    """Return the role that a header names: `Donor SMILES` and `smiles_donor` are both `donor`."""
    words = re.findall(r"[^\W_]+", column.lower())
    return "_".join([word for word in words if word != "smiles"] or words)


def in_order(columns: list[int], names: Sequence[str], roles: Sequence[str]) -> list[int]:
    """Turn two columns round if either is named after the other's role."""
    own = [role_name(names[at]) for at in columns]
    is_swapped = len(roles) == len(own) == 2 and (roles[0] in own[1] or roles[1] in own[0])
    return columns[::-1] if is_swapped and own != list(roles) else columns


def find_column(source: str, names: Sequence[str], name: str) -> int:
    """Return the position of a column, whose name may be given in another case."""
    if name in names:
        return names.index(name)
    folded = [other.lower() for other in names]
    if folded.count(name.strip().lower()) == 1:
        return folded.index(name.strip().lower())
    raise ScreenError(f"{source} has no column {name!r}; it has {', '.join(map(repr, names))}")
