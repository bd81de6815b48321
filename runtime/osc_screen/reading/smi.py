"""A SMILES at the start of each line, and after it perhaps a name."""

import pyarrow as pa

from osc_screen import arrow
from osc_screen.reading.columns import evidence_of, names_smiles
from osc_screen.reading.comments import is_comment
from osc_screen.reading.smi_lines import split_lines
from osc_screen.reading.source import text_schema
from osc_screen.reading.text import count_lines, last_line_end

SCHEMA = text_schema(["smiles", "id"])
KEPT_OF_A_HUGE_LINE = 30_000
"""Enough to be over the limit on characters, so that its row says too_large."""


class SmiSyntax:
    """This is the `Syntax` of a .smi file."""

    def last_end(self, data: bytes) -> int:
        """Return where the last whole line ends."""
        return last_line_end(data)

    def unfinished(self, data: bytes, line: int, at_end: bool) -> bytes:
        """Keep the start of an endless line."""
        return data[:KEPT_OF_A_HUGE_LINE] + b"..."

    def parse(self, text: bytes, line: int) -> pa.RecordBatch:
        """Return a record for each line, but for comments and blank lines."""
        columns = split_lines(text, line, count_lines(text) + 1, is_comment)
        return pa.RecordBatch.from_arrays([arrow.from_offsets(*c) for c in columns], schema=SCHEMA)


def survey(lines: list[str]) -> tuple[int, int]:
    """Count the first lines that start with a SMILES, and those that are titles or the header.

    Only a line that names a SMILES column is a header. Any other is a record, even if invalid.
    """
    words = [(line.split() or ["#"]) for line in lines]
    hits = list(map(bool, evidence_of([first for first, *_ in words])))
    above = words[: hits.index(True)] if any(hits) else words[:1]
    headers = [at for at, line in enumerate(above, 1) if _is_header(line)]
    return sum(hits), max(headers, default=0)


def _is_header(words: list[str]) -> bool:
    two = " ".join(words[:2])
    is_two_words = two.lower().endswith(" smiles") and names_smiles(two)
    return not words[0].startswith("#") and bool(names_smiles(words[0]) or is_two_words)
