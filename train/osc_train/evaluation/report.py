"""The page of osc-evaluate --report."""

from pathlib import Path

import numpy as np

from osc_featurize import Featurizer, Texts
from osc_screen import Screener
from osc_screen.model.inputs import Inputs
from osc_screen.predict.labelled import rows_of
from osc_screen.predict.status import Status
from osc_screen.reading.labels import LabelledTable
from osc_screen.report import plotting
from osc_screen.report.drawing import pictures
from osc_screen.report.page import Card, Picture, Section, write_page
from osc_train.evaluation import plots
from osc_train.evaluation.scores import Evaluation
from osc_train.evaluation.tables import cells

WORST = 6
FEWEST_MAPPED, MOST_MAPPED = 10, 3000
BATCH_ATOMS = 100_000


def _plots(found: Evaluation, at: int, rows: plots.Counts, rings: plots.Counts) -> list[Picture]:
    output = found.predictions.manifest.outputs[at]
    values, labels = found.predictions.values[rows, at], found.labels[rows, at]
    misses, truth = np.abs(values - labels), labels >= 0.5
    if output.kind == "class":
        shown = [plots.roc(values, truth)] if truth.any() and not truth.all() else []
        shown += [plots.confusion(output, values, truth), plots.reliability(output, values, truth)]
    else:
        is_ok, widths = found.is_ok[rows], found.widths(at)
        shown = [plots.parity(output, values, labels, is_ok)]
        if widths is not None and is_ok.any():
            shown.append(plots.coverage(output, misses[is_ok], widths[rows][is_ok]))
    return [*shown, plots.by_rings(output, misses, rings[rows])]


def _worst(found: Evaluation, at: int, rows: plots.Counts, table: LabelledTable) -> list[Card]:
    output, verdicts = found.predictions.manifest.outputs[at], found.predictions.verdicts
    values, labels = found.predictions.values[:, at], found.labels[:, at]
    widths, columns, names, cards = found.widths(at), table.smiles, table.names, []
    for row in rows[(-np.abs(values - labels)[rows]).argsort(kind="stable")[:WORST]].tolist():
        status, note = verdicts.distinct[verdicts.number[row]]
        said, smiles = output.show(values[row]), [column[row] for column in columns]
        if widths is not None and status == Status.OK:
            said += f" ± {output.show(widths[row])}"
        facts = [
            ("predicted", f"{said} {output.unit}"),
            ("labelled", f"{output.show(labels[row])} {output.unit}"),
        ]
        warning = "" if status == Status.OK else f"Out of domain: {note}"
        name = f"record {names[row]}" if names[row].isdigit() else names[row]
        cards.append(Card(f"Missed: {name}", pictures(smiles), facts, smiles, warning))
    return cards


def _map(screener: Screener, found: Evaluation, inputs: Inputs, rings: plots.Counts) -> Section:
    # Each model has vectors of its own, so under auto the map is of the one with the most rows.
    models = found.predictions.model_numbers
    has_vector = found.predictions.verdicts.is_read & (models >= 0)
    read = np.flatnonzero(
        has_vector & (models == np.bincount(models[has_vector], minlength=1).argmax())
    )
    rows = np.random.default_rng(0).permutation(read)[:MOST_MAPPED]
    if len(rows) < FEWEST_MAPPED:
        return Section("Embeddings", f"A map needs {FEWEST_MAPPED} rows.")
    embeddings = screener.run(rows_of(inputs, rows), embeddings=True).embedding
    assert embeddings is not None
    text = f"The learnt vectors of {len(rows):,} rows. Near points are alike to the model."
    return Section("Embeddings", text, plots=[plots.embedding_map(embeddings, rings[rows])])


def write_report(
    path: Path, screener: Screener, table: LabelledTable, inputs: Inputs, found: Evaluation
) -> None:
    """Write the page: the errors, each output's plots and worst misses, and a map."""
    rings = np.zeros(len(table.records), np.intp)
    for column in table.smiles:
        batches = Featurizer(merge=True).batches(Texts.of(column), BATCH_ATOMS)
        rings += np.concatenate([batch.ring_counts for batch in batches])
    sections, names = [], []
    with plotting.style():
        for at, output in enumerate(screener.manifest.outputs):
            if len(rows := np.flatnonzero(~np.isnan(found.labels[:, at]))):
                names.append(output.name)
                shown, worst = _plots(found, at, rows, rings), _worst(found, at, rows, table)
                text = "Below the plots are the worst misses."
                sections.append(Section(output.name, text, plots=shown, cards=worst))
        sections.append(_map(screener, found, inputs, rings))
    lead = (
        f"{len(table.records):,} rows, of which {found.is_ok.mean():.1%} are ok. The errors are "
        "flattering if the model was trained on these rows."
    )
    summary = Section("Errors", table=cells("output", found.by_output_and_rows(names)))
    write_page(path, f"{screener.name} on {Path(table.name).name}", lead, [summary, *sections])
