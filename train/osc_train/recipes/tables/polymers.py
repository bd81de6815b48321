"""Decides which of the published SMILES are capped repeat units, and gives those their ends."""

from collections.abc import Iterable, Sequence

from rdkit import Chem

from osc_featurize import CURRENT_FAMILY, featurize
from osc_featurize.repeat_units import as_repeat_units, is_ambiguous
from osc_screen.materials import MATERIALS
from osc_screen.molecules import molecule
from osc_train.data.repeat_units import hydrogen_capped_units, with_hydrogen_ends
from osc_train.recipes.tables.published import UNKNOWN, Donors, Rows

_END_GROUP = Chem.MolFromSmarts("[CH;$(*=[#6]([#6,#16,#7])[$(C#N),$([#6]=[O,S])])]")
"""A Knoevenagel end group, two of which close a small-molecule donor."""


def _usable(smiles: Iterable[str]) -> set[str]:
    """Leave out what cannot be read, salts, radicals, and esters mistyped as peroxides."""
    distinct = list(set(smiles))
    facts = featurize(distinct, CURRENT_FAMILY).facts
    is_whole = (facts["problem"] == 0) & (facts["fragments"] == 1) & ~facts["radical"]
    return {s for s, whole in zip(distinct, is_whole, strict=True) if whole and "OO" not in s}


class Materials:
    """Turns a table's SMILES into the material that it means, or UNKNOWN."""

    def __init__(self, tables: Sequence[Rows]) -> None:
        self.ambiguous: set[str] = set()
        """The SMILES that may be capped units, but whose ends could not be told."""
        self._usable = _usable(s for rows in tables for s in (*rows.donors, *rows.acceptors))
        donors = sorted(self._usable.intersection(s for rows in tables for s in rows.donors))
        self._units = dict(zip(donors, as_repeat_units(donors), strict=True))
        self._small = {
            with_hydrogen_ends(smiles)
            for rows in tables
            if rows.donors_are is Donors.MOLECULES
            for smiles in self._usable.intersection(rows.donors)
        }
        # A polymer whose ends one table shows is known in the others however they cap and cut it.
        sure = [m.smiles for m in MATERIALS if "*" in m.smiles]
        sure += sorted(smiles for smiles in self._usable if "*" in smiles)
        for rows in tables:
            if rows.donors_are is Donors.POLYMERS:
                sure += [self._units[s] for s in sorted(self._usable.intersection(rows.donors))]
        sure = [unit for unit in dict.fromkeys(sure) if not is_ambiguous(unit)]
        self._known = {
            capped: unit for unit in reversed(sure) for capped in hydrogen_capped_units(unit)
        }

    def donor(self, smiles: str, donors_are: Donors) -> str:
        """Return the polymer or the molecule that a donor's SMILES means."""
        if smiles not in self._usable:
            return UNKNOWN
        if "*" in smiles or donors_are is Donors.MOLECULES:
            return smiles
        unit, bare = self._units[smiles], with_hydrogen_ends(smiles)
        if donors_are is Donors.POLYMERS and not is_ambiguous(unit):
            return unit
        if bare in self._known and (is_ambiguous(unit) or bare not in self._small):
            return self._known[bare] if is_ambiguous(unit) else unit
        if donors_are is Donors.EITHER:
            if bare in self._small or len(molecule(smiles).GetSubstructMatches(_END_GROUP)) > 1:
                return smiles
            if not is_ambiguous(unit):
                return unit
        self.ambiguous.add(smiles)
        return UNKNOWN

    def acceptor(self, smiles: str) -> str:
        """Return an acceptor as it is written, unless it is a known polymer's capped unit."""
        if smiles not in self._usable:
            return UNKNOWN
        return smiles if "*" in smiles else self._known.get(with_hydrogen_ends(smiles), smiles)
