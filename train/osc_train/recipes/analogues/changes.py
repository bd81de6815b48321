"""The changes by which a known material becomes an analogue."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from osc_train.recipes.analogues.blocks import NEXT, Backbone, Block, from_text

SUBSTITUENTS = (
    "F",
    "F",
    "F",
    "Cl",
    "Cl",
    "Br",
    "C",
    "OC",
    "C#N",
    "C(F)(F)F",
    "CCCCCC",
    "OCC(CC)CCCC",
)
THIOPHENE = Block(*[f"c1[cH][cH]c({NEXT})s1"] * 2)
HYDROGEN = Block("[H]", f"[H]{NEXT}")
METHYL = Block("C", f"C{NEXT}")

_AROMATIC_CH = re.compile(r"\[cH\]((?:%\d\d|\d)*)")
_LAST_METHYL = re.compile(r"\[CH3\]$")


def _substitute(text: str, group: str, place: float) -> str:
    """Replace the aromatic CH at this share of a text by a group, with its ring numbers at {}."""
    if not (found := list(_AROMATIC_CH.finditer(text))):
        return text
    match = found[int(place * len(found))]
    return text[: match.start()] + group.replace("{}", match[1]) + text[match.end() :]


def _each(backbone: Backbone, change: Callable[[Block], Block]) -> Backbone:
    ends = backbone.ends and (change(backbone.ends[0]), change(backbone.ends[1]))
    return Backbone(tuple(map(change, backbone.blocks)), ends)


def _swapped(backbone: Backbone, old: Block, new: Block) -> Backbone:
    """Replace every block of one kind, so that a symmetric material stays symmetric."""
    return _each(
        backbone,
        lambda own: (
            own if own.kind != old.kind else new if own.forward == old.forward else new.turned()
        ),
    )


def _between_ends(backbone: Backbone, block: Block) -> Backbone:
    """Put a block before both of a molecule's ends, or between all of a polymer's blocks."""
    if backbone.ends:
        return replace(backbone, blocks=(block.turned(), *backbone.blocks, block))
    blocks = (
        new
        for at, own in enumerate(backbone.blocks)
        for new in (own, block.turned() if at % 2 else block)
    )
    return replace(backbone, blocks=tuple(blocks))


def with_spacers(backbone: Backbone, carbons: int = 2) -> Backbone:
    """Break the conjugation before both ends, or between all of a polymer's blocks."""
    return _between_ends(backbone, Block(*["C" * carbons + NEXT] * 2))


def with_longer_chains(backbone: Backbone, carbons: int = 4) -> Backbone:
    """Add carbons to the end of each block's side chains."""
    return _each(
        backbone, lambda own: replace(own, chain=_LAST_METHYL.sub("C" * (carbons + 1), own.chain))
    )


def without_chains(backbone: Backbone, stub: str = "C") -> Backbone:
    """Cut each block's side chains down to a stub."""
    return _each(backbone, lambda own: replace(own, chain=stub))


class Changes:
    """Makes random changes, with the blocks, ends and side chains of a set of materials."""

    def __init__(self, materials: Sequence[Backbone], rng: random.Random) -> None:
        self._rng = rng
        blocks = [block for material in materials for block in material.blocks]
        ends = [end for material in materials for end in material.ends or ()]
        # Half of the picks follow how often a part is used, and half treat all parts alike.
        self._blocks = [blocks or [THIOPHENE], list(dict.fromkeys(blocks)) or [THIOPHENE]]
        self._ends = [ends or [HYDROGEN], list(dict.fromkeys(ends)) or [HYDROGEN]]
        self._chains = [block.chain for block in blocks + ends if block.chain] or ["CCCCCC"]

    def _pick(self, pools: list[list[Block]]) -> Block:
        return self._rng.choice(self._rng.choice(pools))

    def _some_block(self) -> Block:
        block = self._pick(self._blocks)
        return self._rng.choice((block, block.turned()))

    def other_ends(self, backbone: Backbone) -> Backbone:
        """Give a molecule other ends, mostly equal ones, and a polymer another block."""
        if not backbone.ends:
            return self.other_block(backbone)
        end = self._pick(self._ends)
        return replace(backbone, ends=(end if self._rng.random() < 0.85 else backbone.ends[0], end))

    def other_block(self, backbone: Backbone) -> Backbone:
        """Replace one kind of block."""
        if not backbone.blocks:
            return replace(backbone, blocks=(self._some_block(),))
        return _swapped(backbone, self._rng.choice(backbone.blocks), self._some_block())

    def other_length(self, backbone: Backbone) -> Backbone:
        """Add bridges or a block, or take one kind of block out."""
        chance, blocks = self._rng.random(), backbone.blocks
        if chance < 0.4 and (backbone.ends or len(blocks) <= 2):
            return _between_ends(backbone, self._rng.choice((THIOPHENE, self._some_block())))
        if chance < 0.6 or not blocks:
            at = self._rng.randint(0, len(blocks))
            return replace(backbone, blocks=(*blocks[:at], self._some_block(), *blocks[at:]))
        gone = self._rng.choice(blocks).kind
        return replace(backbone, blocks=tuple(b for b in blocks if b.kind != gone) or blocks[:1])

    def other_chains(self, backbone: Backbone) -> Backbone:
        """Replace one of the side chains wherever it stands."""
        old = self._rng.choice((*backbone.blocks, *(backbone.ends or ()))).chain
        new = self._rng.choice(self._chains)
        return _each(backbone, lambda own: replace(own, chain=new) if own.chain == old else own)

    def substituted(self, backbone: Backbone) -> Backbone:
        """Replace an aromatic hydrogen, a CH by nitrogen, or a sulfur, in one kind of block."""
        old = self._rng.choice((*backbone.blocks, *(backbone.ends or ())))
        chance = self._rng.random()
        if chance < 0.12:
            text = old.forward.replace("[s]", self._rng.choice(("[se]", "[se]", "[o]")))
            return _swapped(backbone, old, from_text(text, old.chain))
        group = "n{}" if chance < 0.2 else f"c{{}}({self._rng.choice(SUBSTITUENTS)})"
        text = _substitute(old.forward, group, self._rng.random())
        return _swapped(backbone, old, from_text(text, old.chain))

    def oligomer(self, backbone: Backbone) -> Backbone:
        """Return a few units of a polymer, or of one block of a molecule, as a molecule."""
        blocks = backbone.blocks
        if backbone.ends or self._rng.random() < 0.3:
            blocks = (self._rng.choice((THIOPHENE, *[self._some_block()] * 20)),)
        end = self._rng.choice((HYDROGEN, HYDROGEN, METHYL))
        length = sum(len(block.forward) + 2 * len(block.chain) for block in blocks)
        return Backbone(
            blocks * self._rng.randint(1, max(min(12 // len(blocks), 1200 // length), 2)),
            (end, end),
        )

    def polymer(self, backbone: Backbone) -> Backbone:
        """Link molecules through their end groups, or repeat one block or a molecule's middle."""
        if not backbone.ends or not _AROMATIC_CH.search(backbone.ends[1].forward):
            return Backbone(self._rng.choice((backbone.blocks, ())) or (self._some_block(),), None)
        end = backbone.ends[1]
        text = _substitute(end.forward, f"c{{}}({NEXT})", self._rng.random())
        opened = from_text(text, end.chain)
        linker = self._rng.choice((THIOPHENE, THIOPHENE, self._some_block()))
        return Backbone((opened.turned(), *backbone.blocks, opened, linker), None)

    def broken(self, backbone: Backbone) -> Backbone:
        """Put saturated spacers before the ends, between all blocks, or at one place."""
        carbons = self._rng.choice((1, 1, 2, 2, 3, 4, 6))
        if backbone.ends or self._rng.random() < 0.6:
            return with_spacers(backbone, carbons)
        return replace(backbone, blocks=(*backbone.blocks, Block(*["C" * carbons + NEXT] * 2)))

    def padded(self, backbone: Backbone) -> Backbone:
        """Lengthen the side chains, now and then absurdly."""
        return with_longer_chains(backbone, self._rng.choice((2, 4, 4, 4, 8, 12, 30)))

    def stripped(self, backbone: Backbone) -> Backbone:
        """Take the side chains off, or the end groups."""
        if backbone.ends and self._rng.random() < 0.4:
            end = self._rng.choice((HYDROGEN, METHYL, Block("C=O", f"O=C{NEXT}")))
            return replace(backbone, ends=(self._rng.choice((end, end, backbone.ends[0])), end))
        return without_chains(backbone, self._rng.choice(("C", "C", "[H]", "CC")))

    def recombined(self, backbone: Backbone) -> Backbone:
        """Make one to three of the changes that a chemist would try."""
        usual = (
            self.other_ends,
            self.other_block,
            self.other_length,
            self.other_chains,
            self.substituted,
        )
        for _ in range(self._rng.choice((1, 1, 2, 2, 3))):
            backbone = self._rng.choices(usual, (3, 3, 1.5, 2, 2.5))[0](backbone)
        return backbone
