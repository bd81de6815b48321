"""The osc-export command."""

from functools import partial
from pathlib import Path

import click

from osc_screen.cli.shell import HELP, Command, reading_options, reporting
from osc_screen.model.folder import ModelFolder
from osc_screen.model.manifest import Precision
from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable


@click.command(cls=Command, context_settings=HELP, no_args_is_help=True)
@click.argument("model")
@click.option("--precision", type=click.Choice(["fp16", "int8"]), required=True)
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True, metavar="FOLDER")
@click.option(
    "--data", metavar="TABLE", help="Molecules to check on, with labels if you have them."
)
@click.option("--split", metavar="NAME", help="Use only the rows of --data with this `split`.")
@reading_options
def main(
    model: str,
    precision: Precision,
    output: Path,
    data: str | None,
    split: str | None,
    smiles_columns: tuple[str, ...],
    sheets: tuple[str, ...],
    encoding: str | None,
    repeat_units: bool | tuple[str, ...],
) -> None:
    """Writes MODEL again at a lower precision, and reports what that does to its error."""
    if split and not data:
        raise click.UsageError("--split needs --data")
    with reporting():
        from osc_export.precision import lower_precision

        folder, table = ModelFolder.open(model), None
        if data:
            conditions = [condition.name for condition in folder.manifest.conditions]
            request = ColumnRequest(
                folder.manifest.inputs,
                smiles_columns,
                sheets,
                encoding,
                repeat_units,
                (),
                conditions,
            )
            table = LabelledTable.read(data, request)
            table = table.only(split) if split else table
        click.echo(lower_precision(folder, precision, output, table, partial(click.echo, err=True)))
