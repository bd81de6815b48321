"""Makes the encoder that osc-train starts small tables from.

python -m osc_train.recipes.encoder DATA -o FOLDER
"""

from dataclasses import replace
from pathlib import Path

import click

from osc_export.folder import check_destination
from osc_screen.cli.shell import reporting
from osc_train.data.dataset import Dataset
from osc_train.publish.card import Story
from osc_train.publish.packaging import save_model
from osc_train.recipes.analogues.library import distinct_rows
from osc_train.recipes.measured_cards import COMPUTED_TABLES, HUCKEL_TEACHER
from osc_train.recipes.tables.computed import read_computed
from osc_train.recipes.workshop import ENCODER_OUTPUTS, Workshop, work_option

SUMMARY = """\
The encoder that `osc-train` starts small tables from.

Each set has its own level of theory, and so its own outputs. An `optical_gap` here is the first
singlet's energy, or for `peaks` that of the measured absorption peak. It has seen no level or
efficiency that was measured on a solar-cell material."""

DATA = """\
{teacher}

{tables}

The teacher labelled {count:,} molecules and polymers: published donors and acceptors recombined,
broken, padded and stripped, and unions of halves of the molecules above. This network learnt only
those model-labelled materials. The recipe is `osc_train.recipes.encoder`."""

LIMITS = "It is made to be fine-tuned. Its domain says nothing of which output suits a molecule."


def publish(workshop: Workshop, output: Path) -> None:
    """Write the encoder's folder, with its errors on the computed tables' test splits."""
    check_destination(output)
    splits = []
    for split in ("train", "valid", "test"):
        rows = read_computed(workshop.data_folder, split)
        rows = replace(rows, labels=rows.labels[:, list(ENCODER_OUTPUTS.values())])
        splits.append(rows[distinct_rows(rows.smiles[:, 0].tolist())] if split == "train" else rows)
    train, valid, test = splits
    data = Dataset(["smiles"], list(ENCODER_OUTPUTS), train, valid, test, False, [])
    words = DATA.format(teacher=HUCKEL_TEACHER, tables=COMPUTED_TABLES, count=len(workshop.library))
    story, units = Story(SUMMARY, words, limits=LIMITS), dict.fromkeys(ENCODER_OUTPUTS, "eV")
    save_model(workshop.encoder, data, story, output, units, environments=False)


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True)
@work_option
def main(data_folder: Path, output: Path, work: Path) -> None:
    """Run the recipe."""
    with reporting():
        publish(Workshop(data_folder, work), output)


if __name__ == "__main__":
    main()
