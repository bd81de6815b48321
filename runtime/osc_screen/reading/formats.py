"""Tells an input's format from its first bytes and its name, and opens it."""

import re
from pathlib import Path

from osc_screen import materials
from osc_screen.errors import ScreenError
from osc_screen.reading import delimited, smi
from osc_screen.reading.choosing import choose_smiles_columns
from osc_screen.reading.columns import Evidence, likeliest
from osc_screen.reading.request import ColumnRequest
from osc_screen.reading.sdf import open_sdf
from osc_screen.reading.source import Source, no_records, text_schema
from osc_screen.reading.streams import (
    HEAD_BYTES,
    PARQUET_START,
    WORKBOOK_STARTS,
    Stream,
    clean_text,
)
from osc_screen.reading.text import TextSource, last_line_end
from osc_screen.reading.typed import open_molecules, refuse_near_miss

SAMPLE_LINES = 100
_MOLFILE = re.compile(rb"([^\r\n]*(\r\n|\n|\r(?!\n))){1,5}[ \d]{6}[^\r\n]*V[23]000")


def open_source(name: str, wanted: ColumnRequest) -> Source:
    """Open a file of molecules. `name` is a path, - for standard input, or a material's name."""
    if name != "-" and (Path(name).is_dir() or not Path(name).exists()):
        if material := materials.find(name):
            return open_molecules([name], wanted, material.name)
        if not Path(name).exists() and not Path(name).suffix:
            refuse_near_miss(name, "a file")
    stream = Stream(name, encoding=wanted.encoding)
    head = stream.head()
    if head.startswith(PARQUET_START):
        from osc_screen.reading.parquet import open_parquet

        return open_parquet(stream, wanted)
    if head.startswith(WORKBOOK_STARTS):
        from osc_screen.reading.workbook import sheet_as_csv

        stream = Stream(name, sheet_as_csv(stream, wanted.sheets))
        head, stream.suffix = stream.head(), ".csv"
    elif stream.suffix in (".sdf", ".sd", ".mol") or _MOLFILE.match(head[:2000]):
        return open_sdf(stream, wanted)
    if head.count(b"\0") > len(head) // 10:
        raise ScreenError(f"{stream.name} is not text; save it as .smi, CSV, SDF, Parquet or .xlsx")
    if len(head) == HEAD_BYTES:
        head = head[: last_line_end(head) or None]
    lines = _sample(clean_text(head).decode())
    table = delimited.survey(lines, wanted.smiles_columns)
    try:
        return _open_text(stream, lines, table, wanted)
    except ScreenError as error:
        if table.records:
            raise
        # Without records no column holds SMILES, but that is not what the user needs to hear.
        raise ScreenError(no_records(stream.name, table.has_header)) from error


def _sample(text: str) -> list[str]:
    """Return the first lines, however many comments and blank lines are among them."""
    lines, records = [], 0
    for line in text.split("\n"):
        lines.append(line)
        records += bool(line.strip()) and not line.startswith("#")
        if records == SAMPLE_LINES:
            break
    return lines


def _is_table(
    table: delimited.Survey, line_starts: int, suffix: str, wanted: ColumnRequest
) -> bool:
    """Tell a table from a .smi file.

    `line_starts` is how many of the surveyed lines have a SMILES as their first word.
    """
    if table.molecules > 2 * line_starts or 2 * table.molecules < line_starts:
        return table.molecules > line_starts
    if suffix in (".csv", ".tsv"):
        return table.has_header or table.molecules > 0
    if table.usual_width > 1 and table.delimiter != "\t" and table.molecules:
        return True
    # What is left reads either way: SMILES in the first of some columns between tabs.
    others = [name.lower() for name in table.names[1:]]
    is_named = table.has_header and others not in ([], ["id"], ["name"])
    has_two = len(likeliest(table.weights, 2)) > 1
    return (
        (is_named and (suffix != ".smi" or (has_two and bool(wanted.alternatives))))
        or (has_two and len(wanted.roles or "") == 2)
        or (len(likeliest(table.weights)) > 1 and not wanted.roles)
    )


def _lists_inchis(lines: list[str], table: delimited.Survey) -> bool:
    """Tell whether lines start with InChIs, whose own commas only look like delimiters."""
    is_one_column = len(list(filter(None, table.names))) < 2
    starts_so = any(line.startswith("InChI=") for line in lines[:1])
    return starts_so and table.delimiter == "," and is_one_column


def _open_text(
    stream: Stream, lines: list[str], table: delimited.Survey, wanted: ColumnRequest
) -> Source:
    line_starts, preamble = smi.survey(lines)
    if _lists_inchis(lines[preamble:], table) or not _is_table(
        table, line_starts, stream.suffix, wanted
    ):
        header = " ".join(lines[preamble - 1].lower().split()) + " " if preamble else ""
        if any(header.startswith(name.lower() + " ") for name in wanted.smiles_columns):
            wanted = wanted._replace(smiles_columns=["smiles"] * len(wanted.smiles_columns))
        choice = choose_smiles_columns(stream.name, smi.SCHEMA.names, {0: Evidence.CLEAR}, wanted)
        return TextSource(
            stream, smi.SCHEMA, choice, smi.SmiSyntax(), preamble, has_header=preamble > 0
        )
    schema = text_schema(table.names)
    choice = choose_smiles_columns(stream.name, schema.names, table.weights, wanted)
    syntax = delimited.DelimitedSyntax(stream.name, table.delimiter, schema, choice.columns)
    return TextSource(
        stream,
        schema,
        choice,
        syntax,
        table.preamble,
        decimal_comma=table.delimiter == ";",
        has_header=table.has_header,
    )
