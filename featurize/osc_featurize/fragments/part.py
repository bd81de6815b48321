"""Reads one core or part, and finds where it joins its host and where other parts join it."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from rdkit import Chem, rdBase

from osc_featurize.featurizer import featurize
from osc_featurize.molecule.problems import Unreadable
from osc_featurize.molecule.record import Problem
from osc_featurize.smiles.notations import plain_smiles

MARKS = ("/", "\\")
"""The single bonds that give a neighbouring double bond its configuration."""

_TOKEN = re.compile(r"\[[^\]]*\]|Br|Cl|%\(\d+\)|%\d\d|.")
_LABELLED_STAR = re.compile(r"\[(\d+)\*\]")
_BOND_ORDERS = {Chem.BondType.SINGLE: 1, Chem.BondType.DOUBLE: 2, Chem.BondType.TRIPLE: 3}
_BOND_SYMBOLS = ("-", "=", "#", *MARKS)


class PartError(ValueError):
    """Some cores and parts cannot be put together. The message says why, and what to change."""


class Joint(NamedTuple):
    """This is one side of the bond between a part and its host."""

    order: int
    mark: str
    """One of MARKS if the bond is next to a double bond of known configuration, else empty."""
    aromatic: bool
    """Whether the atom on this side is aromatic."""


class Slot(NamedTuple):
    """This is a place where a part from the list of that number joins."""

    number: int
    joint: Joint
    highest_open_ring: int
    """The part's own ring-closure numbers must be higher than this one."""


Token = str | int | Slot
"""A piece of SMILES text, a ring-closure number, or a slot."""


@dataclass(frozen=True)
class Part:
    """A core or a part is a SMILES that begins at the atom which joins its host."""

    name: str
    smiles: str
    """As the user wrote it."""
    tokens: tuple[Token, ...]
    joint: Joint | None = None
    """None for a core."""

    @property
    def slots(self) -> list[Slot]:
        """Return its slots in the order of the tokens."""
        return [token for token in self.tokens if isinstance(token, Slot)]


def read_part(name: str, smiles: str, slot: int | None = None) -> Part:
    """Read a part of the list for `slot`, or a core if that is None."""
    called = f"the core {name!r}" if slot is None else f"the part {name!r} for slot {slot}"
    with rdBase.BlockLogs():
        mol = _parse(smiles, called)
        numbers = _take_slot_numbers(mol, called)
        root = _first_atom(mol, numbers, slot, called)
        Chem.AssignStereochemistry(mol, cleanIt=True, force=True)
        written = Chem.MolToSmiles(mol, rootedAtAtom=root, canonical=False)
        words = _with_implied_marks(mol, _TOKEN.findall(written))
    if slot is None:
        return Part(name, smiles, _tokens(mol, words, numbers))
    bond = words[1] if words[1] in _BOND_SYMBOLS else ""
    body = words[2:] if bond else words[1:]
    return Part(name, smiles, _tokens(mol, body, numbers), _joint(mol, root, bond))


def _parse(smiles: str, called: str) -> Chem.Mol:
    if smiles.rstrip().endswith("|") or smiles.lstrip().startswith(("InChI=", "{")):
        try:
            smiles = plain_smiles(smiles, slots=True)
        except Unreadable as error:
            raise PartError(f"{called} cannot be read: {error}") from error
    smiles = re.sub(r"\[R(\d*)\]", lambda found: f"[*:{found[1] or 0}]", smiles.strip())
    # Our own reader goes first: it gives better reasons, and refuses what would stall RDKit.
    batch = featurize([smiles], "ringformer")
    if batch.facts["problem"][0] not in (Problem.NONE, Problem.NO_HEAVY_ATOM):
        raise PartError(f"{called} cannot be read ({batch.problem(0)}); correct its SMILES")
    # Not sanitizing yet keeps the stereo marks that only tell two * apart.
    mol = Chem.MolFromSmiles(smiles, sanitize=False)
    if mol is None or Chem.SanitizeMol(mol, catchErrors=True):
        raise PartError(f"{called} cannot be read; write it as a SMILES")
    if len(Chem.GetMolFrags(mol)) > 1:
        raise PartError(f"{called} has several fragments; remove all but one")
    return mol


def _take_slot_numbers(mol: Chem.Mol, called: str) -> dict[int, int]:
    """Return the slot number of each * by its atom index, and 0 for a bare one.

    Each * is left with an isotope of its index plus one, by which it is found in written text.
    """
    numbers = {}
    for atom in mol.GetAtoms():
        if atom.GetAtomicNum():
            continue
        bonds = atom.GetBonds()
        if len(bonds) != 1 or bonds[0].GetBondType() not in _BOND_ORDERS:
            raise PartError(
                f"{called} has a * where no bond can be made; "
                "give each * one single, double or triple bond, outside any ring"
            )
        numbers[atom.GetIdx()] = atom.GetAtomMapNum() or atom.GetIsotope()
        atom.SetAtomMapNum(0)
        atom.SetIsotope(atom.GetIdx() + 1)
        atom.SetFormalCharge(0)
        atom.SetNumExplicitHs(0)
        atom.ClearProp("dummyLabel")
    return numbers


def _first_atom(mol: Chem.Mol, numbers: dict[int, int], slot: int | None, called: str) -> int:
    """Return the * at which a part joins, or any atom of a core that is no slot."""
    if slot is None:
        own = [index for index in range(mol.GetNumAtoms()) if not numbers.get(index)]
        if not own:
            raise PartError(
                f"{called} has nothing but slots; make the first units the cores, "
                "like *c1ccc([*:1])s1"
            )
        return own[0]
    bare = [index for index, number in numbers.items() if not number]
    # RDKit's R-group decomposition labels the joining * with the number of its slot.
    labelled = [index for index, number in numbers.items() if number == slot]
    if not bare and len(labelled) != 1:
        raise PartError(f"{called} has no bare *; put one where it joins, like *CCCC for butyl")
    return (bare or labelled)[0]


def _with_implied_marks(mol: Chem.Mol, words: list[str]) -> list[str]:
    """Mark the bond to every * that lies next to a double bond of known configuration.

    SMILES marks only one of the two substituents, but the other side of the joint may mark this
    one too, and then the two must agree.
    """
    if not set(words) & set(MARKS):
        return words
    original = Chem.CanonSmiles("".join(words))
    for at in reversed(range(len(words))):
        star = _LABELLED_STAR.fullmatch(words[at])
        if not star or words[at - 1 if at else 1] in _BOND_SYMBOLS:
            continue
        [neighbour] = mol.GetAtomWithIdx(int(star[1]) - 1).GetNeighbors()
        if any(bond.GetStereo() != Chem.BondStereo.STEREONONE for bond in neighbour.GetBonds()):
            place = max(at, 1)
            trials = ([*words[:place], mark, *words[place:]] for mark in MARKS)
            words = next((t for t in trials if Chem.CanonSmiles("".join(t)) == original), words)
    return words


def _joint(mol: Chem.Mol, star: int, symbol: str) -> Joint:
    atom = mol.GetAtomWithIdx(star)
    [bond] = atom.GetBonds()
    mark = symbol if symbol in MARKS else ""
    return Joint(_BOND_ORDERS[bond.GetBondType()], mark, bond.GetOtherAtom(atom).GetIsAromatic())


def _tokens(mol: Chem.Mol, words: list[str], numbers: dict[int, int]) -> tuple[Token, ...]:
    tokens: list[Token] = []
    open_rings: set[int] = set()
    for word in words:
        star = _LABELLED_STAR.fullmatch(word)
        if star and numbers[int(star[1]) - 1]:
            index = int(star[1]) - 1
            symbol = str(tokens.pop()) if tokens and tokens[-1] in _BOND_SYMBOLS else ""
            joint = _joint(mol, index, symbol)
            tokens.append(Slot(numbers[index], joint, max(open_rings, default=0)))
        elif star:
            tokens.append("*")
        elif word[0] in "%0123456789":
            ring = int(word.strip("%()"))
            open_rings ^= {ring}
            tokens.append(ring)
        else:
            tokens.append(word)
    return tuple(tokens)
