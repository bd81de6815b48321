"""The osc-evaluate command."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import click

import osc_train
from osc_screen.cli.shell import HELP, Command, reading_options, reporting
from osc_train.cli.options import one_sheet


@click.command(cls=Command, context_settings=HELP, no_args_is_help=True)
@click.argument("table")
@click.option("--model", default="auto", show_default=True, help="A bundled model or a folder.")
@click.option("--split", metavar="NAME", help="Use only the rows with this `split`.")
@click.option(
    "--targets",
    multiple=True,
    metavar="COLUMN[=OUTPUT] ...",
    help="Which labels to use. [default: columns named after the outputs]",
)
@click.option("--json", "as_json", is_flag=True, help="Print {output: {metric: value}}.")
@click.option(
    "--report", type=click.Path(path_type=Path), metavar="FILE.html", help="Write a page of plots."
)
@reading_options
def main(as_json: bool, sheets: tuple[str, ...], **given: Any) -> None:
    """Prints a model's errors on TABLE, whose labels are in columns named after its outputs.

    All rows are scored, and those that the model vouches for apart.
    """
    with reporting():
        say = partial(click.echo, err=True)
        scores = osc_train.evaluate(sheet=one_sheet(sheets), say=say, **given)
        click.echo(json.dumps(scores.to_dict()) if as_json else scores)
