"""New molecules from halves of known ones, for a teacher to label or a benchmark to screen."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem, rdBase

from osc_featurize import Batch, Featurizer, Texts
from osc_featurize.similarity.keys import molecule_keys

Halves = dict[str, list[str]]
"""SMILES with open ring closures. Two that fit, joined by a dot, are one molecule's SMILES."""

FITTING = (("linked", "linked"), ("with_edge", "without_edge"))
MOST_CUT = 8000
CANDIDATES = 20_000
SIZE_CLASSES = 120
SIZE_SLACK = 1.1
"""The rarest sizes would take long to fill, so the others may exceed their share by this."""


def _unplaced(mol: Chem.Mol) -> Chem.Mol:
    """With the rings' double bonds left to be placed again, and all hydrogens fixed."""
    mol = Chem.RWMol(mol)
    Chem.Kekulize(mol, clearAromaticFlags=True)
    for atom in mol.GetAtoms():
        atom.SetNumExplicitHs(atom.GetTotalNumHs())
        atom.SetNoImplicit(True)
    ring_bonds = [bond for bond in mol.GetBonds() if bond.IsInRing()]
    for bond in ring_bonds:
        if bond.GetBondType() == Chem.BondType.DOUBLE:
            bond.GetBeginAtom().SetIsAromatic(True)
            bond.GetEndAtom().SetIsAromatic(True)
    for bond in ring_bonds:
        if bond.GetBeginAtom().GetIsAromatic() and bond.GetEndAtom().GetIsAromatic():
            bond.SetBondType(Chem.BondType.AROMATIC)
            bond.SetIsAromatic(True)
    return mol


def _write(mol: Chem.Mol, atoms: Iterable[int], ends: list[int]) -> str:
    for label, atom in enumerate(ends, start=91):
        mol.GetAtomWithIdx(atom).SetAtomMapNum(label)
    smiles: str = Chem.MolFragmentToSmiles(mol, list(atoms), canonical=False, isomericSmiles=False)
    for atom in ends:
        mol.GetAtomWithIdx(atom).SetAtomMapNum(0)
    return smiles.replace(":91]", "]%91").replace(":92]", "]%92")


def _side(neighbours: list[list[int]], start: int, barred: set[int]) -> set[int]:
    reached, pending = {start}, [start]
    while pending:
        new = set(neighbours[pending.pop()]) - reached - barred
        reached |= new
        pending += new
    return reached


def cut(smiles: Iterable[str]) -> Halves:
    """Cut each molecule at every single bond that leaves a ring, and every bond that fuses two."""
    halves: Halves = {kind: [] for pair in FITTING for kind in pair}
    for text in smiles:
        with rdBase.BlockLogs():
            mol = _unplaced(Chem.MolFromSmiles(text))
        neighbours = [[n.GetIdx() for n in atom.GetNeighbors()] for atom in mol.GetAtoms()]
        for bond in mol.GetBonds():
            a, b = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
            if not bond.IsInRing():
                at_ring = bond.GetBeginAtom().IsInRing() or bond.GetEndAtom().IsInRing()
                if at_ring and bond.GetBondType() == Chem.BondType.SINGLE:
                    for end, other in ((a, b), (b, a)):
                        halves["linked"].append(_write(mol, _side(neighbours, end, {other}), [end]))
            elif len(neighbours[a]) == len(neighbours[b]) == 3:
                for near_a in set(neighbours[a]) - {b}:
                    side = _side(neighbours, near_a, {a, b})
                    near_b = side & set(neighbours[b])
                    if len(near_b) == len(side & set(neighbours[a])) == 1 and near_a not in near_b:
                        halves["with_edge"] += [
                            _write(mol, side | {a, b}, e) for e in ([a, b], [b, a])
                        ]
                        halves["without_edge"].append(_write(mol, side, [near_a, *near_b]))
    return halves


def join(halves: Halves, count: int, fused_share: float, rng: np.random.Generator) -> Iterator[str]:
    """Yield random unions of halves, not all of which are valid or distinct."""
    fused = round(count * fused_share)
    for (left, right), size in zip(FITTING, (count - fused, fused), strict=True):
        picks = (rng.integers(len(halves[kind]), size=size).tolist() for kind in (left, right))
        yield from (f"{halves[left][a]}.{halves[right][b]}" for a, b in zip(*picks, strict=True))


def analogues(
    smiles: Sequence[str],
    count: int,
    fused_share: float,
    is_wanted: Callable[[Batch], NDArray[np.bool_]],
    excluded: Sequence[str] = (),
    seed: int = 0,
) -> list[str]:
    """Return distinct unions of the molecules' halves, in random order and of their sizes."""
    rng = np.random.default_rng(seed)
    halves = cut([smiles[row] for row in rng.permutation(len(smiles))[:MOST_CUT]])
    featurizer = Featurizer()
    sizes = np.bincount(_size_class(featurizer.batch(Texts.of(smiles))), minlength=SIZE_CLASSES)
    room = np.ceil(sizes / len(smiles) * count * SIZE_SLACK)
    seen = set(molecule_keys(featurizer.batch(Texts.of(excluded))).tolist())
    found: list[str] = []
    while len(found) < count:
        candidates = list(join(halves, CANDIDATES, fused_share, rng))
        batch, before = featurizer.batch(Texts.of(candidates)), len(found)
        keys, classes = molecule_keys(batch).tolist(), _size_class(batch).tolist()
        for row in rng.permutation(np.flatnonzero(batch.valid & is_wanted(batch))).tolist():
            if room[classes[row]] > 0 and keys[row] not in seen:
                room[classes[row]] -= 1
                seen.add(keys[row])
                found.append(candidates[row])
        if len(found) - before < CANDIDATES / 1000:
            raise ValueError(f"these molecules' halves make only {len(found):,} of their sizes")
    return [found[row] for row in rng.permutation(len(found))[:count]]


def _size_class(batch: Batch) -> NDArray[np.intp]:
    """Each class is about 7% larger than the last."""
    return np.asarray(10 * np.log2(np.maximum(batch.facts["atoms"], 1)), np.intp)
