"""For each row, the most similar row of a table of known molecules."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from osc_featurize import Texts
from osc_featurize.similarity.index import SimilarityIndex
from osc_screen import arrow
from osc_screen.errors import ScreenError, WrongCall
from osc_screen.model.folder import ModelFolder, training_table
from osc_screen.model.inputs import RepeatUnits
from osc_screen.model.manifest import Manifest
from osc_screen.predict.roles import check_roles
from osc_screen.reading import ColumnRequest
from osc_screen.reading.columns import naming_column, role_name
from osc_screen.reading.labels import LabelledTable

SIMILARITY = "nearest_similarity"
CELLS_AT_ONCE = 2_000_000
_DOI = re.compile(r"(.*[\W_])?doi([\W_].*)?", re.IGNORECASE)


@dataclass(frozen=True)
class KnownTable:
    """This says where a table of known molecules is, and how to read it."""

    path: Path
    stamp: tuple[int, int]
    """Its size and time, by which a changed file is told."""
    smiles_columns: tuple[str, ...] = ()
    encoding: str | None = None
    repeat_units: bool = False

    @classmethod
    def of_file(
        cls,
        name: str | os.PathLike[str],
        smiles_columns: tuple[str, ...] = (),
        encoding: str | None = None,
        repeat_units: RepeatUnits = False,
    ) -> Self:
        """Name a user's table. Its units are read as polymers if those of all inputs are."""
        path = Path(name).absolute()
        if not path.is_file():
            raise ScreenError(f"{os.fspath(name)} is no file; name a table of known molecules")
        stamp = path.stat().st_size, path.stat().st_mtime_ns
        return cls(path, stamp, smiles_columns, encoding, repeat_units is True)

    @classmethod
    def of_model(cls, folder: ModelFolder) -> Self:
        """Name a model's training molecules, or refuse with the reason why they are not at hand."""
        if path := folder.own_table():
            return cls.of_file(path, tuple(folder.manifest.inputs))
        wanted = folder.manifest.training_checksum
        if folder.is_bundled:
            why = "the data that a bundled model learnt from are not distributed with it"
        elif not wanted:
            why = f"{folder.name} has no record of its training molecules"
        else:
            why = f"{training_table(folder.name, wanted)} is not beside its folder, or has changed"
        raise ScreenError(f"{why}; name a table of known molecules with --nearest-in TABLE")

    def read(self, roles: Sequence[str]) -> LabelledTable:
        """Read the whole table, with a column of SMILES for each role."""
        if len(self.smiles_columns) not in (0, len(roles)):
            raise WrongCall(f"give --nearest-column once for each of: {', '.join(roles)}")
        wanted = ColumnRequest(
            roles,
            self.smiles_columns,
            encoding=self.encoding,
            conditions=None,
            column_option="--nearest-column",
            repeat_units=self.repeat_units,
        )
        return LabelledTable.read(os.fspath(self.path), wanted)


def molecule_columns(manifest: Manifest) -> list[str]:
    """Return the names of the columns that get the nearest row's SMILES."""
    return [f"nearest_{role}" for role in manifest.inputs] if manifest.is_pair else ["nearest"]


class Neighbours:
    """This searches a table of known molecules. When it is unpickled, it reads the table again."""

    def __init__(self, manifest: Manifest, known: KnownTable) -> None:
        self._manifest, self.known = manifest, known
        table = known.read(manifest.inputs)
        check_roles(manifest, table)
        if not len(table.records):
            raise ScreenError(f"{table.name} has no molecules to compare with")
        self._rows = len(table.records)
        coded = [arrow.distinct(Texts.of(column)) for column in table.smiles]
        self._indexes = [(SimilarityIndex(distinct), rows) for distinct, rows in coded]
        self._smiles = {
            name: arrow.as_text(table.records[at])
            for name, at in zip(molecule_columns(manifest), table.smiles_columns, strict=True)
        }
        self._details = _labels(manifest, table)
        self.numeric_columns = [SIMILARITY, *self._details]
        names = [*(output.name for output in manifest.outputs), *self._smiles, *self._details]
        if len({*names, SIMILARITY}) <= len(names):
            raise ScreenError("an output's name clashes with a nearest_ column; train with another")
        for name, column in _references(manifest, table).items():
            self._details.setdefault(name, column)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._manifest, self.known)

    def columns(self, smiles: Sequence[Texts]) -> dict[str, pa.Array]:
        """Return the nearest_ columns for rows that have a column of SMILES for each role."""
        count, step = len(smiles[0]), max(CELLS_AT_ONCE // self._rows, 1)
        best, similarity = np.zeros(count, np.intp), np.zeros(count, np.float32)
        found = np.ones(count, np.bool_)
        for start in range(0, count, step):
            span = slice(start, start + step)
            alike, found[span] = self._similarities([c.slice(start, start + step) for c in smiles])
            best[span] = alike.argmax(axis=1)
            similarity[span] = alike[np.arange(len(alike)), best[span]] / len(smiles)
        chosen = arrow.numbers(best, found)
        return {
            **{name: column.take(chosen) for name, column in self._smiles.items()},
            SIMILARITY: arrow.numbers(similarity, found),
            **{name: column.take(chosen) for name, column in self._details.items()},
        }

    def _similarities(
        self, smiles: Sequence[Texts]
    ) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Return [rows, known rows], summed over the roles, and whether a row is like any."""
        total, found = None, np.ones(len(smiles[0]), np.bool_)
        for column, (index, known) in zip(smiles, self._indexes, strict=True):
            distinct, rows = arrow.distinct(column)
            alike = index.similarities(distinct)
            found &= alike.max(axis=1)[rows] > 0
            if len(index) < len(known):
                alike = alike.take(known, axis=1)
            if len(distinct) < len(rows):
                alike = alike.take(rows, axis=0)
            total = alike if total is None else total + alike
        assert total is not None
        return total, found


def _labels(manifest: Manifest, table: LabelledTable) -> dict[str, pa.Array]:
    labels = {}
    for output in manifest.outputs:
        for column in table.label_columns(output.name)[:1]:
            values, _ = table.labels(column, output.name)
            labels[f"nearest_{output.name}"] = arrow.numbers(values, ~np.isnan(values))
    return labels


def _references(manifest: Manifest, table: LabelledTable) -> dict[str, pa.Array]:
    """Find the names and the DOI. A column `Donor` has the names of those in `Donor SMILES`."""
    headers = table.records.schema.names
    others = [at for at in range(len(headers)) if at not in table.smiles_columns]
    places: dict[str, Any] = {}
    for prefix, smiles in zip(molecule_columns(manifest), table.smiles_columns, strict=True):
        role = role_name(headers[smiles])
        for at in others:
            if role != "smiles" and role_name(headers[at]) in (role, f"{role}_name", f"{role}_id"):
                places.setdefault(f"{prefix}_name", at)
    if not places and (at_name := naming_column(headers, table.smiles_columns)) is not None:
        places["nearest_name"] = at_name
    for at in others:
        if _DOI.fullmatch(headers[at]):
            places.setdefault("nearest_doi", at)
    return {name: arrow.as_text(table.records[at]) for name, at in places.items()}
