"""A space of designs: its size, its numbering, and the SMILES and names of any of its rows."""

import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from osc_featurize import Texts
from osc_featurize.fragments.library import UNUSED, Choices
from osc_featurize.fragments.part import Part, PartError
from osc_screen import arrow
from osc_screen.design.files import Molecules, with_options
from osc_screen.design.loading import Side, bundled_space, load_sides
from osc_screen.errors import ScreenError

ID_SEPARATOR = " / "
MOST_NUMBERED = 2**63 - 1


class Axis(NamedTuple):
    """An axis is one choice that a design makes: of a core, of a slot's part, or of a partner."""

    side: int
    slot: int
    """0 for the cores."""
    parts: list[Part]
    names: pa.Array


class Space:
    """A space holds every molecule, or pair, that some cores and lists of parts can make.

    Args:
        cores: The name of a bundled space, a file, a list of SMILES, or a dictionary from names
            to SMILES. A core has numbered slots, such as `[*:1]`.
        parts: The list for each slot number, in any of those forms but the first. A part joins
            at its first bare `*`, and may have slots of its own. For a bundled space, a list
            given here replaces that space's own.
        partners: For a pair model, the other molecules: a material's name, or any form of `cores`.
            They are designed too if they are a bundled space, or have slots for which
            `parts` has a list that `cores` do not use.
        repeat_units: Read partners that are capped with methyl or hydrogen as polymers.
        smiles_columns: Where files are ambiguous, the column to read: one name for all, or one
            for the cores, one for each of `parts`, and then one for the partners.
        sheets: The sheets to read from workbooks, given in the same way.
        encoding: That of text files which are not UTF-8.

    Example:
        >>> space = Space(["[*:1]c1ccc([*:1])s1"], {1: {"methyl": "*C", "cyano": "*C#N"}})
        >>> space.size
        2
        >>> space.designs()["smiles"].to_pylist()
        ['c1(C)ccc(C)s1', 'c1(C#N)ccc(C#N)s1']
    """

    def __init__(
        self,
        cores: Molecules,
        parts: Mapping[int, Molecules] | None = None,
        *,
        partners: Molecules | None = None,
        repeat_units: bool = False,
        smiles_columns: Sequence[str] = (),
        sheets: Sequence[str] = (),
        encoding: str | None = None,
    ) -> None:
        parts = parts or {}
        lists = [cores, *parts.values()] + ([] if partners is None else [partners])
        given_cores, *others = with_options(lists, smiles_columns, sheets, encoding)
        given_parts = dict(zip(parts, others, strict=False))
        given_partners = None if partners is None else others[-1]
        try:
            self.sides = load_sides(given_cores, given_parts, given_partners, repeat_units)
        except PartError as error:
            raise ScreenError(str(error)) from error
        self.bundled, self.repeat_units = bundled_space(cores), repeat_units
        self.name = given_cores.describe()
        if given_partners:
            self.name += f" with {given_partners.describe()}"
        self.axes = [
            Axis(at, slot, own, arrow.strings([part.name for part in own]))
            for at, side in enumerate(self.sides)
            for slot, own in zip((0, *side.library.slots), side.library.lists, strict=True)
        ]
        self._last_as_written = arrow.strings([part.smiles for part in self.axes[-1].parts])
        self.size = math.prod(side.library.size for side in self.sides)
        """How many designs there are. Two of them may be the same molecule."""

    def __repr__(self) -> str:
        return f"<Space {self.name}: {self.size:,} designs>"

    def designs(self, start: int = 0, stop: int | None = None) -> pa.Table:
        """Return the designs from number `start` up to `stop`, with their SMILES and parts."""
        numbers = range(self.size)[start:stop]
        return self._table(self.numbered(np.arange(numbers.start, numbers.stop)))

    def sample(self, count: int, seed: int = 0) -> pa.Table:
        """Return random designs, in which all parts of a list are equally likely."""
        return self._table(self.without_unused(self.random(count, np.random.default_rng(seed))))

    def _table(self, choices: Choices) -> pa.Table:
        return pa.table(self.columns(choices, self.sides[-1].role or "partner"))

    def check_listable(self) -> None:
        """Refuse a space whose designs cannot even be numbered."""
        if self.size > MOST_NUMBERED:
            raise ScreenError(f"{self.size:,} designs are too many to list; search them with --top")

    def numbered(self, numbers: NDArray[np.int64]) -> Choices:
        """Return the choices of the designs with these numbers. The first side is outermost."""
        self.check_listable()
        shape = [side.library.size for side in self.sides]
        by_side = zip(self.sides, np.unravel_index(numbers, shape), strict=True)
        return np.hstack([side.library.numbered(own) for side, own in by_side])

    def random(self, count: int, rng: np.random.Generator) -> Choices:
        """Return a random part on every axis, whether the design uses that axis or not."""
        lengths = [len(axis.parts) for axis in self.axes]
        return rng.integers(lengths, size=(count, len(lengths))).astype(np.int32)

    def without_unused(self, choices: Choices) -> Choices:
        """Take a part on every axis, and return UNUSED for those that have no slot to go to."""
        return np.hstack([side.library.without_unused(own) for side, own in self.split(choices)])

    def smiles(self, choices: Choices) -> list[Texts]:
        """Return a column of SMILES for each side."""
        return [side.library.smiles(own) for side, own in self.split(choices)]

    def split(self, choices: Choices) -> Iterator[tuple[Side, Choices]]:
        """Yield each side with its own columns of the choices."""
        first_axes = len(self.sides[0].library.lists)
        return zip(self.sides, np.hsplit(choices, [first_axes]), strict=False)

    def columns(self, choices: Choices, partner_role: str) -> dict[str, pa.Array]:
        """Return the designs' own columns. Those of a second side begin with its role."""
        columns = {}
        for at, (side, own) in enumerate(self.split(choices)):
            names = {
                column_name(axis, partner_role): self._names(place, choices)
                for place, axis in sorted(enumerate(self.axes), key=lambda item: item[1].slot)
                if axis.side == at
            }
            smiles_name, id_name = (partner_role, f"{partner_role}_id") if at else ("smiles", "id")
            if side.is_designed:
                columns[smiles_name] = arrow.from_texts(side.library.smiles(own))
                columns[id_name] = pc.binary_join_element_wise(
                    *names.values(), arrow.scalar(ID_SEPARATOR), null_handling="skip"
                )
                columns |= names
            else:
                columns[smiles_name] = self._last_as_written.take(arrow.numbers(own[:, 0]))
                [columns[id_name]] = names.values()
        return columns

    def choices_of(self, table: pa.Table, partner_role: str) -> Choices:
        """Return the choices of the designs in a table that has their columns."""
        places = []
        for axis in self.axes:
            is_designed = self.sides[axis.side].is_designed
            column = table[column_name(axis, partner_role) if is_designed else f"{partner_role}_id"]
            found = pc.index_in(column.cast(arrow.TEXT), value_set=axis.names).to_pylist()
            places.append([UNUSED if place is None else place for place in found])
        return np.array(places, np.int32).T

    def _names(self, place: int, choices: Choices) -> pa.Array:
        chosen = choices[:, place]
        return self.axes[place].names.take(arrow.numbers(chosen, chosen != UNUSED))

    def checksum(self) -> str:
        """Return a hash of all the parts and their names, which tells a changed space."""
        lists = [(a.side, a.slot, [(p.name, p.smiles) for p in a.parts]) for a in self.axes]
        return hashlib.sha256(ascii(lists).encode()).hexdigest()


def column_name(axis: Axis, partner_role: str) -> str:
    """Return the name of the column that holds an axis's choice, such as part_1 or linker_core."""
    name = f"part_{axis.slot}" if axis.slot else "core"
    return f"{partner_role}_{name}" if axis.side else name
