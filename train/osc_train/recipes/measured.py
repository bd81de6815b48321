"""Makes the bundled `levels`, `acceptor`, `donor` and `blend` models.

    python -m osc_train.recipes.measured DATA levels|acceptor|donor|blend -o FOLDER

With `-o FILE.csv` it writes only the merged table, for --nearest-in.
"""

import csv
import io
from pathlib import Path

import click
import numpy as np

from osc_export.folder import check_destination
from osc_screen.cli.shell import reporting
from osc_screen.writing.destination import write_whole
from osc_train.data.dataset import Dataset
from osc_train.data.examples import Examples
from osc_train.data.label_units import UNITS
from osc_train.publish.packaging import save_model
from osc_train.recipes import measured_cards
from osc_train.recipes.held_out import cross_validate, domains_of, published_rows
from osc_train.recipes.students import TARGETS
from osc_train.recipes.tables.cells import ROLES, read_cells
from osc_train.recipes.workshop import Workshop, work_option


def _inputs(name: str) -> list[str]:
    return list(ROLES) if name == "blend" else ["smiles"]


def _write_table(rows: Examples, name: str, path: Path) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*_inputs(name), *TARGETS[name]])
    for smiles, labels in zip(rows.smiles, rows.labels, strict=True):
        writer.writerow([*smiles, *("" if np.isnan(label) else f"{label:.4g}" for label in labels)])
    write_whole(path, text.getvalue().encode())


def publish(workshop: Workshop, name: str, output: Path) -> None:
    """Write a model's folder, with the intervals and the errors that cross-validation gives."""
    check_destination(output)
    judged, targets = cross_validate(workshop, name), list(TARGETS[name])
    rows, learnt = judged.rows, published_rows(workshop.cells, name)
    save_model(
        workshop.student(name),
        Dataset(_inputs(name), targets, rows, rows[:0], rows[:0], False, [], judged.folds),
        measured_cards.story(name, workshop.cells, learnt, judged),
        output,
        {target: UNITS.get(target, "eV") for target in targets if target != "ff"},
        held_out=judged.student,
        learnt=learnt.smiles.T.tolist(),
        domains=(domains_of(workshop, name), judged.is_ok),
    )


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, path_type=Path))
@click.argument("name", type=click.Choice(list(TARGETS)))
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True)
@work_option
def main(data_folder: Path, name: str, output: Path, work: Path) -> None:
    """Run the recipe."""
    with reporting():
        if output.suffix == ".csv":
            _write_table(published_rows(read_cells(data_folder), name), name, output)
        else:
            publish(Workshop(data_folder, work), name, output)


if __name__ == "__main__":
    main()
