"""Spells every part once for each kind of host, so that a design's SMILES needs only copying.

A part's text takes the place of the slot's `*`. Every atom thus keeps its neighbours in the same
order, and with that its chirality.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from osc_featurize.fragments.joining import join_pieces
from osc_featurize.fragments.part import MARKS, Joint, Part, Slot
from osc_featurize.texts import Texts

HOSTS = ("", "-", *MARKS)
"""What a host asks of a single bond: nothing, "-" to an aromatic atom, or a stereo mark."""

_OPPOSITE_MARK = dict(zip(MARKS, reversed(MARKS), strict=True))


class Spellings:
    """These tables hold the text of all the parts of a library.

    `lists` has the cores first, and each other list after all that have a slot for it. `levels`
    gives the place in `lists` of each slot number.
    """

    def __init__(self, lists: Sequence[Sequence[Part]], levels: Mapping[int, int]) -> None:
        text = bytearray()
        # A piece is its start and length in `text`, then the next part's level (or 0) and host.
        pieces: list[tuple[int, int, int, int]] = []
        first_pieces: list[int] = []
        first_spellings: list[int] = []
        rings_taken = [0] * len(lists)
        for level, parts in enumerate(lists):
            first_spellings.append(len(first_pieces))
            for part in parts:
                for slot in part.slots:
                    taken = rings_taken[level] + slot.highest_open_ring
                    rings_taken[levels[slot.number]] = max(rings_taken[levels[slot.number]], taken)
                # A core has no host, so one spelling serves for all.
                hosts = HOSTS if part.joint else HOSTS[:1]
                for host in hosts:
                    first_pieces += [len(pieces)] * (len(HOSTS) // len(hosts))
                    for words, number, next_host in _spell(part, host, rings_taken[level]):
                        encoded = words.encode(errors="replace")
                        follows = levels.get(number, 0), HOSTS.index(next_host)
                        pieces.append((len(text), len(encoded), *follows))
                        text += encoded
        self._text = np.frombuffer(bytes(text), np.uint8)
        self._pieces = np.array(pieces, np.int64)
        self._first_pieces = np.array(first_pieces, np.int64)
        self._first_spellings = np.array(first_spellings, np.int64)

    def smiles(self, choices: NDArray[np.int32]) -> Texts:
        """Return the SMILES of designs whose choices are known to lie within their lists."""
        tables = self._text, self._pieces, self._first_pieces, self._first_spellings
        return Texts(*join_pieces(np.ascontiguousarray(choices), *tables, len(HOSTS)))


def _spell(part: Part, host: str, rings_taken: int) -> Iterator[tuple[str, int, str]]:
    """Yield the text before each slot, the slot's number and what it asks of its bond.

    The text after the last slot comes with the number 0.
    """
    if part.joint and isinstance(part.tokens[0], Slot):  # such as *[*:2], which is only a bond
        yield "", part.tokens[0].number, host
        yield "", 0, ""
        return
    # Reversing all of a part's marks changes none of its double bonds.
    disagrees = part.joint is not None and _OPPOSITE_MARK.get(part.joint.mark) == host
    marks = _OPPOSITE_MARK if disagrees else {}
    words = _joining_bond(part.joint, host) if part.joint else ""
    for token in part.tokens:
        if isinstance(token, Slot):
            mark = marks.get(token.joint.mark, token.joint.mark)
            yield words, token.number, mark or ("-" if token.joint.aromatic else "")
            words = ""
        elif isinstance(token, int):
            words += _ring_closure(rings_taken + token)
        else:
            words += marks.get(token, token)
    yield words, 0, ""


def _joining_bond(joint: Joint, host: str) -> str:
    if joint.order > 1:
        return "=" if joint.order == 2 else "#"
    if host in MARKS:
        return host
    return joint.mark or (host if joint.aromatic else "")


def _ring_closure(number: int) -> str:
    if number < 10:
        return str(number)
    return f"%{number}" if number < 100 else f"%({number})"
