"""Writes explanations, rankings and fragments as files of rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from osc_screen.model.manifest import Output
from osc_screen.writing.destination import open_destination
from osc_screen.writing.sinks import BatchSink, Sink, TextSink, format_for
from osc_screen.writing.text import TextFormat
from osc_train.explaining.explanation import Explanation
from osc_train.explaining.fragments import Fragment
from osc_train.explaining.ranking import Precursor

ROWS_AT_ONCE = 8192
TEXT, COUNT, NUMBER = pa.string(), pa.int32(), pa.float32()
CONDITION_ROLE = "condition"

Cells = Sequence[Any]


def check_table(path: Path | None) -> None:
    """Refuse a file name that stands for no kind of table."""
    format_for(path, {}, {})


def write_atoms(
    paths: Sequence[Path | None],
    named: Iterable[tuple[str, Explanation]],
    output: Output,
    has_conditions: bool,
) -> None:
    """Write a row for each atom and condition to each of the files, as the explanations come."""
    columns = {"id": TEXT, "role": TEXT, "atom": COUNT, "element": TEXT}
    columns |= dict.fromkeys(("attribution", "prediction", "baseline"), NUMBER)
    columns |= dict.fromkeys(("model", "status", "note"), TEXT)
    if has_conditions:
        columns |= {"condition": TEXT, "value": TEXT}
    rows = (row[: len(columns)] for name, found in named for row in _atom_rows(name, found))
    _write(paths, columns, rows, output)


def _atom_rows(name: str, found: Explanation) -> Iterator[Cells]:
    of_record = found.prediction, found.baseline, found.model or None, found.status, found.note
    for part in found.parts:
        for atom, value in enumerate(part.atoms.tolist()):
            yield name, part.role, atom, part.elements[atom], value, *of_record, None, None
    for condition, cell, value in found.conditions:
        yield name, CONDITION_ROLE, None, None, value, *of_record, condition, cell
    if not found.parts:
        yield name, None, None, None, None, *of_record, None, None


def write_ranking(path: Path, precursors: Iterable[Precursor], output: Output) -> None:
    """Write a row for each molecule in each role."""
    columns = {"role": TEXT, "id": TEXT, "smiles": TEXT, "attribution": NUMBER, "pairs": COUNT}
    rows = (
        (own.mean.role, own.name, own.mean.smiles, own.mean.total, len(own.rows), own.outcome)
        for own in precursors
    )
    _write([path], columns | {_outcome_column(output): NUMBER}, rows, output)


def write_fragments(path: Path, fragments: Iterable[Fragment], output: Output) -> None:
    """Write a row for each fragment in each role."""
    columns = {"role": TEXT, "fragment": TEXT, "smarts": TEXT, "attribution": NUMBER}
    columns |= {"precursors": COUNT, "pairs": COUNT, _outcome_column(output): NUMBER}
    _write([path], columns, (list(vars(fragment).values()) for fragment in fragments), output)


def _outcome_column(output: Output) -> str:
    return f"share_{output.name}" if output.kind == "class" else f"mean_{output.name}"


def _write(
    paths: Sequence[Path | None], columns: Mapping[str, Any], rows: Iterator[Cells], output: Output
) -> None:
    schema = pa.schema(columns)
    decimals = {name: output.decimals for name, kind in columns.items() if kind == NUMBER}
    decimals["attribution"] += 2  # so that the many small ones still add up
    formats = [format_for(path, decimals, {}) for path in paths]
    with ExitStack() as stack:
        sinks: list[Sink] = []
        for path, format in zip(paths, formats, strict=True):
            destination = stack.enter_context(open_destination(path, None, resume=False))
            if isinstance(format, TextFormat):
                sinks.append(TextSink(destination, format.header(schema)))
            else:
                sinks.append(BatchSink(destination, format, schema))
        while some := list(islice(rows, ROWS_AT_ONCE)):
            arrays = [
                pa.array(cells, kind, from_pandas=True)  # NaN becomes an empty cell
                for cells, kind in zip(zip(*some, strict=True), schema.types, strict=True)
            ]
            batch = pa.record_batch(arrays, schema=schema)
            for sink, format in zip(sinks, formats, strict=True):
                sink.add(format.rows(batch) if isinstance(format, TextFormat) else batch)
        for sink in sinks:
            sink.finish()
