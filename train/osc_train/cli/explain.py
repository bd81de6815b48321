"""The osc-explain command."""

from pathlib import Path
from typing import Any

import click

from osc_screen.cli.options import (
    model_option,
    molecule_option,
    out_of_domain_option,
    set_option,
    with_option,
)
from osc_screen.cli.shell import HELP, Command, reading_options, reporting
from osc_screen.job.request import Request
from osc_screen.screener import Screener
from osc_screen.writing.paths import check_outputs
from osc_train.cli.options import hardware_options

FILE = click.Path(path_type=Path)
READING = "inputs molecules partners settings smiles_columns sheets encoding repeat_units".split()
"""These options say which rows there are, as they do for osc-screen."""


@click.command(cls=Command, context_settings=HELP, no_args_is_help=True)
@click.argument("inputs", nargs=-1)
@molecule_option
@click.option(
    "-o",
    "--output",
    "outputs",
    type=FILE,
    multiple=True,
    metavar="FILE",
    help="A page (.html), a picture (.svg, .png) or a row for each atom (.csv); may be repeated. "
    "Without it, CSV to standard output.",
)
@model_option
@click.option("--target", metavar="OUTPUT", help="What to explain. [default: the first output]")
@with_option
@set_option
@out_of_domain_option
@click.option("--ranking", type=FILE, metavar="FILE.csv", help="Molecules by mean attribution.")
@click.option("--fragments", type=FILE, metavar="FILE.csv", help="Fragments that raise the output.")
@click.option(
    "--core",
    metavar="SMILES",
    help="Also explain each row with this core, such as '*c1cc(*)cc(*)c1', put in.",
)
@click.option(
    "--replace",
    metavar="SMILES",
    help="The core to take out. [default: all between a cage precursor's reacting groups]",
)
@reading_options
@hardware_options
@click.option("--quiet", is_flag=True, help="No progress bar or summary.")
def main(**given: Any) -> None:
    """Show which atoms of each molecule in INPUTS raise or lower a prediction.

    INPUTS are files or names of materials, as for osc-screen.

    \b
        osc-explain -m Y6 --target lumo -o why.svg
        osc-explain acceptors.smi --with PM6 -o why.html -o why.csv
    """
    if given["replace"] and not given["core"]:
        raise click.UsageError("--replace needs the new core; give it with --core")
    request = Request(**{name: given[name] for name in READING})
    paths = [None if path == Path("-") else path for path in given["outputs"]]
    with reporting():
        inputs = [name for name in (*request.inputs, request.partners) if name]
        check_outputs([*paths, given["ranking"], given["fragments"]], inputs)
        include = given["include_out_of_domain"]
        screener = Screener(given["model"], "cpu", given["threads"], include_out_of_domain=include)

        # PyTorch takes seconds to import, so the mistakes above are named first.
        from osc_train.explaining import Explainer, Replacement
        from osc_train.explaining.entries import open_input
        from osc_train.explaining.outputs import Files, explain_to_files, summary

        replacement = Replacement(given["core"], given["replace"]) if given["core"] else None
        opened = open_input(request, screener)
        explainer = Explainer(
            opened.plan.work.screener,
            given["target"],
            device=given["device"],
            threads=given["threads"],
        )
        files = Files(paths, given["ranking"], given["fragments"])
        study = explain_to_files(opened, explainer, files, replacement, not given["quiet"])
    if not given["quiet"]:
        click.echo("\n".join(summary(study)), err=True)
