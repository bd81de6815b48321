"""Cuts a run of a model with a head into units: inputs, crossed with partners and with --set."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from osc_featurize import Texts
from osc_screen import arrow
from osc_screen.job.opening import OpenInputs
from osc_screen.job.settings import values_by_condition
from osc_screen.job.tasks import CrossedRows, GridPart, Position, TableRecords
from osc_screen.model.conditions import Condition, find_condition, require_condition
from osc_screen.predict.crossing import Crossing, Side
from osc_screen.predict.encoded import MoleculeEncoder, Rows, encode_cells, encode_usual
from osc_screen.predict.spreading import PAIRS_A_TASK
from osc_screen.reading import Source

BYTES_A_TASK = 8 << 20
"""About so much output, however wide its rows are. A few tasks for each thread are in memory."""

INPUT, PARTNERS = 0, 1
"""The numbers of the first two tables of a crossing."""

Sides = dict[int | str, Side]
"""By the number of a role, or the name of a condition."""


class CrossedInputs:
    """This knows which table gives each role and condition, and what their columns are called."""

    def __init__(self, opened: OpenInputs, settings: Sequence[tuple[str, str]]) -> None:
        self._screener, self._sources, self._partners = opened
        manifest = self._screener.manifest
        self._conditions = manifest.conditions
        self._values = values_by_condition(self._conditions, settings)
        files = [*self._sources, self._partners.source] if self._partners else self._sources
        self.assumed = [
            condition
            for condition in self._conditions
            if condition.name not in self._values and not self._is_in(files, condition)
        ]
        """The conditions that nothing gives, which take their usual values."""
        self._values |= {condition.name: [condition.usual] for condition in self.assumed}
        self._roles: tuple[str, str] | None = None
        if self._partners:
            role = self._partners.role
            self._roles = manifest.inputs[1 - role], manifest.inputs[role]

    def schemas(self) -> list[pa.Schema]:
        """Return the columns that each file, and then --set, give to the output."""
        schemas = [self._schema(source, INPUT) for source in self._sources]
        if self._partners:
            schemas.append(self._schema(self._partners.source, PARTNERS))
        return [*schemas, pa.schema((name, arrow.TEXT) for name in self._values)]

    def units(self, result_bytes: int) -> Iterator[CrossedRows]:
        """Yield the units. `result_bytes` is about how wide the results of one row are."""
        fixed_tables, fixed_sides = self._fixed_tables()
        fixed_widths = [arrow.row_bytes(table.batch) for table in fixed_tables]
        roles = self._screener.manifest.inputs
        encoders = {
            role: self._encoder(role) for role in range(len(roles)) if role not in fixed_sides
        }
        kind, molecule_tables = CrossedRows, [INPUT]
        if self._partners:
            kind = GridPart
            molecule_tables.insert(self._partners.role, PARTNERS)

        before = 0
        for file, source in enumerate(self._sources):
            numbers, share_before = itertools.count(), 0.0
            for block in source.blocks():
                records = TableRecords.of(source, block.load())
                tables = [self._renamed(source, records, INPUT), *fixed_tables]
                sides = self._all_sides(source, records, encoders, fixed_sides)
                crossing = Crossing([len(table.batch) for table in tables], sides)
                widths = [arrow.row_bytes(records.batch) + result_bytes, *fixed_widths]
                for start, stop in _spans(crossing, widths):
                    position = Position(file, next(numbers))
                    share = share_before + (block.share - share_before) * stop / len(crossing)
                    yield kind(
                        position, share, tables, molecule_tables, crossing, start, stop, before
                    )
                share_before, before = block.share, before + len(records.batch)

    def _encoder(self, role: int) -> MoleculeEncoder:
        assert self._screener.engine.head
        return self._screener.engine.head.encoder(role, self._screener.threads)

    def _fixed_tables(self) -> tuple[list[TableRecords], Sides]:
        """Return the tables that every block is crossed with, and the sides that they give."""
        tables: list[TableRecords] = []
        sides: Sides = {}
        if self._partners:
            source, records, role = self._partners
            tables.append(self._renamed(source, records, PARTNERS))
            [smiles] = records.smiles(None)
            sides[role] = Side(PARTNERS, self._encoder(role).encode(Texts.of(smiles)))
            for condition in self._conditions:
                if condition.name not in self._values and not self._is_in(self._sources, condition):
                    sides[condition.name] = self._side(condition, source, records, PARTNERS)
        for name, values in self._values.items():
            condition = require_condition(self._conditions, name)
            tables.append(TableRecords(arrow.batch({name: arrow.strings(values)}), []))
            if condition in self.assumed:
                sides[name] = Side(len(tables), encode_usual(condition))
            else:
                sides[name] = Side(len(tables), encode_cells(condition, Texts.of(values)))
        return tables, sides

    def _all_sides(
        self,
        source: Source,
        records: TableRecords,
        encoders: dict[int, MoleculeEncoder],
        fixed: Sides,
    ) -> list[Side]:
        """Encode what a block of an input gives, and return all the sides in the head's order."""
        sides = dict(fixed)
        for role, column in zip(encoders, records.smiles(None), strict=True):
            sides[role] = Side(INPUT, encoders[role].encode(Texts.of(column)))
        for condition in self._conditions:
            if condition.name not in sides:
                sides[condition.name] = self._side(condition, source, records, INPUT)
        roles = range(len(self._screener.manifest.inputs))
        return [*(sides[role] for role in roles), *(sides[own.name] for own in self._conditions)]

    def _is_in(self, sources: Sequence[Source], condition: Condition) -> bool:
        return any(self._column_of(condition, source) is not None for source in sources)

    def _column_of(self, condition: Condition, source: Source) -> int | None:
        """Return the file's column for a condition. One of its very name is preferred."""
        headers = source.schema.names
        if condition.name in headers:
            return int(headers.index(condition.name))
        exact = {own.name for own in self._conditions}
        for at, header in enumerate(headers):
            if header not in exact and find_condition([condition], header):
                return at
        return None

    def _side(
        self, condition: Condition, source: Source, records: TableRecords, table: int
    ) -> Side:
        """Encode a file's column. Where other files have it and this one has not, it is empty."""
        at = self._column_of(condition, source)
        cells = [""] * len(records.batch) if at is None else arrow.as_text(records.batch[at])
        return Side(table, encode_cells(condition, Texts.of(cells)))

    def _schema(self, source: Source, table: int) -> pa.Schema:
        """With --with, a file's SMILES are called ROLE, and its other columns ROLE_NAME."""
        fields = []
        for at, field in enumerate(source.schema):
            name = field.name
            if self._roles:
                role = self._roles[table]
                name = role if at in source.smiles_columns else f"{role}_{name}"
            fields.append(field.with_name(f"{name}_input" if name in self._values else name))
        return pa.schema(fields)

    def _renamed(self, source: Source, records: TableRecords, table: int) -> TableRecords:
        names = self._schema(source, table).names
        return replace(records, batch=records.batch.rename_columns(names))


def _spans(crossing: Crossing, widths: list[Rows]) -> Iterator[tuple[int, int]]:
    """Cut the combinations by their bytes. `widths` has those of each row of each table."""
    if not len(crossing):
        return
    widest = sum(int(own.max()) for own in widths)
    narrowest = sum(int(own.min()) for own in widths)
    start = 0
    while start < len(crossing):
        count = BYTES_A_TASK // widest
        if widest > 2 * narrowest and count < PAIRS_A_TASK:  # a few long cells: look at each row
            ahead = min(BYTES_A_TASK // narrowest, PAIRS_A_TASK, len(crossing) - start)
            rows = crossing.rows_of(np.arange(start, start + ahead))
            sizes = np.sum([own[row] for own, row in zip(widths, rows, strict=True)], axis=0)
            count = int(sizes.cumsum().searchsorted(BYTES_A_TASK))
        stop = min(start + min(max(count, 1), PAIRS_A_TASK), len(crossing))
        yield start, stop
        start = stop
