"""Replaces a molecule's core, which is the cage paper's redesign step."""

from itertools import pairwise
from typing import NamedTuple

from rdkit import Chem, rdBase

from osc_featurize import featurize
from osc_featurize.cage.backbone import SITE_FEATURE
from osc_screen.errors import ScreenError, WrongCall
from osc_screen.molecules import with_ends, written


class _Core(NamedTuple):
    mol: Chem.Mol
    stars: list[int]


def _core(smiles: str) -> _Core:
    """Read a core, and list its * atoms by their numbers and then as written."""
    with rdBase.BlockLogs():
        mol = Chem.MolFromSmiles(smiles)
    stars = [atom for atom in mol.GetAtoms() if not atom.GetAtomicNum()] if mol else []
    if not stars or len(stars) == mol.GetNumAtoms() or any(a.GetDegree() != 1 for a in stars):
        raise WrongCall(
            f"{smiles!r} is no core: write a SMILES with * at each arm, like *c1cc(*)cc(*)c1"
        )
    stars.sort(key=lambda atom: atom.GetAtomMapNum() or atom.GetIsotope())
    for atom in stars:
        atom.SetIsotope(0)
    return _Core(mol, [atom.GetIdx() for atom in stars])


class Replacement:
    """A replacement puts a new core into molecules. Call it with a SMILES.

    Args:
        new: The core to put in, as a SMILES with `*` at each arm.
        old: The core to take out. Its arms correspond to the new one's in the order written, or
            as numbered. Without it, all that lies between a cage precursor's reacting groups goes.

    Example:
        >>> Replacement("*c1ccccc1*")("NCCCCN")
        'Nc1ccccc1N'
    """

    def __init__(self, new: str, old: str | None = None) -> None:
        self._new, self._stars = _core(new)
        self._old = _core(old) if old else None
        if self._old and len(self._old.stars) != len(self._stars):
            raise WrongCall("the old and the new core need the same number of *")

    def describe(self) -> str:
        """Say what a molecule must have for its core to be replaced."""
        if self._old:
            return f"the core {Chem.MolToSmiles(self._old.mol)}, with no other substituent"
        return f"{len(self._stars)} reacting groups; name the core to take out with --replace"

    def __call__(self, smiles: str) -> str | None:
        """Return the new SMILES, or None if nothing changes. Of several cores the first goes."""
        mol = with_ends(smiles)
        cuts = self._matched(mol, *self._old) if self._old else _reacting_arms(smiles, mol)
        if len(cuts) != len(self._stars):
            return None
        joined, offset = Chem.RWMol(Chem.CombineMols(mol, self._new)), mol.GetNumAtoms()
        for (inner, arm), star in zip(cuts, self._stars, strict=True):
            [anchor] = self._new.GetAtomWithIdx(star).GetNeighbors()
            kind = mol.GetBondBetweenAtoms(inner, arm).GetBondType()
            joined.RemoveBond(inner, arm)
            joined.RemoveBond(star + offset, anchor.GetIdx() + offset)
            joined.AddBond(arm, anchor.GetIdx() + offset, kind)
        gone = {inner for inner, _ in cuts} | {star + offset for star in self._stars}
        pieces = [piece for piece in Chem.GetMolFrags(joined) if gone & set(piece)]
        if any(arm in piece for piece in pieces for _, arm in cuts):
            return None
        for atom in sorted((atom for piece in pieces for atom in piece), reverse=True):
            joined.RemoveAtom(atom)
        joined.UpdatePropertyCache(strict=False)
        Chem.FastFindRings(joined)
        result = written(joined)
        if problem := featurize(result).problem(0):
            raise ScreenError(f"the new core does not fit {smiles}: {problem}")
        result = written(with_ends(result))
        return None if result == written(mol) else result

    @staticmethod
    def _matched(mol: Chem.Mol, old: Chem.Mol, stars: list[int]) -> list[tuple[int, int]]:
        """Return the bonds from the core to its arms. The core may have no other substituent."""
        options = Chem.AdjustQueryParameters.NoAdjustments()
        options.makeDummiesQueries = options.adjustDegree = True
        options.adjustDegreeFlags = Chem.ADJUST_IGNOREDUMMIES
        match = mol.GetSubstructMatch(Chem.AdjustQueryProperties(old, options))
        anchors = [old.GetAtomWithIdx(star).GetNeighbors()[0].GetIdx() for star in stars]
        return [(match[a], match[s]) for a, s in zip(anchors, stars, strict=True)] if match else []


def _reacting_arms(smiles: str, mol: Chem.Mol) -> list[tuple[int, int]]:
    """Return the first single bond on the way inwards from each reacting atom."""
    features = featurize(smiles, "cage").tensors["backbone_features"]
    sites, cuts = features[:, SITE_FEATURE].nonzero()[0].tolist(), []
    for site, other in zip(sites, sites[1:] + sites[:1], strict=True):
        for arm, inner in pairwise(Chem.GetShortestPath(mol, site, other)):
            if mol.GetBondBetweenAtoms(arm, inner).GetBondType() == Chem.BondType.SINGLE:
                cuts.append((inner, arm))
                break
    return cuts
