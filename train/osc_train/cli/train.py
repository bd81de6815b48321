"""The osc-train command."""

from functools import partial
from pathlib import Path
from typing import Any

import click

import osc_train
from osc_screen.cli.shell import HELP, Command, reading_options, reporting
from osc_train.cli.options import hardware_options, one_sheet

VARIANTS = (
    "width",
    "layers",
    "atom_level",
    "ring_level",
    "inter_level",
    "virtual_node",
    "backbone",
)


@click.command(cls=Command, context_settings=HELP, no_args_is_help=True)
@click.argument("table")
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True, metavar="FOLDER")
@click.option(
    "--targets",
    multiple=True,
    metavar="COLUMN[=NAME] ...",
    help="What to learn. [default: the columns named like known properties, else every column "
    "of numbers]",
)
@click.option(
    "--conditions",
    multiple=True,
    metavar="COLUMN ...",
    help="What the model takes beside the molecules. [default: the columns that vary between "
    "rows of the same molecules]",
)
@click.option("--no-conditions", is_flag=True, help="Average all the rows of the same molecules.")
@click.option(
    "--from",
    "start",
    metavar="MODEL",
    help="Fine-tune this bundled model or folder. [default: a pre-trained encoder, for under "
    "10,000 training rows and no --preset or variant]",
)
@click.option(
    "--architecture",
    metavar="NAME",
    help="The kind of network: ringformer or cage. [default: ringformer]",
)
@click.option(
    "--preset",
    metavar="NAME",
    help="The network's size: fast or paper. [default: fast for ringformer, paper for cage]",
)
@click.option("--ensemble", type=click.IntRange(1), metavar="N", help="Average N networks.")
@click.option("--epochs", type=click.IntRange(1), metavar="N")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N")
@click.option("--resume", is_flag=True, help="Go on where an interrupted run stopped.")
@reading_options
@hardware_options
@click.option("--width", type=click.IntRange(8), metavar="N")
@click.option("--layers", type=click.IntRange(1), metavar="N")
@click.option(
    "--atom-level/--no-atom-level", default=None, help="Messages between atoms in each layer."
)
@click.option("--ring-level/--no-ring-level", default=None, help="Attention between rings.")
@click.option(
    "--inter-level/--no-inter-level", default=None, help="Messages between atoms and their rings."
)
@click.option("--virtual-node/--no-virtual-node", default=None, help="A node joined to every ring.")
@click.option("--backbone", type=click.Choice(["gine", "gatedgcn", "graphsage"]))
def main(
    conditions: tuple[str, ...], no_conditions: bool, sheets: tuple[str, ...], **given: Any
) -> None:
    """Trains a model on TABLE, and writes a folder for osc-screen --model.

    Two columns of SMILES make a pair model, and targets of 0 and 1 a classifier. Columns such as
    the solvent, which vary between rows of the same molecules, become the model's conditions.
    """
    if conditions and no_conditions:
        raise click.UsageError("give --conditions or --no-conditions, not both")
    variant = {name: value for name in VARIANTS if (value := given.pop(name)) is not None}
    with reporting("stopped; add --resume to go on"):
        training = osc_train.train(
            conditions=conditions if conditions or no_conditions else None,
            sheet=one_sheet(sheets),
            variant=variant,
            say=partial(click.echo, err=True),
            **given,
        )
        click.echo(training)
