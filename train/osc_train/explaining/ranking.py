"""Ranks the molecules of a set of rows by their mean attribution, as the cage paper does."""

import math
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from osc_featurize.smiles.reader import Reader
from osc_screen.errors import ScreenError
from osc_screen.molecules import canonical, closed, with_ends, written
from osc_train.explaining.explanation import Explanation, Part, Ring
from osc_train.explaining.path import Doubles


@dataclass(frozen=True)
class Precursor:
    """A precursor is one molecule in one role, over all the rows that have it."""

    mean: Part
    """Its attributions, averaged over those rows."""
    rows: Sequence[int]
    outcome: float
    """The mean outcome of those rows: for a class, the share that has it."""
    name: str = ""


def known_mean(values: Sequence[float], rows: Sequence[int]) -> float:
    """Return the mean of these rows' values that are not NaN, or NaN if there are none."""
    known = [values[row] for row in rows if not math.isnan(values[row])]
    return sum(known) / len(known) if known else math.nan


@lru_cache(4096)
def _identity(smiles: str, is_chain: bool) -> str:
    """Return a text that is equal for all the spellings that the model cannot tell apart."""
    return canonical(smiles) if is_chain else written(with_ends(smiles))


def _respelt(part: Part, other: Part) -> tuple[Doubles, list[Ring]]:
    """Return a part's attributions on the atoms and rings of another spelling of its molecule."""
    if part.is_chain:
        ours, theirs = _unit_atoms(part), _unit_atoms(other)
        match = np.array(closed(part.smiles).GetSubstructMatch(closed(other.smiles)))
        theirs = np.where(theirs < 0, -1, match[theirs] % (ours.max() + 1))
    else:
        ours, theirs = np.arange(len(part.atoms)), np.array(part.mol.GetSubstructMatch(other.mol))
    factor = (ours >= 0).sum() / (theirs >= 0).sum()  # the two may have different numbers of units
    atoms = dict(zip(ours.tolist(), part.atoms * factor, strict=True))
    rings = {frozenset(ours[list(own)].tolist()): value * factor for own, value in part.rings}
    return np.array([atoms[atom] for atom in theirs.tolist()]), [
        Ring(own, rings[frozenset(theirs[list(own)].tolist())]) for own, _ in other.rings
    ]


def _unit_atoms(part: Part) -> NDArray[np.intp]:
    """Return each atom's number in the chain's smallest unit, or -1 for an end."""
    numbers = np.array(Reader().unit_atoms(part.smiles))
    return numbers[list(part.written)] if part.written else numbers


class _Sum:
    """This adds up one molecule's attributions, in the order of atoms of its first spelling."""

    def __init__(self, first: Part, name: str) -> None:
        self._first, self._name, self._rows = first, name, array("I")
        self._atoms = np.zeros(len(first.atoms))
        self._rings: dict[tuple[int, ...], float] = defaultdict(float)

    def add(self, row: int, part: Part) -> None:
        atoms, rings = part.atoms, part.rings
        if (part.smiles, part.written) != (self._first.smiles, self._first.written):
            atoms, rings = _respelt(part, self._first)
        self._rows.append(row)
        self._atoms += atoms
        for members, value in rings:
            self._rings[members] += value

    def precursor(self, outcomes: Sequence[float]) -> Precursor:
        count = len(self._rows)
        rings = [Ring(members, total / count) for members, total in self._rings.items()]
        mean = replace(self._first, atoms=self._atoms / count, rings=rings)
        return Precursor(mean, self._rows, known_mean(outcomes, self._rows), self._name)


class Ranking:
    """A ranking takes rows one by one. It keeps a sum for each molecule, and 12 bytes a pair."""

    def __init__(self) -> None:
        self.outcomes = array("f")
        self._sums: dict[str, dict[str, _Sum]] = defaultdict(dict)

    def add(self, explanation: Explanation, outcome: float, names: Sequence[str] = ()) -> None:
        """Count the next row. `names` are those of its molecules, if they have any."""
        for at, part in enumerate(explanation.parts):
            sums, key = self._sums[part.role], _identity(part.smiles, part.is_chain)
            if key not in sums:
                sums[key] = _Sum(part, names[at] if names else "")
            sums[key].add(len(self.outcomes), part)
        self.outcomes.append(outcome)

    def precursors(self) -> list[Precursor]:
        """Return the molecules role by role, the highest mean attribution first."""
        ranked = []
        for sums in self._sums.values():
            found = [own.precursor(self.outcomes) for own in sums.values()]
            ranked += sorted(found, key=lambda precursor: -precursor.mean.total)
        return ranked


def rank_precursors(
    explanations: Sequence[Explanation], outcomes: Sequence[float]
) -> list[Precursor]:
    """Return the rows' molecules role by role, the highest mean attribution first.

    Args:
        explanations: What `explain` gave.
        outcomes: A label or a prediction for each row, or NaN. A class is 0 or 1.

    Example:
        >>> from osc_train.explaining import explain
        >>> cages = explain("O=Cc1cc(C=O)cc(C=O)c1", ["NCCN", "NCCCCCCN"], model="cage")
        >>> ranked = rank_precursors(cages, [cage.prediction >= 0.5 for cage in cages])
        >>> [precursor.mean.smiles for precursor in ranked if precursor.mean.role == "linker"]
        ['NCCCCCCN', 'NCCN']
    """
    if len(outcomes) != len(explanations):
        raise ScreenError(f"there are {len(explanations)} rows, but {len(outcomes)} outcomes")
    ranking = Ranking()
    for explanation, outcome in zip(explanations, outcomes, strict=True):
        ranking.add(explanation, float(outcome))
    return ranking.precursors()
