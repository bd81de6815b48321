"""An SD file as a table: each record gives a SMILES, its title as the id, and its data fields."""

import re
from dataclasses import dataclass

import pyarrow as pa

from osc_screen import arrow
from osc_screen.errors import ScreenError
from osc_screen.reading.choosing import choose_smiles_columns
from osc_screen.reading.columns import Evidence
from osc_screen.reading.request import ColumnRequest
from osc_screen.reading.sdf.records import field_names, read_records
from osc_screen.reading.source import text_schema
from osc_screen.reading.streams import HEAD_BYTES, Stream, clean_text
from osc_screen.reading.text import LONGEST_RECORD, Place, TextSource

BLOCK_SCALE = 4
"""A molfile is far longer than a SMILES, and a block of few molecules is slow to predict."""

_NEW_LINE = rb"(?:\r\n|\n|\r(?!\n))"
_END_OF_LINE = re.compile(rb"[ \t]*(?:\r?\n|\r(?=[^\n]))")
_NO_VALUE_IS_OPEN = re.compile(rb"(?:M  END\s*|%s[ \t]*%s)\Z" % (_NEW_LINE, _NEW_LINE))
_MOLFILE_FOLLOWS = re.compile(rb"(?:[^\r\n]*%s){3}[ \d]{6}[^\r\n]*V[23]000" % _NEW_LINE)
_WHOLE_LAST_RECORD = re.compile(rb"M  END(?:\s*|.*(?:\n\r?\n|\r\r)\s*)\Z", re.DOTALL)


@dataclass(frozen=True)
class SdfSyntax:
    """This is the `Syntax` of an SD file whose records have these fields."""

    source: str
    fields: list[bytes]
    schema: pa.Schema

    def last_end(self, data: bytes) -> int:
        """Return the end of the last $$$$ line that is sure to end a record, and is no value."""
        start = len(data)
        while (start := data.rfind(b"$$$$", 0, start)) >= 0:
            line_end = _END_OF_LINE.match(data, start + 4)
            before = data[max(start - 100, 0) : start]
            if line_end and (
                _NO_VALUE_IS_OPEN.search(before)
                or (
                    before.endswith((b"\n", b"\r")) and _MOLFILE_FOLLOWS.match(data, line_end.end())
                )
            ):
                return line_end.end()
        return 0

    def unfinished(self, data: bytes, line: int, at_end: bool) -> bytes:
        """Accept a last record without its $$$$ only if it ends with its molecule or a field."""
        if not at_end:
            raise ScreenError(
                f"the record at line {line} of {self.source} is over {LONGEST_RECORD >> 20} MB; "
                "remove it"
            )
        is_closed = data.rstrip().endswith((b"\n$$$$", b"\r$$$$"))
        if data.strip() and not is_closed and not _WHOLE_LAST_RECORD.search(data):
            raise ScreenError(f"{self.source} is cut off in its last record; copy it again")
        return data

    def parse(self, text: bytes, line: int) -> pa.RecordBatch:
        """Return a row for each record. One that even RDKit cannot read has no SMILES."""
        records = read_records(text, line, self.fields)
        if late := records.fields[len(self.fields) :]:
            raise ScreenError(
                f"the field {late[0].decode()!r} first appears late in {self.source}; "
                "give the SD file by name, not through a pipe"
            )
        cells = [arrow.from_offsets(*column) for column in records.columns]
        if records.declined:
            from osc_featurize.smiles.rdkit_reader import smiles_of_molfile  # slow to import

            smiles = cells[0].to_pylist()
            for row, molfile in records.declined:
                smiles[row] = smiles_of_molfile(molfile.decode()) or ""
            cells[0] = arrow.strings(smiles)
        return pa.RecordBatch.from_arrays(cells, schema=self.schema)


def open_sdf(stream: Stream, wanted: ColumnRequest) -> TextSource:
    """Open an SD file, after going through it once for its fields, which can differ by record."""

    def source(fields: list[bytes], request: ColumnRequest) -> TextSource:
        schema = text_schema(["smiles", "id", *(name.decode() for name in fields)])
        # The molecule is the drawing, and a field that is called SMILES only repeats it.
        choice = choose_smiles_columns(stream.name, schema.names, {0: Evidence.CLEAR}, request)
        syntax = SdfSyntax(stream.name, fields, schema)
        return TextSource(stream, schema, choice, syntax, 0, BLOCK_SCALE)

    bare, fields = source([], ColumnRequest()), list[bytes]()
    if stream.is_file:
        for _, data in bare.cut(Place()):
            fields = field_names(clean_text(data), fields)
    else:
        head = stream.head()
        if len(head) == HEAD_BYTES:
            head = head[: bare.syntax.last_end(head) or None]
        fields = field_names(clean_text(head), fields)
    return source(fields, wanted)
