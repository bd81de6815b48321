"""The named materials of materials.csv, and how a typed name is matched to one of them."""

import csv
import difflib
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple


class Material(NamedTuple):
    """A material that can be given by name. A polymer's SMILES is its repeat unit, with two `*`."""

    name: str
    role: str
    """One of donor, acceptor, building_block and linker."""
    smiles: str
    formula: str
    """The molecular formula, which for a polymer is that of one repeat unit."""
    aliases: tuple[str, ...]

    @property
    def is_polymer(self) -> bool:
        """Tell whether the SMILES is a repeat unit."""
        return "*" in self.smiles


def _read_catalogue() -> tuple[Material, ...]:
    lines = Path(__file__).with_name("materials.csv").read_text("utf-8").splitlines()
    materials = []
    for row in csv.DictReader(lines):
        aliases = tuple(row["aliases"].split(";")) if row["aliases"] else ()
        materials.append(Material(row["name"], row["role"], row["smiles"], row["formula"], aliases))
    return tuple(materials)


def _folded(name: str) -> str:
    """Drop what varies between papers: case, subscripts, hyphens, spaces, commas and brackets."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name)).lower()


MATERIALS = _read_catalogue()
_BY_NAME = {
    _folded(name): material for material in MATERIALS for name in (material.name, *material.aliases)
}


def find(name: str) -> Material | None:
    """Return the material of this name or alias, or None if there is none.

    Args:
        name: The name, in any case, with or without its hyphens, spaces and brackets.

    Example:
        >>> find("pbdb-t-2f").name
        'PM6'
    """
    is_path = "/" in name or "\\" in name or "." in name
    return None if is_path else _BY_NAME.get(_folded(name))


def suggestion(name: str) -> str | None:
    """Return the name of the material that a mistyped name most resembles, if one is close."""
    close = difflib.get_close_matches(_folded(name), _BY_NAME, n=1, cutoff=0.75)
    return _BY_NAME[close[0]].name if close else None


def listing() -> str:
    """Return the table that `--list-materials` prints, with a line for each material."""
    rows = [("name", "role", "formula", "also called")]
    for material in MATERIALS:
        formula = f"({material.formula})n" if material.is_polymer else material.formula
        rows.append((material.name, material.role, formula, "; ".join(material.aliases)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
