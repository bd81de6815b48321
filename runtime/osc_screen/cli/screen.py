"""The osc-screen command."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import click

from osc_screen import materials
from osc_screen.cli import messages
from osc_screen.cli.model_list import model_list
from osc_screen.cli.options import molecule_option, request_of, screener_of, screening_options
from osc_screen.cli.shell import HELP, Command, Decorator, reporting
from osc_screen.job.plan import Plan, make_plan
from osc_screen.job.run import Outcome, run
from osc_screen.version import VERSION


def _listing_option(name: str, text_of: Callable[[], str], help: str) -> Decorator:
    def show(context: click.Context, _option: Any, wanted: bool) -> None:
        if wanted:
            click.echo(text_of())
            context.exit()

    return click.option(
        name, is_flag=True, is_eager=True, expose_value=False, callback=show, help=help
    )


@click.command(cls=Command, context_settings=HELP, no_args_is_help=True)
@click.argument("inputs", nargs=-1)
@molecule_option
@screening_options
@click.option(
    "--suggest",
    type=click.IntRange(1),
    metavar="N",
    help="Pick N experiments that are promising, uncertain, unlike each other and not yet done.",
)
@_listing_option("--list-models", model_list, "Show the bundled models and their test errors.")
@_listing_option("--list-materials", materials.listing, "Show the materials that have a name.")
@click.version_option(VERSION)
def main(**given: Any) -> None:
    """Predict the properties of every molecule in INPUTS.

    INPUTS are .smi, CSV, TSV, Parquet, SDF or .xlsx files, compressed or not, names of materials,
    or - for standard input.

    \b
        osc-screen candidates.smi -o predictions.csv
        osc-screen -m Y6 -m PM6
        osc-screen acceptors.smi --with PM6 --top 20
    """
    with reporting(when_stopped(given)):
        plan = make_plan(request_of(given, given["inputs"]), screener_of(given))
        if given["suggest"]:
            from osc_screen.suggest.job import suggesting  # slow to import

            plan = suggesting(plan)
        carry_out(plan, given)


def when_stopped(given: Mapping[str, Any]) -> str:
    """Return what to say if a signal stops the run."""
    has_file = given["output"] and str(given["output"]) != "-"
    return "stopped; add --resume to go on" if has_file else "stopped"


def _write_report(plan: Plan, outcome: Outcome) -> None:
    from osc_screen.report.screen import write_report  # needs the report extra

    assert plan.request.report
    write_report(plan.request.report, plan, outcome)


def carry_out(
    plan: Plan,
    given: Mapping[str, Any],
    write_report: Callable[[Plan, Outcome], None] = _write_report,
) -> Outcome:
    """Run a plan with a progress bar, write its report, print its summary, and apply --strict."""
    with messages.progress_bar(plan, not given["quiet"]) as on_progress:
        outcome = run(plan, on_progress)
    seconds = time.perf_counter() - plan.started
    if plan.request.report and not outcome.was_finished:
        write_report(plan, outcome)
    lines = [] if given["quiet"] else messages.summary(plan, outcome, seconds)
    for line in [*lines, *messages.why_nothing_is_kept(plan, outcome.counts)]:
        click.echo(line, err=True)
    if given["strict"] and (missing := outcome.counts.rows - outcome.counts.predicted):
        raise click.ClickException(f"{missing:,} rows got no prediction; their notes say why")
    return outcome
