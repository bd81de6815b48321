"""The Python interface to evaluation."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from osc_screen import Screener
from osc_screen.errors import ScreenError
from osc_screen.model.inputs import RepeatUnits
from osc_screen.predict.labelled import inputs_of, labels_of
from osc_screen.predict.roles import check_roles
from osc_screen.reading import ColumnRequest
from osc_screen.reading.choosing import PAIRS
from osc_screen.reading.columns import role_name
from osc_screen.reading.labels import counted
from osc_screen.report import check_report
from osc_screen.writing.paths import check_outputs
from osc_train.data.tables import Table, as_list, read_table
from osc_train.evaluation import tables
from osc_train.evaluation.metrics import Metrics
from osc_train.evaluation.scores import Evaluation


@dataclass(frozen=True)
class Scores:
    """These are a model's errors on a table. They print as a Markdown table."""

    metrics: dict[str, Metrics]
    """For each labelled output, the metrics on all the rows that got a number."""
    ok_metrics: dict[str, Metrics]
    """The same on the rows that the model vouches for."""
    ok_share: float
    remarks: list[str]
    table: str

    def __str__(self) -> str:
        return self.table

    def to_dict(self) -> dict[str, Metrics]:
        """Return {output: {metric: value}}, in which the ok rows' metrics begin with `ok_`."""
        return {
            name: found | {f"ok_{key}": value for key, value in self.ok_metrics[name].items()}
            for name, found in self.metrics.items()
        }


def _request(screener: Screener) -> ColumnRequest:
    conditions = [condition.name for condition in screener.manifest.conditions]
    pairs = PAIRS if screener.is_auto else ()
    return ColumnRequest(screener.manifest.inputs, alternatives=pairs, conditions=conditions)


def evaluate(
    table: Table,
    model: str | os.PathLike[str] = "auto",
    *,
    split: str | None = None,
    targets: str | Sequence[str] = (),
    report: str | os.PathLike[str] | None = None,
    smiles_columns: str | Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    repeat_units: RepeatUnits = False,
    say: Callable[[str], None] | None = None,
) -> Scores:
    """Measure a model's errors on a table of labelled molecules.

    Args:
        table: A file's path, a pandas or Polars data frame, an Arrow table, or a dictionary of
            columns.
        model: A bundled model or a folder. With "auto", each row is scored by the bundled model
            that vouches for it, and a row that none vouches for is not scored.
        split: Use only the rows that have this in their `split` column.
        targets: The labels to use, each as "COLUMN" or "COLUMN=OUTPUT". By default they are the
            columns named after the model's outputs, such as `pce` or `PCE (%)`.
        report: An HTML file to write plots to.
        smiles_columns: The one or two columns of molecules, where that is ambiguous.
        sheet: The sheet of a workbook, where that is ambiguous.
        encoding: The encoding of a text file, such as "gbk".
        repeat_units: Read capped repeat units as polymers: in all columns, or in those named.
        say: A function, such as `print`, that is given each remark as it is made.

    Raises:
        ScreenError: If the table has no usable labels, or any absurd ones.

    Example:
        >>> scores = evaluate({"smiles": ["c1csc(-c2ccc(-c3cccs3)s2)c1"], "pce": [3.0]}, "cep")
        >>> round(scores.metrics["pce"]["mae"], 1)
        1.0
    """
    remarks: list[str] = []

    def remark(line: str) -> None:
        remarks.append(line)
        if say:
            say(line)

    page = None if report is None else Path(report)
    check_outputs([page], [os.fspath(table)] if isinstance(table, str | os.PathLike) else [])
    check_report(page, "umap")
    screener = Screener(model)
    rows = read_table(table, smiles_columns, sheet, encoding, repeat_units, _request(screener))
    rows = rows.only(split) if split else rows
    if len(rows.smiles_columns) == 2:
        is_cage = role_name(rows.records.schema.names[rows.smiles_columns[1]]) == "linker"
        screener = screener.for_pairs("cage" if is_cage else "blend")
    check_roles(screener.manifest, rows)
    outputs = [output.name for output in screener.manifest.outputs]
    labels, names = labels_of(rows, screener.manifest, as_list(targets), remark)
    if not names:
        raise ScreenError(
            f"{rows.name} has no labels under the model's names: {', '.join(outputs)}; "
            "see --targets COLUMN=OUTPUT"
        )
    inputs = inputs_of(rows, screener.manifest, remark)
    found = Evaluation.of(screener.run(inputs), labels)
    for line in found.mismatches():
        remark(line)
    remark(f"{found.is_ok.mean():.1%} of {len(labels):,} rows are ok")
    if unscored := int((np.isnan(found.labels).all(axis=1) & ~np.isnan(labels).all(axis=1)).sum()):
        cure = "; --model NAME scores rows out of domain too" if screener.is_auto else ""
        remark(f"{counted(unscored, 'labelled row')} got no number, and no score{cure}")
    if page:
        from osc_train.evaluation.report import write_report  # the plots are slow to import

        write_report(page, screener, rows, inputs, found)
    return Scores(
        {name: found.metrics(outputs.index(name)) for name in names},
        {name: found.metrics(outputs.index(name), found.is_ok) for name in names},
        float(found.is_ok.mean()),
        remarks,
        tables.table("output", found.by_output_and_rows(names)),
    )
