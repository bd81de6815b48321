"""Turns InChI, BigSMILES and CXSMILES with labels or brackets into plain SMILES."""

import re
from functools import lru_cache

from rdkit import Chem

from osc_featurize.molecule.problems import Unreadable
from osc_featurize.smiles.drawings import expanded_smiles
from osc_featurize.smiles.rdkit_reader import silenced
from osc_featurize.smiles.sgroups import NotExpandable

_DESCRIPTOR = r"\[([$<>])\d*\]"
_TERMINAL = r"\[(?:[$<>]\d*)?\]"


@lru_cache(maxsize=1024)
def plain_smiles(text: str, slots: bool = False) -> str:
    """Return the plain SMILES of a structure in another notation, or raise Unreadable.

    A polymer gets two `*` ends. With `slots`, an R group such as R1 becomes `[*:1]`.
    """
    text = text.strip()
    if text.startswith("{"):
        return _from_bigsmiles(text)
    with silenced():
        return _from_inchi(text) if text.startswith("InChI=") else _from_cxsmiles(text, slots)


def _from_bigsmiles(text: str) -> str:
    """Read a homopolymer: one repeat unit with two bonding descriptors, and nothing else."""
    whole = re.fullmatch(rf"\{{{_TERMINAL}(.*){_TERMINAL}\}}", text)
    if not whole or not re.search(_DESCRIPTOR, whole[1]):  # the older form has no terminals
        whole = re.fullmatch(r"\{(.*)\}", text)
    unit = whole[1] if whole else ""
    descriptors = sorted(re.findall(_DESCRIPTOR, unit))
    if descriptors not in (["$", "$"], ["<", ">"]) or re.search(r"[{},;]", unit):
        raise Unreadable.saying(
            "this BigSMILES is no simple homopolymer; write one repeat unit with two * ends"
        )
    return re.sub(_DESCRIPTOR, "*", unit)


def _skeleton(inchi: str) -> list[str]:
    """Return the layers that give the formula, the bonds and the hydrogen atoms."""
    _, formula, *layers = [*inchi.partition("/f")[0].partition("/i")[0].split("/"), ""]
    return [formula, *(layer for layer in layers if layer.startswith(("c", "h")))]


def _from_inchi(text: str) -> str:
    if "/z" in text:
        raise Unreadable.saying("an InChI of a polymer; write its repeat unit with two * ends")
    mol = Chem.MolFromInchi(text) if text.isascii() else None
    # RDKit makes some other molecule of an InChI that was cut off, at a comma for instance.
    if mol is None or _skeleton(Chem.MolToInchi(mol) or "") != _skeleton(text):
        raise Unreadable.saying("not an InChI that RDKit can read; is it cut off?")
    return str(Chem.MolToSmiles(mol))


def _from_cxsmiles(text: str, slots: bool) -> str:
    parameters = Chem.SmilesParserParams()
    parameters.sanitize = parameters.removeHs = False
    try:
        if "RG:" in text:
            raise NotExpandable("R group definition")
        mol = Chem.MolFromSmiles(text, parameters)
        if mol is not None:
            return expanded_smiles(mol, slots)
    except NotExpandable as obstacle:
        label = re.sub(r"^_|_[pe]$", "", str(obstacle))
        raise Unreadable.saying(f"cannot expand '{label}'; draw its atoms instead") from obstacle
    except ValueError, RuntimeError:
        pass
    raise Unreadable.saying("not a CXSMILES that RDKit can read")
