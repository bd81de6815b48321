"""CSV and its kin. Every cell is text, so that an id such as 007 comes back as it was."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from osc_screen import arrow
from osc_screen.errors import ScreenError
from osc_screen.reading import columns
from osc_screen.reading.comments import is_comment
from osc_screen.reading.header import find_header
from osc_screen.reading.text import LONGEST_RECORD, last_line_end

_COMMENT = re.compile(r"#$|#\S*\s")


def split_rows(text: str, delimiter: str) -> Iterator[tuple[int, columns.Row]]:
    """Yield each row, with the number of lines up to its end."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        yield reader.line_num, [cell.strip(" \t") for cell in row]


class Survey(NamedTuple):
    """A survey says what a file's first lines look like when split at one delimiter."""

    molecules: int
    names: list[str]
    has_header: bool
    preamble: int
    weights: dict[int, columns.Evidence]
    usual_width: int
    delimiter: str
    records: int


def survey(lines: list[str], given_names: Sequence[str]) -> Survey:
    """Return the survey of the delimiter that best splits these first lines of a file."""

    def merit(found: Survey) -> tuple[int, int, int]:
        return found.molecules, max(map(columns.names_smiles, found.names)), len(found.names)

    text = "\n".join(lines)
    return max((_survey(text, delimiter, given_names) for delimiter in ",;\t"), key=merit)


def _survey(text: str, delimiter: str, given_names: Sequence[str]) -> Survey:
    numbered = [(line, row) for line, row in split_rows(text, delimiter) if any(row)]
    header = find_header([row for _, row in numbered], given_names)
    preamble, names = (0, []) if header is None else numbered[header]
    while names and not names[-1]:
        names.pop()
    records = [row for line, row in numbered if line > preamble and not _COMMENT.match(row[0])]
    widths = sorted(max(at for at, cell in enumerate(row, 1) if cell) for row in records)
    usual = widths[(len(widths) - 1) // 2] if widths else 1
    names += [""] * (usual - len(names))
    weights = columns.weigh_columns([row[: len(names)] for row in records], names)
    likeliest = columns.likeliest(weights)
    if header is None and len(likeliest) == 1:
        names[likeliest[0]] = "smiles"
    cells = [row[at] for at in likeliest[:1] for row in records if at < len(row)]
    molecules = sum(map(bool, columns.evidence_of(cells)))
    return Survey(
        molecules, names, header is not None, preamble, weights, usual, delimiter, len(records)
    )


@dataclass(frozen=True)
class DelimitedSyntax:
    """This is the `Syntax` of a table with a delimiter between its cells."""

    source: str
    delimiter: str
    schema: pa.Schema
    smiles_columns: list[int]

    def last_end(self, data: bytes) -> int:
        """Return where the last whole row ends, which is never inside quotes."""
        end = last_line_end(data)
        while b'"' in data and (sound := self._sound_length(data, end)) < end:
            end = last_line_end(data, sound + 1)
        return end

    def _sound_length(self, data: bytes, stop: int) -> int:
        """Return the length up to the first quote that opens a cell and never closes it."""
        ends = self.delimiter + r"\r\n"
        pattern = (
            rf'(?:[^"]++|(?<=[^{ends}])"|"(?:[^"\r\n]++|"")*+"|"(?:[^"]++|"")*+"(?= *[{ends}]))*+'
        )
        match = re.compile(pattern.encode()).match(data, 0, stop)
        assert match
        return match.end()

    def unfinished(self, data: bytes, line: int, at_end: bool) -> bytes:
        """Refuse a row that does not end, since the rows after it cannot be told apart."""
        if self._sound_length(data, len(data)) < len(data):
            raise ScreenError(
                f"line {line} of {self.source} opens a quote that never closes; close or remove it"
            )
        raise ScreenError(
            f"line {line} of {self.source} is over {LONGEST_RECORD >> 20} MB long; remove it"
        )

    def parse(self, text: bytes, line: int) -> pa.RecordBatch:
        """Return a record for each row, but for comments and empty rows."""
        cells = self._parse_tidy(text) or self._parse_untidy(text.decode(), line)
        return pa.RecordBatch.from_arrays(cells, schema=self.schema)

    def _parse_tidy(self, text: bytes) -> list[pa.Array] | None:
        """Parse with pyarrow's fast reader, or return None where that would drop a row."""
        if text.startswith(b"#") or b"\n#" in text or b' "' in text:
            return None
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(text),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(text) + 1, column_names=self.schema.names
                ),
                pyarrow.csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(column_types=self.schema, check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        if b'"' in text and len(table) < text.count(b"\n", 0, -1) + 1:  # a cell of several lines
            return None
        cells = [pc.ascii_trim(column.combine_chunks(), " \t") for column in table.columns]
        filled = pc.min(pc.binary_length(cells[self.smiles_columns[0]])).as_py()
        return cells if filled else None

    def _parse_untidy(self, text: str, first_line: int) -> list[pa.Array]:
        width, rows = len(self.schema), []
        lines = text.split("\n")
        for line, row in split_rows(text, self.delimiter):
            # In a table of one column, "" is how a program writes an empty cell.
            if (not any(row) and lines[line - 1] != '""') or self._is_comment(row):
                continue
            self._refuse_swallowed_records(row, first_line + line - 1)
            rows.append(self._fit(row))
        return [arrow.strings([row[column] for row in rows]) for column in range(width)]

    def _fit(self, row: columns.Row) -> columns.Row:
        """Pad a short row. A long one has an unquoted delimiter; its surplus is kept."""
        width, last = len(self.schema), max(self.smiles_columns)
        while len(row) > width and not row[-1]:
            row.pop()
        if len(row) > width:
            if last == len(self.smiles_columns) - 1 == width - 2:  # only one cell can have held it
                row[width - 1 :] = [self.delimiter.join(row[width - 1 :])]
            else:  # any cell may have shifted, so the SMILES takes it and becomes invalid
                end = last + len(row) - width + 1
                row[last:end] = [self.delimiter.replace("\t", ";").join(row[last:end])]
        return row + [""] * (width - len(row))

    def _refuse_swallowed_records(self, row: columns.Row, line: int) -> None:
        """Two ditto marks, or any two lone quotes, make one cell of the rows between them."""
        for cell in row:
            if "\n" in cell and cell.count(self.delimiter) >= len(self.schema) - 1:
                pieces = re.split(f"[\n{self.delimiter}]", cell)
                if columns.Evidence.CLEAR in columns.evidence_of(pieces):
                    raise ScreenError(
                        f"a quote that closes on line {line} of {self.source} encloses other rows; "
                        'remove it, or write a lone quote as """"'
                    )

    def _is_comment(self, row: columns.Row) -> bool:
        """An id such as #12 does not make a record a comment."""
        if not is_comment(row[0]):
            return False
        column = self.smiles_columns[0]
        is_id = 0 < column < len(row) and not _COMMENT.match(row[0])
        return not (is_id or any(columns.evidence_of(row[column : column + 1])))
