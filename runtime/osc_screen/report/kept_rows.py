"""Takes the rows that --top wrote as the hits of a report."""

from collections import defaultdict

import numpy as np
import pyarrow as pa

from osc_featurize.repeat_units import as_repeat_units
from osc_screen import arrow
from osc_screen.job.plan import Plan
from osc_screen.job.report_summary import Hit, condition_cells
from osc_screen.reading.columns import naming_column, own_naming_column

MOST_SHOWN = 100
"""A report shows so many of each model's kept rows."""


def hits_by_model(plan: Plan, kept: pa.Table) -> dict[str, list[Hit]]:
    """Return the first rows of each model, under the names that `ReportSummary.models` has."""
    results = kept.column_names[len(plan.work.input_names) :]
    models = kept["model"].to_pylist() if "model" in results else [""] * len(kept)
    rows = defaultdict(list)
    for row, model in enumerate(models):
        rows[model].append(row)
    return {
        model: _hits(plan, kept.take(arrow.numbers(np.array(own[:MOST_SHOWN]))), results)
        for model, own in rows.items()
    }


def _hits(plan: Plan, table: pa.Table, results: list[str]) -> list[Hit]:
    inputs = {
        name: table[name].combine_chunks() for name in table.column_names if name not in results
    }
    cells = {name: table[name].to_pylist() for name in results if name != "embedding"}
    cells |= condition_cells(plan.work.screener.manifest, inputs)
    smiles = [_texts(inputs[name]) for name in plan.smiles_names]
    for role, is_capped in enumerate(plan.feed.capped_roles):
        if is_capped:
            smiles[role] = as_repeat_units(smiles[role])
    names = [
        [""] * len(table) if header is None else _texts(inputs[header])
        for header in _naming_headers(list(inputs), plan.smiles_names)
    ]
    return [
        Hit(
            row,
            [column[row] for column in names],
            [column[row] for column in smiles],
            {name: column[row] for name, column in cells.items()},
        )
        for row in range(len(table))
    ]


def _naming_headers(headers: list[str], smiles_names: list[str]) -> list[str | None]:
    """Return the column that names each role's molecules, or the one that names whole rows."""
    columns = [headers.index(name) for name in smiles_names]
    own = [own_naming_column(headers, at) for at in columns]
    whole = naming_column(headers, [*columns, *(at for at in own if at is not None)])
    chosen = [whole if at is None else at for at in own] if own.count(None) < len(own) else [whole]
    return [None if at is None else headers[at] for at in chosen]


def _texts(column: pa.Array) -> list[str]:
    return [text or "" for text in arrow.as_text(column).to_pylist()]
