"""Options that the commands of this package share."""

import click

from osc_screen.cli.shell import together

hardware_options = together(
    click.option(
        "--device",
        default="auto",
        show_default=True,
        metavar="NAME",
        help="Run on auto, cpu, cuda or cuda:N.",
    ),
    click.option(
        "--threads",
        type=click.IntRange(1),
        metavar="N",
        help="Use this many threads. [default: one for each core]",
    ),
)


def one_sheet(sheets: tuple[str, ...]) -> str | None:
    """Return the sheet that --sheet names, for a command that reads only one table."""
    if len(sheets) > 1:
        raise click.UsageError("this command reads one table, so give --sheet only once")
    return sheets[0] if sheets else None
