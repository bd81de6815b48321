"""Cuts a molecule or a polymer into the blocks along its backbone, and writes blocks out again.

Only the cutting needs RDKit. A block is a piece of SMILES, so a million new materials can be
written by joining texts.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np
from rdkit import Chem

from osc_screen.molecules import with_ends

NEXT, CHAIN = "{next}", "{chain}"
"""In a block's text, where the next block goes, and where each side chain does."""

_FIRST, _SECOND, _CHAINS = 1, 2, 100  # the isotopes of the * atoms that mark the cuts
_SIDE_CHAIN = Chem.MolFromSmarts("[R,$([O,S,N]-[R]),$(O-C=O)]-!@[CX4;!R;!D1]")
_RING_NUMBER = re.compile(r"\[[^]]*\]|%\d\d|\d")


@dataclass(frozen=True)
class Block:
    """A ring system or a vinylene with its substituents. An end has only one neighbour."""

    forward: str
    """Begins at the atom that joins the block before it. Every hydrogen is written."""
    backward: str
    """The same block the other way round."""
    chain: str = ""
    """The side chain that stands at each CHAIN."""

    def turned(self) -> Block:
        """Return the block the other way round."""
        return replace(self, forward=self.backward, backward=self.forward)

    @property
    def kind(self) -> str:
        """Equal for equal blocks, whichever way round they are."""
        return min(self.forward, self.backward)


@dataclass(frozen=True)
class Backbone:
    """A polymer's blocks, or a molecule's between its two ends. An end's `forward` has no NEXT."""

    blocks: tuple[Block, ...]
    ends: tuple[Block, Block] | None

    def smiles(self) -> str:
        """Write the material out."""
        blocks: Sequence[Block] = self.blocks
        text = "*"
        if self.ends:
            blocks = (self.ends[0].turned(), *blocks, self.ends[1])
        for depth, block in enumerate(reversed(blocks), start=1):
            own = _renumbered(block.forward, depth).replace(CHAIN, block.chain)
            text = own.replace(NEXT, text)
        return text if self.ends else f"*{text}"


@cache
def _renumbered(text: str, depth: int) -> str:
    """Give a block's rings numbers that no block around it has."""
    return _RING_NUMBER.sub(
        lambda m: m[0] if m[0][0] == "[" else f"%({100 * depth + int(m[0].lstrip('%'))})", text
    )


def _text(piece: Chem.Mol, entry: int) -> str:
    """Write a piece from the cut with this isotope, or from one of its atoms if it has none."""
    piece = Chem.Mol(piece)
    root = next(
        (a for a in piece.GetAtoms() if not a.GetAtomicNum() and a.GetIsotope() == entry), None
    )
    for atom in piece.GetAtoms():
        if not atom.GetAtomicNum():
            atom.SetIsotope(_CHAINS if atom.GetIsotope() == _CHAINS else _SECOND)
    if root:
        root.SetIsotope(_FIRST)
    else:
        ranks = Chem.CanonicalRankAtoms(piece)
        root = max(
            (a for a in piece.GetAtoms() if a.GetAtomicNum()), key=lambda a: ranks[a.GetIdx()]
        )
    text: str = Chem.MolToSmiles(piece, rootedAtAtom=root.GetIdx(), allHsExplicit=True)
    text = text.removeprefix(f"[{_FIRST}*]")
    return text.replace(f"[{_SECOND}*]", NEXT).replace(f"[{_CHAINS}*]", CHAIN)


def _block(piece: Chem.Mol) -> Block:
    """Take the piece's commonest side chain out, and leave any others in its text."""
    chains: dict[str, list[int]] = {}
    for holder, start in piece.GetSubstructMatches(_SIDE_CHAIN):
        bond = piece.GetBondBetweenAtoms(holder, start).GetIdx()
        split = Chem.FragmentOnBonds(piece, [bond], addDummies=False)
        atoms = next(own for own in Chem.GetMolFrags(split) if start in own)
        if all(a.GetAtomicNum() and not a.IsInRing() for a in map(piece.GetAtomWithIdx, atoms)):
            text = Chem.MolFragmentToSmiles(piece, atoms, rootedAtAtom=start, allHsExplicit=True)
            chains.setdefault(text, []).append(bond)
    chain = max(chains, key=lambda text: (len(chains[text]), len(text)), default="")
    if chain:
        labels = [(_CHAINS, _CHAINS)] * len(chains[chain])
        parts = Chem.GetMolFrags(
            Chem.FragmentOnBonds(piece, chains[chain], dummyLabels=labels), True, False
        )
        piece = next(
            p for p in parts if any(a.GetIsotope() in (_FIRST, _SECOND) for a in p.GetAtoms())
        )
    return _as_block(piece, chain)


def _as_block(piece: Chem.Mol, chain: str) -> Block:
    cuts = {atom.GetIsotope() for atom in piece.GetAtoms() if not atom.GetAtomicNum()} - {_CHAINS}
    entries = (_FIRST, _SECOND) if len(cuts) == 2 else (cuts.pop(), -1)
    return Block(_text(piece, entries[0]), _text(piece, entries[1]), chain)


@cache
def from_text(forward: str, chain: str) -> Block:
    """Return the block that has this text, which may have been edited."""
    marked = forward.replace(NEXT, f"[{_SECOND}*]").replace(CHAIN, f"[{_CHAINS}*]")
    piece = Chem.MolFromSmiles(f"[{_FIRST}*]{marked}", sanitize=False)
    piece.UpdatePropertyCache(strict=False)
    Chem.FastFindRings(piece)
    return _as_block(piece, chain)


def _backbone_path(mol: Chem.Mol) -> Sequence[int]:
    """Return the atoms between a polymer's ends, or a molecule's longest conjugated stretch."""
    ends = [atom.GetIdx() for atom in mol.GetAtoms() if not atom.GetAtomicNum()]
    if not ends:
        flat = Chem.RWMol(mol)
        saturated = mol.GetSubstructMatches(Chem.MolFromSmarts("[X4]~*"), maxMatches=10_000)
        for pair in saturated:
            flat.RemoveBond(*pair)
        distances = Chem.GetDistanceMatrix(flat, force=True)
        distances = np.where(distances < mol.GetNumAtoms(), distances, 0)
        ends, mol = list(divmod(int(distances.argmax()), len(distances))), flat
    return Chem.GetShortestPath(mol, *ends) if ends[0] != ends[1] else ()


def cut(smiles: str) -> Backbone | None:
    """Return a material's blocks, or None if it has no backbone of single bonds to cut."""
    mol = with_ends(smiles)
    path, joints = _backbone_path(mol), []
    is_polymer = "*" in smiles
    for at, (a, b) in enumerate(pairwise(path)):
        bond = mol.GetBondBetweenAtoms(a, b)
        is_plain = bond.GetBondType() == Chem.BondType.SINGLE and not bond.IsInRing()
        is_inner = is_polymer or 2 < at < len(path) - 4  # a nitrile or a methoxy group is no end
        if is_polymer and at in (0, len(path) - 2):
            if not is_plain:
                return None
            joints.append((a, bond))
        elif is_plain and is_inner and any(mol.GetAtomWithIdx(end).IsInRing() for end in (a, b)):
            joints.append((a, bond))
    if not joints:
        return None
    # Each cut leaves a * that stands for the atom across the bond.
    labels = [
        (_FIRST, _SECOND) if bond.GetBeginAtomIdx() == a else (_SECOND, _FIRST)
        for a, bond in joints
    ]
    split = Chem.FragmentOnBonds(mol, [bond.GetIdx() for _, bond in joints], dummyLabels=labels)
    members: list[tuple[int, ...]] = []
    pieces = Chem.GetMolFrags(split, True, False, fragsMolAtomMapping=members)
    piece_of = {atom: piece for piece, atoms in zip(pieces, members, strict=True) for atom in atoms}
    in_order = [piece_of[atom] for atom in (*(a for a, _ in joints), path[-1])]
    for piece in in_order:
        piece.UpdatePropertyCache(strict=False)
        Chem.FastFindRings(piece)
    blocks = tuple(map(_block, in_order[1:-1]))
    return Backbone(blocks, None if is_polymer else (_block(in_order[0]), _block(in_order[-1])))
