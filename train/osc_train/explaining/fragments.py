"""Finds the fragments that raise an output, as the cage paper does."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from rdkit import Chem

from osc_screen.molecules import written
from osc_train.explaining.explanation import Part
from osc_train.explaining.ranking import Precursor, known_mean

THRESHOLD = 0.01
"""An atom above this belongs to a fragment; for a value, in units of its spread."""
SMALLEST_FRAGMENT = 2
_IN_CHAIN, _IN_RING = 1, 2
"""These isotopes mark the atoms, since a fragment may hold only part of a ring."""
_MARKED = re.compile(r"\[(?P<mark>[12])(?P<element>[A-Za-z][a-z]?|\*)(H\d*)?(?P<charge>[+-]?\d*)\]")


@dataclass(frozen=True)
class Fragment:
    """A fragment is a connected set of atoms whose mean attributions are all high."""

    role: str
    smiles: str
    smarts: str
    """The same with each atom marked as in a ring or not, which is what is searched for."""
    attribution: float
    """Its atoms' sum, averaged over the precursors in which it stood out."""
    precursors: int
    pairs: int
    """The rows whose precursor in this role holds it anywhere, whether it stood out or not."""
    outcome: float


def _capped(part: Part) -> Chem.RWMol:
    """Return the molecule with carbons for its ends, as a `*` in a pattern matches anything."""
    mol = Chem.RWMol(part.mol)
    for atom in mol.GetAtoms():
        if not atom.GetAtomicNum():
            atom.SetAtomicNum(6)
    return mol


def _as_smarts(atom: re.Match[str]) -> str:
    ring = "R" if int(atom["mark"]) == _IN_RING else "!R"
    return f"[{atom['element']}{atom['charge']};{ring}]"


def _pieces(part: Part, threshold: float) -> dict[tuple[str, str], float]:
    """Return the sum of each connected set of atoms above the threshold, by SMILES and SMARTS."""
    mol = _capped(part)
    Chem.FastFindRings(mol)
    for atom in mol.GetAtoms():
        atom.SetIsotope(_IN_RING if atom.IsInRing() else _IN_CHAIN)
        atom.SetNumExplicitHs(0)
        atom.SetNoImplicit(False)
    for atom in reversed(np.flatnonzero(part.atoms <= threshold).tolist()):
        mol.RemoveAtom(atom)
    values, found = part.atoms[part.atoms > threshold], {}
    members: list[tuple[int, ...]] = []
    pieces = Chem.GetMolFrags(mol, asMols=True, sanitizeFrags=False, fragsMolAtomMapping=members)
    for piece, atoms in zip(pieces, members, strict=True):
        if len(atoms) >= SMALLEST_FRAGMENT:
            smarts = _MARKED.sub(_as_smarts, Chem.MolToSmiles(piece, allBondsExplicit=True))
            found[written(piece), smarts] = float(values[list(atoms)].sum())
    return found


def find_fragments(
    precursors: Sequence[Precursor], outcomes: Sequence[float], threshold: float = THRESHOLD
) -> list[Fragment]:
    """Return the fragments role by role, the highest attribution first.

    Args:
        precursors: What `rank_precursors` gave.
        outcomes: The outcomes that it was given.
        threshold: The mean attribution that each of a fragment's atoms must exceed.

    Example:
        >>> from osc_train.explaining import explain, rank_precursors
        >>> cages = explain("O=Cc1cc(C=O)cc(C=O)c1", ["NCCN", "NCCCCCCN"], model="cage")
        >>> collapsed = [cage.prediction >= 0.5 for cage in cages]
        >>> find_fragments(rank_precursors(cages, collapsed), collapsed)[-1].role
        'linker'
    """
    fragments = []
    for role in dict.fromkeys(precursor.mean.role for precursor in precursors):
        own = [(p, _capped(p.mean)) for p in precursors if p.mean.role == role]
        sums = defaultdict(list)
        for precursor, _ in own:
            for texts, total in _pieces(precursor.mean, threshold).items():
                sums[texts].append(total)
        found = []
        for (smiles, smarts), totals in sums.items():
            pattern = Chem.MolFromSmarts(smarts)
            rows = [row for p, mol in own if mol.HasSubstructMatch(pattern) for row in p.rows]
            outcome = known_mean(outcomes, rows)
            found.append(
                Fragment(role, smiles, smarts, fmean(totals), len(totals), len(rows), outcome)
            )
        fragments += sorted(found, key=lambda fragment: -fragment.attribution)
    return fragments
