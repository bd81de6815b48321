"""Turns the labels that chemists put on an atom, such as OMe, C8H17 or NC, into SMILES."""

import re
import unicodedata
from functools import lru_cache

LONGEST_LABEL = 40

_GROUPS = {
    "[H]": "H",
    "F": "F",
    "Cl": "Cl",
    "Br": "Br",
    "I": "I",
    "C": "Me CH3 H3C",
    "CC": "Et",
    "CCC": "Pr nPr",
    "C(C)C": "iPr",
    "CCCC": "Bu nBu",
    "CC(C)C": "iBu",
    "C(C)CC": "sBu",
    "C(C)(C)C": "tBu",
    "CCCCCC": "Hex nHex",
    "CCCCCCCC": "Oct nOct",
    "CC(CC)CCCC": "EH 2EH EtHex",
    "c1ccccc1": "Ph C6H5 H5C6",
    "c1c(F)c(F)c(F)c(F)c1F": "C6F5 F5C6",
    "c1c(C)cc(C)cc1C": "Mes",
    "Cc1ccccc1": "Bn",
    "C(=O)C": "Ac",
    "C=O": "CHO OHC",
    "C#N": "CN NC",
    "[N+](=O)[O-]": "NO2 O2N",
    "[Si](C)(C)C": "TMS",
    "[Si](CC)(CC)CC": "TES",
    "[Si](C(C)C)(C(C)C)C(C)C": "TIPS",
    "C(=O)OC(C)(C)C": "Boc",
}
_GROUP_OF = {label: smiles for smiles, labels in _GROUPS.items() for label in labels.split()}
_LINKS = (
    # as written on the right of a molecule, as it may be written on its left, and as SMILES
    ("CO2", "O2C", "C(=O)O"),
    ("CO", "OC CO", "C(=O)"),
    ("SO2", "O2S SO2", "S(=O)(=O)"),
    ("SO3", "O3S", "S(=O)(=O)O"),
    ("CH2", "H2C CH2", "C"),
    ("NH", "HN NH", "N"),
    ("O", "O", "O"),
    ("S", "S", "S"),
    ("Se", "Se", "[Se]"),
)
_VALENCES = {"C": 4, "Si": 4, "Ge": 4, "N": 3, "P": 3, "B": 3, "O": 2, "S": 2, "Se": 2, "Te": 2}
_CENTRE = "|".join(sorted(_VALENCES, key=len, reverse=True))
_AMBIGUOUS = re.compile(r"[SO]CN|NC[SO]|[SO]NC|CN[SO]|.+OCO")
"""These can be read as either of two groups."""


def expand_label(label: str, bond_orders: int = 1) -> str | None:
    """Return the SMILES of a label, or None if it is unknown or does not fit its bonds.

    The first atom of the SMILES takes the labelled atom's bonds, whose orders add up to
    `bond_orders`. A formula such as C8H17 is the straight chain.
    """
    label = re.sub(r"[\s_^-]", "", unicodedata.normalize("NFKC", label))
    if len(label) > LONGEST_LABEL or _AMBIGUOUS.fullmatch(label):
        return None
    if bond_orders == 1:
        return _group(label, from_left=True) or _group(label, from_left=False)
    if bond_orders == 2 and label in ("CO", "SO2"):
        return {"CO": "C=O", "SO2": "S(=O)=O"}[label]
    return _centre(label, bond_orders)


@lru_cache(maxsize=4096)
def _group(label: str, from_left: bool) -> str | None:
    """Return the SMILES of a group with one bond, which leaves from its left or its right end."""
    if whole := _GROUP_OF.get(label) or _chain(label) or _centre(label, 1):
        return whole
    for on_right, on_left, link in _LINKS:
        if from_left:
            rests = [label.removeprefix(on_right)]
        else:
            rests = [label.removesuffix(spelling) for spelling in on_left.split()]
        for rest in rests:
            if rest != label and (smiles := _group(rest, from_left)):
                return link + smiles
    spacer = re.fullmatch(r"\(CH2\)([1-9]\d?)(.+)", label) if from_left else None
    if spacer and (smiles := _group(spacer[2], from_left)):
        return "C" * int(spacer[1]) + smiles
    return None


def _chain(label: str) -> str | None:
    """Return the straight alkyl or perfluoroalkyl chain of a formula such as C8H17 or F9C4."""
    match = re.fullmatch(r"n?C(?P<carbons>\d\d?)(?P<atom>[HF])(?P<count>\d+)", label)
    match = match or re.fullmatch(r"(?P<atom>[HF])(?P<count>\d+)C(?P<carbons>\d\d?)", label)
    if not match or int(match["count"]) != 2 * int(match["carbons"]) + 1:
        return None
    carbons = int(match["carbons"])
    return "C" * carbons if match["atom"] == "H" else "C(F)(F)" * carbons + "F"


def _centre(label: str, bond_orders: int) -> str | None:
    """Return the SMILES of an atom with equal substituents, such as NMe2, (NC)2C, CF3 or NH."""
    if label in _VALENCES:
        return f"[{label}]" if _VALENCES[label] == bond_orders else None
    substituents = r"(?:\((?P<inner>.+)\)|(?P<bare>.+?))(?P<count>[23])?"
    for pattern in (f"(?P<atom>{_CENTRE}){substituents}", f"{substituents}(?P<atom>{_CENTRE})"):
        match = re.fullmatch(pattern, label)
        if not match:
            continue
        wanted = _VALENCES[match["atom"]] - bond_orders
        # The last digit of NC8H17 or NCH3 belongs to the substituent, and is no count.
        text = match["inner"] or match["bare"]
        readings = [(text, int(match["count"] or 1)), (text + (match["count"] or ""), 1)]
        for substituent, count in readings:
            if count == wanted and (smiles := expand_label(substituent)):
                return f"[{match['atom']}]" + f"({smiles})" * count
    return None
