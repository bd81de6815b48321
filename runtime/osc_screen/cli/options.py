"""The options that osc-screen shares with osc-design and osc-explain, and what they become."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from osc_screen.cli.shell import Decorator, reading_options, together
from osc_screen.inference.devices import gpu_number
from osc_screen.job.request import Request
from osc_screen.predict.routing import AUTO
from osc_screen.predict.selection import Range, Selection
from osc_screen.report import check_report
from osc_screen.screener import Screener


def _ranges(_context: Any, _option: Any, texts: tuple[str, ...]) -> tuple[Range, ...]:
    ranges = []
    for text in texts:
        name, _, bounds = text.rpartition("=")
        try:
            low, high = bounds.split(":")
            window = Range(name, float(low or -math.inf), float(high or math.inf))
        except ValueError:
            raise click.BadParameter(
                f"write {text!r} as COLUMN=LO:HI, like homo=-5.6:-5.1"
            ) from None
        if not window.low <= window.high:
            raise click.BadParameter(f"in {text!r} the lower bound must come first")
        ranges.append(window)
    return tuple(ranges)


def _settings(_context: Any, _option: Any, texts: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    settings = []
    for text in texts:
        name, equals, values = text.partition("=")
        if not equals:
            raise click.BadParameter(f"write {text!r} as CONDITION=VALUES, like solvent=CF,CB")
        settings.append((name.strip(), values))
    return tuple(settings)


def _shard(_context: Any, _option: Any, text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and int(index) < int(count)):
        raise click.BadParameter("write I/N with I from 0 to N - 1, like 0/8")
    return int(index), int(count)


def _flag(name: str, help: str) -> Decorator:
    return click.option(name, is_flag=True, help=help)


molecule_option = click.option(
    "-m",
    "--molecule",
    "molecules",
    multiple=True,
    metavar="NAME|SMILES",
    help="A material's name or a SMILES, instead of a file. May be repeated.",
)
model_option = click.option(
    "--model",
    default=AUTO,
    show_default=True,
    metavar="NAME|FOLDER",
    help="A bundled model or a model folder. With auto, each row goes to the bundled model that "
    "can vouch for it.",
)
with_option = click.option(
    "--with",
    "partners",
    metavar="FILE|NAME",
    help="Pair every input with each of these molecules, such as donors for acceptors.",
)
set_option = click.option(
    "--set",
    "settings",
    multiple=True,
    callback=_settings,
    metavar="CONDITION=A,B",
    help="Values for one of the model's conditions. The lists of several are crossed.",
)
out_of_domain_option = _flag(
    "--include-out-of-domain", "Give numbers also for rows that the model cannot vouch for."
)

_selection_options = together(
    click.option(
        "--top",
        type=click.IntRange(1),
        metavar="K",
        help="Keep the best K rows of each model, best first.",
    ),
    click.option("--by", metavar="COLUMN", help="What to rank by. [default: the first output]"),
    click.option(
        "--lowest/--highest",
        default=None,
        help="Which end is better. [default: the one that the model knows to be]",
    ),
    click.option(
        "--range",
        "ranges",
        multiple=True,
        callback=_ranges,
        metavar="COLUMN=LO:HI",
        help="Keep rows in this window; either end may be empty. May be repeated.",
    ),
    _flag("--new", "Leave out molecules that the model learnt from."),
    _flag("--diverse", "With --top, trade a little score for rows that differ from each other."),
    out_of_domain_option,
)
_column_options = together(
    _flag("--embeddings", "Add each row's learnt vector."),
    _flag("--nearest", "Add the most similar training molecule, its similarity and its labels."),
    click.option(
        "--nearest-in", "known", metavar="TABLE", help="The same, among this table's molecules."
    ),
    click.option(
        "--nearest-column",
        "known_columns",
        multiple=True,
        metavar="NAME",
        help="That table's column of SMILES, where it is ambiguous; twice for a pair model.",
    ),
)
_running_options = together(
    click.option("--device", default="auto", show_default=True, metavar="auto|cpu|cuda[:N]"),
    click.option(
        "--threads",
        type=click.IntRange(1),
        metavar="N",
        help="By default, the cores that this process may use.",
    ),
    _flag("--resume", "Go on where an interrupted run stopped."),
    click.option(
        "--shard",
        default="0/1",
        callback=_shard,
        metavar="I/N",
        help="Screen only part I (from 0) of N.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
    _flag("--strict", "Exit with 1 if any row got no prediction."),
    _flag("--quiet", "No progress bar or summary."),
)
screening_options = together(
    click.option(
        "-o",
        "--output",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="CSV, TSV (either also .gz or .zst) or Parquet. Without it, CSV to standard output.",
    ),
    model_option,
    with_option,
    set_option,
    _selection_options,
    _column_options,
    click.option(
        "--report",
        type=click.Path(path_type=Path),
        metavar="FILE.html",
        help="Write a page to look at.",
    ),
    reading_options,
    _running_options,
)
"""These are all of osc-screen's options but its inputs and lists. They need `cls=Command`."""


def request_of(given: Mapping[str, Any], inputs: Sequence[str]) -> Request:
    """Turn the values of `screening_options` into a request, and refuse those that conflict."""
    output = None if given["output"] == Path("-") else given["output"]
    top = given["top"]
    if given.get("suggest"):
        if top or given["diverse"] or given["shard"][1] > 1:
            raise click.UsageError(
                "--suggest picks its own rows; leave out --top, --diverse and --shard"
            )
        top = given["suggest"]
    if not top and (given["by"] or given["lowest"] is not None or given["diverse"]):
        raise click.UsageError("--by, --lowest, --highest and --diverse need --top K")
    if given["resume"] and not output:
        raise click.UsageError("--resume needs an output file; name it with -o")
    if given["known_columns"] and not given["known"]:
        raise click.UsageError("--nearest-column needs --nearest-in TABLE")
    check_report(given["report"])
    selection = Selection(
        top,
        given["by"] or "",
        given["lowest"],
        given["ranges"],
        new=given["new"],
        diverse=given["diverse"],
    )
    same_names = {field.name: given[field.name] for field in fields(Request) if field.name in given}
    same_names |= {"inputs": tuple(inputs), "output": output}
    return Request(**same_names, selection=selection)


def screener_of(given: Mapping[str, Any]) -> Screener:
    """Open the model. With --scheduler, --device is the workers', and this machine uses its CPU."""
    screener = Screener(
        given["model"],
        "cpu" if given["scheduler"] else given["device"],
        given["threads"],
        include_out_of_domain=given["include_out_of_domain"],
    )
    gpu_number(given["device"])  # refuses an unknown device
    screener.device_when_unpickled = given["device"]
    return screener
