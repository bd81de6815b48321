"""What attribution gives for one molecule or pair."""

import json
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from osc_featurize.smiles.rdkit_reader import smiles_of
from osc_screen.molecules import with_ends
from osc_screen.predict.status import Status


class Ring(NamedTuple):
    """A ring has an attribution of its own, beside those of its atoms."""

    atoms: tuple[int, ...]
    attribution: float
    """That of the ring's own features. Each of its atoms carries an equal share of it."""


class ConditionShare(NamedTuple):
    """This is what one condition of a row adds, against the training devices' conditions."""

    name: str
    cell: str
    """The condition's value, as it was typed."""
    attribution: float


@dataclass(frozen=True)
class Part:
    """A part is one molecule of a row, with an attribution for each of its heavy atoms.

    The atoms, `*` ends included, count from 0 in the order of the SMILES or Mol given.
    """

    role: str
    smiles: str
    elements: list[str]
    atoms: NDArray[np.float64]
    """Each atom's attribution, with its share of its rings'."""
    rings: list[Ring]
    written: tuple[int, ...] = ()
    """For a Mol, where `smiles` has each of its atoms."""
    is_chain: bool = False
    """Did the model see the infinite chain of which this is a repeat unit?"""

    @property
    def mol(self) -> Chem.Mol:
        """This is the RDKit molecule, with its atoms in the order of `atoms`."""
        mol = with_ends(self.smiles)
        if self.written:
            mol = Chem.RenumberAtoms(mol, self.written)
            Chem.FastFindRings(mol)
        return mol

    def in_order_of(self, mol: Chem.Mol) -> Part:
        """Return the part with its atoms in the order of the Mol that `smiles` was written from."""
        mol = Chem.Mol(mol)
        smiles_of(mol)
        order = json.loads(mol.GetProp("_smilesAtomOutputOrder").replace(",]", "]"))
        heavy = [atom for atom in order if mol.GetAtomWithIdx(atom).GetAtomicNum() != 1]
        # A unit that was capped with hydrogen has gained two ends, which stay last.
        written = np.concatenate((np.argsort(heavy), np.arange(len(heavy), len(self.atoms))))
        numbers = written.argsort().tolist()
        rings = [Ring(tuple(sorted(numbers[a] for a in atoms)), own) for atoms, own in self.rings]
        return replace(
            self,
            elements=[self.elements[at] for at in written],
            atoms=self.atoms[written],
            rings=rings,
            written=tuple(written.tolist()),
        )

    @property
    def total(self) -> float:
        """This is the sum of the atoms' attributions."""
        return float(self.atoms.sum())


@dataclass(frozen=True)
class Explanation:
    """An explanation splits one row's `prediction - baseline` among its parts and conditions.

    A row without a prediction has no parts, NaN for its numbers, and a `note` that says why.
    """

    parts: list[Part]
    prediction: float
    baseline: float
    status: str
    note: str
    steps: int = 0
    """How many steps the integral took."""
    model: str = ""
    """The name of the model that made the prediction."""
    conditions: list[ConditionShare] = field(default_factory=list)

    @property
    def is_ok(self) -> bool:
        """Does the model vouch for the row?"""
        return self.status == str(Status.OK)

    @property
    def miss(self) -> float:
        """This is how far the attributions are from adding up to `prediction - baseline`."""
        total = sum(part.total for part in self.parts)
        total += sum(share.attribution for share in self.conditions)
        return total - (self.prediction - self.baseline)
