"""The osc-design command."""

from functools import partial
from typing import Any

import click

from osc_screen.cli.options import request_of, screener_of, screening_options
from osc_screen.cli.screen import carry_out, when_stopped
from osc_screen.cli.shell import HELP, Command, reporting
from osc_screen.design.bundled import listing
from osc_screen.design.designer import BUDGET, Designer
from osc_screen.design.models import model_for
from osc_screen.design.space import Space
from osc_screen.job.plan import Plan
from osc_screen.job.run import Outcome
from osc_screen.job.settings import values_by_condition
from osc_screen.version import VERSION


def _parts(_context: Any, _option: Any, texts: tuple[str, ...]) -> dict[int, str]:
    parts: dict[int, str] = {}
    for text in texts:
        number, _, name = text.partition("=")
        if not (number.strip().isdecimal() and int(number) and name):
            raise click.BadParameter(f"write {text!r} as SLOT=FILE, like 1=ends.smi")
        if int(number) in parts:
            raise click.BadParameter(f"slot {number} is given twice; put its parts in one file")
        parts[int(number)] = name
    return parts


@click.command(cls=Command, context_settings=HELP, no_args_is_help=True, epilog=f"\b\n{listing()}")
@click.argument("cores")
@click.option(
    "--part",
    "parts",
    multiple=True,
    callback=_parts,
    metavar="SLOT=FILE",
    help="The parts for the slots of this number. In a bundled space they replace its own.",
)
@click.option("--count", is_flag=True, help="Only say how many designs there are.")
@click.option(
    "--budget",
    type=click.IntRange(1),
    metavar="N",
    help=f"With --top, score at most N designs: all, or those of a search. [default: {BUDGET:,}]",
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="For the search.")
@screening_options
@click.version_option(VERSION)
def main(**given: Any) -> None:
    """Put molecules together from CORES and parts, and predict their properties.

    CORES is a file of molecules with numbered slots, such as [*:1], or a bundled space. Slots of
    one number get the same part. A part joins at its first bare *, and may have slots of its own.

    \b
        osc-design cores.smi --part 1=ends.smi --part 2=chains.smi -o all.parquet
        osc-design y-series --with PM6 --top 20 --new --diverse --report best.html
        osc-design donor-polymers --with y-series --top 20
    """
    if given["budget"] and not given["top"]:
        raise click.UsageError("--budget needs --top K; without it every design is written")
    with reporting(when_stopped(given)):
        request = request_of(given, [given["cores"], *given["parts"].values()])
        space = Space(
            given["cores"],
            given["parts"],
            partners=request.partners,
            repeat_units=bool(request.repeat_units),
            smiles_columns=request.smiles_columns,
            sheets=request.sheets,
            encoding=request.encoding,
        )
        if given["count"]:
            click.echo(space.size)
            return
        screener = model_for(space, screener_of(given))
        conditions = values_by_condition(screener.manifest.conditions, request.settings)
        designer = Designer(space, screener, conditions=conditions)
        plan = designer.plan(request, given["budget"] or BUDGET, given["seed"])
        carry_out(plan, given, partial(_write_report, designer))


def _write_report(designer: Designer, plan: Plan, outcome: Outcome) -> None:
    from osc_screen.report.screen import write_report  # needs the report extra

    assert plan.request.report
    extent, *_ = plan.feed.remarks()
    write_report(
        plan.request.report, plan, outcome, designer.effects_of_run(plan, outcome), f"It {extent}."
    )
