"""Makes a library of cores and parts for each molecule of a design."""

import os
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from osc_featurize import featurize
from osc_featurize.fragments.library import Library, slots_reached, unused_list
from osc_featurize.fragments.part import Part, read_part
from osc_featurize.repeat_units import as_repeat_units
from osc_screen.design.bundled import SPACES, BundledSpace
from osc_screen.design.files import Given, Molecules, Named
from osc_screen.errors import ScreenError

Lists = dict[int, list[Part]]


class Side(NamedTuple):
    """A side makes one of the molecules of a design. A design of a pair has two sides."""

    library: Library
    role: str
    """Its role in a pair, if a bundled space says so; else empty."""
    titles: Mapping[int, str]
    """What the lists hold, by slot number, with 0 for the cores."""
    is_designed: bool = True
    """False for a plain list of partners."""


def bundled_space(molecules: Molecules) -> BundledSpace | None:
    """Return the bundled space of this name. A file of the same name wins."""
    if isinstance(molecules, str) and not os.path.isfile(molecules):  # noqa: PTH113 - Path raises for a long SMILES
        return SPACES.get(molecules.lower())
    return None


def load_sides(
    cores: Given, parts: Mapping[int, Given], partners: Given | None, repeat_units: bool
) -> list[Side]:
    """Return the side that `cores` make, and then the partners' if there are any."""
    lists = {number: _parts(given, number) for number, given in parts.items()}
    sides = _designed_sides(cores, lists)
    if partners is not None and bundled_space(partners.molecules):
        left_over = {n: own for n, own in lists.items() if n not in sides[0].library.slots}
        sides += _designed_sides(partners, left_over)
    elif partners is not None:
        named = partners.read()
        if len(sides) == 2:
            sides = [_missing_precursor(sides, named)]
        # The partners are cores too if a list is left over for their slots.
        if lists.keys() - set(sides[0].library.slots) and any("*" in own for _, own in named):
            sides.append(Side(_library(named, lists), "", {}))
        else:
            sides.append(_plain_partners(named, repeat_units))
    if len(sides) > 2:
        raise ScreenError("imine-cages makes whole pairs; give it without a second space")
    for number in lists:
        if not any(number in side.library.slots for side in sides):
            raise unused_list(number)
    return sides


def _designed_sides(cores: Given, lists: Lists) -> list[Side]:
    bundled = bundled_space(cores.molecules)
    if bundled is None:
        return [Side(_library(cores.read(), lists), "", {})]
    own = {n: _parts(Given(kind.path), n) for n, kind in bundled.parts.items() if n not in lists}
    titles = {number: kind.title for number, kind in bundled.parts.items()}
    return [
        Side(_library(Given(kind.path).read(), own | lists), role, titles | {0: kind.title})
        for role, kind in bundled.cores.items()
    ]


def _plain_partners(named: Named, repeat_units: bool) -> Side:
    """They are screened as they are written, so one that cannot be read gives invalid rows."""
    written = [smiles for _, smiles in named]
    meant = as_repeat_units(written) if repeat_units else written
    cores = [Part(name, smiles, (own,)) for (name, smiles), own in zip(named, meant, strict=True)]
    return Side(Library(cores, {}), "", {}, is_designed=False)


def _missing_precursor(sides: list[Side], partners: Named) -> Side:
    """Of a cage's building block and linker, return the one that the partners are not."""
    groups = featurize([smiles for _, smiles in partners], "cage").tensors["reacting_groups"]
    building_block, linker = sides
    return linker if np.median(groups[: len(partners)].max(axis=1)) == 3 else building_block


def _parts(given: Given, number: int) -> list[Part]:
    return [read_part(name, smiles, number) for name, smiles in given.read()]


def _library(named: Named, lists: Lists) -> Library:
    cores = [read_part(name, smiles) for name, smiles in named]
    return Library(cores, {n: lists[n] for n in slots_reached(cores, lists) if n in lists})
