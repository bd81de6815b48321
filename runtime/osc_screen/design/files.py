"""Reads lists of cores, parts and partners, with a name for each molecule."""

import difflib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from osc_featurize import Texts, featurize
from osc_screen import arrow, materials
from osc_screen.design.bundled import SPACES
from osc_screen.errors import ScreenError, WrongCall
from osc_screen.reading import ColumnRequest, Source, open_source
from osc_screen.reading.columns import naming_column
from osc_screen.reading.source import unique_names

Molecules = str | os.PathLike[str] | Sequence[str] | Mapping[str, str]
"""A file, a name or one SMILES; a list of SMILES; or a dictionary of them by name."""

Named = list[tuple[str, str]]
"""Each molecule's name and SMILES."""


class Given(NamedTuple):
    """This is one list of molecules as the user gave it, with the options for reading it."""

    molecules: Molecules
    wanted: ColumnRequest = ColumnRequest()

    def read(self) -> Named:
        """Return its molecules. One without a name is called by its SMILES."""
        molecules = self.molecules
        if _is_smiles(molecules):
            molecules = [str(molecules)]
        if isinstance(molecules, str | os.PathLike):
            source = self._open(os.fspath(molecules))
            records = source.read_all()
            smiles = Texts.of(records[source.smiles_columns[0]]).to_list()
            at = naming_column(records.schema.names, source.smiles_columns)
            names = smiles if at is None else arrow.as_text(records[at]).to_pylist()
        elif isinstance(molecules, Mapping):
            names, smiles = list(map(str, molecules)), Texts.of(list(molecules.values())).to_list()
        else:
            names = smiles = Texts.of(molecules).to_list()
        if not smiles:
            raise ScreenError(f"{self.describe()} has no molecules; give at least one SMILES")
        names = [(name or own).strip() for name, own in zip(names, smiles, strict=True)]
        return list(zip(unique_names(names), smiles, strict=True))

    def describe(self) -> str:
        """Return what messages and titles call it."""
        if _is_smiles(self.molecules):
            return str(self.molecules)
        if isinstance(self.molecules, str | os.PathLike):
            return Path(self.molecules).name
        return f"a list of {len(Texts.of(self.molecules)):,}"

    def _open(self, name: str) -> Source:
        similar = difflib.get_close_matches(name.lower(), SPACES, n=1)
        if similar and not (Path(name).exists() or Path(name).suffix):
            raise ScreenError(
                f"{name} is no file of molecules; did you mean the space {similar[0]}?"
            )
        try:
            return open_source(name, self.wanted)
        except ScreenError as error:
            # One --smiles-column is for all the files, but those that need none need not have it.
            if not self.wanted.smiles_columns or name == "-":
                raise
            try:
                return open_source(name, self.wanted._replace(smiles_columns=()))
            except ScreenError:
                raise error from None


def _is_smiles(molecules: Molecules) -> bool:
    """Is it one SMILES, rather than a list, a file or a material's name?"""
    # Path.exists would raise an error for a text that is too long to be a file's name.
    if not isinstance(molecules, str) or os.path.exists(molecules):  # noqa: PTH110
        return False
    return "*" in molecules or bool(featurize(molecules).valid[0] and not materials.find(molecules))


def with_options(
    lists: Sequence[Molecules],
    smiles_columns: Sequence[str],
    sheets: Sequence[str],
    encoding: str | None,
) -> list[Given]:
    """Share out the columns and sheets: one is for all the lists, and several go in order."""
    for option, names in (("--smiles-column", smiles_columns), ("--sheet", sheets)):
        if len(names) not in (0, 1, len(lists)):
            raise WrongCall(
                f"give {option} once, or once for each of the {len(lists)} lists: "
                "the cores, each --part, and then --with"
            )

    def own(names: Sequence[str], at: int) -> Sequence[str]:
        return names if len(names) < 2 else [names[at]]

    return [
        Given(
            molecules,
            ColumnRequest(
                smiles_columns=own(smiles_columns, at), sheets=own(sheets, at), encoding=encoding
            ),
        )
        for at, molecules in enumerate(lists)
    ]
