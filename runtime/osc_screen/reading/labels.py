"""A whole table in memory, with its labels as numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from osc_featurize.repeat_units import as_repeat_units
from osc_screen import arrow
from osc_screen.errors import ScreenError, WrongCall
from osc_screen.reading.absurd import absurd_labels
from osc_screen.reading.columns import find_column, in_order, naming_column, own_naming_column
from osc_screen.reading.formats import open_source
from osc_screen.reading.frames import open_frame
from osc_screen.reading.numbers import Numbers, read_numbers
from osc_screen.reading.predicted import predicted_columns
from osc_screen.reading.quantities import in_standard_unit, quantity_of, split_header
from osc_screen.reading.request import ColumnRequest
from osc_screen.reading.source import Source

SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
SPLITS |= dict.fromkeys(("valid", "val", "validation", "dev"), "valid")
RECORDS_NAMED = 5
_ORDINARY = r"^(-?\d{1,30}(\.\d+)?([eE]-\d+)?)?$"
"""Arrow reads a column of only such cells far faster."""
_FORMULA_GUARD = re.compile(r"^'(?=[-+=@])")
"""osc-screen writes this before a name that a spreadsheet would run as a formula."""


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as `1 row` or `1,200 rows`."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def describe_unread(column: str, cells: list[str]) -> str:
    """Return the remark for the cells of a column that `labels` could not read."""
    return f"{column}: no number in {counted(len(cells), 'cell')}, such as {cells[0]!r}"


@dataclass(frozen=True)
class LabelledTable:
    """This is a table of molecules, or of pairs, that may also hold measured properties."""

    name: str
    records: pa.RecordBatch
    smiles_columns: list[int]
    decimal_comma: bool
    numbers: NDArray[np.intp]
    """The number of each record in the file, from 1."""
    repeat_unit_columns: frozenset[int] = frozenset()

    @classmethod
    def read(cls, name: str, wanted: ColumnRequest) -> Self:
        """Read a file in any input format, or a named material. It must have a record."""
        return cls.from_source(open_source(name, wanted))

    @classmethod
    def of(cls, frame: Any, wanted: ColumnRequest) -> Self:
        """Take a pandas or Polars data frame, an Arrow table, or a dictionary of columns."""
        return cls.from_source(open_frame(frame, wanted))

    @classmethod
    def from_source(cls, source: Source) -> Self:
        """Read all of an open source."""
        records, columns = source.read_all(), source.smiles_columns
        if not len(records):
            raise ScreenError(source.why_empty())
        units = [at for at, flag in zip(columns, source.repeat_units, strict=True) if flag]
        numbers = np.arange(1, len(records) + 1)
        return cls(
            source.stream.name, records, columns, source.decimal_comma, numbers, frozenset(units)
        )

    def _cells(self, column: int) -> list[str]:
        return [cell or "" for cell in arrow.as_text(self.records[column]).to_pylist()]

    @property
    def written_smiles(self) -> list[list[str]]:
        """Return each role's SMILES as the user wrote them."""
        return [self._cells(column) for column in self.smiles_columns]

    @property
    def smiles(self) -> list[list[str]]:
        """Return each role's SMILES for a model, with `*` ends where they are repeat units."""
        return [
            list(self._polymers[at]) if at in self.repeat_unit_columns else self._cells(at)
            for at in self.smiles_columns
        ]

    @cached_property
    def _polymers(self) -> dict[int, list[str]]:
        return {at: as_repeat_units(self._cells(at)) for at in self.repeat_unit_columns}

    def _name_cells(self, column: int | None) -> list[str]:
        if column is None:
            return [""] * len(self.records)
        return [_FORMULA_GUARD.sub("", cell) for cell in self._cells(column)]

    @property
    def role_names(self) -> list[list[str]]:
        """Return each role's names, from a column such as `donor_id`. They may be empty."""
        headers, columns = self.records.schema.names, self.smiles_columns
        if len(columns) == 1:
            return [self._name_cells(naming_column(headers, columns))]
        return [self._name_cells(own_naming_column(headers, at)) for at in columns]

    @property
    def names(self) -> list[str]:
        """Return each record's id or name, else its two molecules' names, else its number."""
        headers, columns = self.records.schema.names, self.smiles_columns
        own = [own_naming_column(headers, at) for at in columns] if len(columns) > 1 else []
        whole = naming_column(headers, [*columns, *(at for at in own if at is not None)])
        cells = self._name_cells(whole)
        if whole is None and own:
            cells = [" + ".join(filter(None, pair)) for pair in zip(*self.role_names, strict=True)]
        return [cell or str(number) for number, cell in zip(self.numbers, cells, strict=True)]

    def has(self, name: str) -> bool:
        """Tell whether a column has this name, in any case."""
        return name.lower() in map(str.lower, self.records.schema.names)

    def cells(self, name: str) -> list[str]:
        """Return a column as text."""
        return self._cells(find_column(self.name, self.records.schema.names, name))

    @property
    def predicted_columns(self) -> set[str]:
        """Return the columns that osc-screen wrote, which hold predictions and not labels."""
        return predicted_columns(self.records)

    def label_columns(self, output: str) -> list[str]:
        """Return the columns that may hold an output's labels; more than one is ambiguous.

        A column of the output's own name is preferred to one such as `PCE (%)`. In a table that
        osc-screen wrote, the input's labels are found and the predictions are not.
        """
        predicted = self.predicted_columns
        headers = {
            name: name.removesuffix("_input") if predicted else name
            for at, name in enumerate(self.records.schema.names)
            if name not in predicted and at not in self.smiles_columns
        }

        def meaning(header: str) -> str:
            return quantity_of(header) or split_header(header)[0].lower()

        for key in (str, str.lower, meaning):
            if found := [name for name, header in headers.items() if key(header) == key(output)]:
                return found
        return []

    def labels(
        self, name: str, quantity: str | None = None
    ) -> tuple[NDArray[np.float32], list[str]]:
        """Return a column as numbers, with NaN where there is none, and the cells left unread.

        The numbers are in the column's own unit. If `quantity` names a known property, such as
        `voc` or `ff`, they are in the unit that the bundled models give it.
        """
        at = find_column(self.name, self.records.schema.names, name)
        column = arrow.as_text(self.records[at])
        _, unit = split_header(self.records.schema.names[at].removesuffix("_input"))
        if pc.all(pc.match_substring_regex(column, _ORDINARY)).as_py():
            is_empty = pc.equal(column, arrow.scalar(""))
            filled = pc.if_else(is_empty, pa.nulls(1, arrow.TEXT)[0], column)
            read = Numbers(filled.cast(pa.float64()).to_numpy(zero_copy_only=False), [], unit)
        else:
            where = f"the column {name!r} of {self.name}"
            read = read_numbers(self._cells(at), unit, self.decimal_comma, where)
        values = in_standard_unit(read.values, read.unit, quantity or "")
        if values is None:
            raise ScreenError(
                f"the column {name!r} of {self.name} is in {read.unit}, which is no unit of "
                f"{quantity}; convert it, or give it another name"
            )
        return values.astype(np.float32), read.unread

    def refuse_absurd(
        self, name: str, labels: NDArray[np.float32], quantity: str | None = None
    ) -> None:
        """Raise ScreenError, naming the records, if any of a column's labels is absurd."""
        is_absurd = absurd_labels(labels, quantity)
        if not is_absurd.any():
            return
        rows, cells = np.flatnonzero(is_absurd), self.cells(name)
        named = [f"record {self.numbers[row]} has {cells[row]}" for row in rows[:RECORDS_NAMED]]
        if len(rows) > RECORDS_NAMED:
            named.append(f"and {len(rows) - RECORDS_NAMED:,} more")
        others = labels[~is_absurd]
        raise ScreenError(
            f"the column {name!r} of {self.name} has {counted(len(rows), 'absurd label')} "
            f"({', '.join(named)}), where the others lie between {np.nanmin(others):.4g} and "
            f"{np.nanmax(others):.4g}; correct those cells, or empty them"
        )

    def splits(self) -> list[str] | None:
        """Return train, valid or test for each row, if the table has a `split` column."""
        if not self.has("split"):
            return None
        cells = [cell.lower() for cell in self.cells("split")]
        if unknown := set(cells) - SPLITS.keys():
            raise ScreenError(
                f"the split column of {self.name} holds {min(unknown)!r}; use train, valid and test"
            )
        return [SPLITS[cell] for cell in cells]

    def in_roles(self, roles: Sequence[str]) -> Self:
        """Return the table with its two SMILES columns in the order of these roles."""
        columns = in_order(self.smiles_columns, self.records.schema.names, roles)
        return replace(self, smiles_columns=columns)

    def columns_for(self, targets: Sequence[str]) -> dict[str, str]:
        """Return each name and its column, from targets given as COLUMN or COLUMN=NAME."""
        named = {}
        for target in targets:
            column, _, name = target.rpartition("=")
            if self.has(target) or "=" not in target:
                column = name = target
            if not self.has(column.strip()) and len(found := self.label_columns(column)) == 1:
                [column] = found
            named[name.strip()] = column.strip()
        if len(named) < len(targets) or "" in named:
            raise WrongCall("give each of --targets a name of its own")
        return named

    def only(self, split: str) -> Self:
        """Return the rows of one split."""
        rows = np.array([name == SPLITS.get(split) for name in self.splits() or []], np.bool_)
        if not rows.any():
            raise ScreenError(f"{self.name} has no rows whose split is {split!r}")
        return replace(
            self, records=self.records.filter(arrow.flags(rows)), numbers=self.numbers[rows]
        )
