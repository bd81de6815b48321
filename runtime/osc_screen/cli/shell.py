"""How every command of this project meets the shell: errors, signals and closed pipes."""

import atexit
import contextlib
import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any

import click

from osc_screen.errors import ScreenError, WrongCall
from osc_screen.model.inputs import RepeatUnits

HELP = {"help_option_names": ["-h", "--help"]}

REPORT_MODULES = ("jinja2", "matplotlib", "umap")

MANY_VALUES = ("--targets", "--conditions")
OPTIONAL_VALUE = "--repeat-units"


type Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def together(*options: Decorator) -> Decorator:
    """Make one decorator of several of click's, which --help lists in the order given."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _repeat_units(_context: Any, _option: Any, columns: tuple[str, ...]) -> RepeatUnits:
    return True if "" in columns else columns or False


table_options = together(
    click.option(
        "--smiles-column",
        "smiles_columns",
        multiple=True,
        metavar="NAME",
        help="The column of SMILES, where that is ambiguous; twice for a pair model.",
    ),
    click.option(
        "--sheet",
        "sheets",
        multiple=True,
        metavar="NAME",
        help="The sheet of a workbook, where that is ambiguous.",
    ),
)
"""These give `smiles_columns` and `sheets`."""

encoding_option = click.option(
    "--encoding", metavar="NAME", help="Of a text file, such as gbk or shift-jis."
)

repeat_units_option = click.option(
    OPTIONAL_VALUE,
    multiple=True,
    is_flag=False,
    flag_value="",
    callback=_repeat_units,
    metavar="[COLUMN]",
    help="Read units that are capped with methyl or hydrogen as polymers, in every SMILES "
    "column or only in this one.",
)
"""This gives `repeat_units`, and needs `cls=Command`."""

reading_options = together(table_options, encoding_option, repeat_units_option)
"""These are the options of every command that reads molecules from a file."""


class Command(click.Command):
    """This command decides which words belong to an option whose number of values varies.

    --targets and --conditions take all the words up to the next option, as chemprop's --targets
    does, and --repeat-units takes one word or none. None of them takes an input file.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Rewrite the words so that each option has one value, and let click parse them."""
        words: list[str] = []
        for word in args:
            if words[-1:] == [OPTIONAL_VALUE] and _is_input(word):
                words[-1] += "="
            elif len(words) > 1 and words[-2] in MANY_VALUES and not _ends_a_list(word):
                words.append(words[-2])
            words.append(word)
        if OPTIONAL_VALUE in words and self._lacks_input(ctx, words):
            words[words.index(OPTIONAL_VALUE)] += "="  # the word is a name, such as PM6
        return super().parse_args(ctx, words)

    def _lacks_input(self, ctx: click.Context, words: list[str]) -> bool:
        given, _, _ = self.make_parser(ctx).parse_args(list(words))
        inputs = [p.name for p in self.params if isinstance(p, click.Argument) or "-m" in p.opts]
        values = [given.get(name or "") for name in inputs]
        return not any(isinstance(value, str | tuple | list) and value for value in values)


def _is_input(word: str) -> bool:
    path = Path(word)
    is_on_disk = os.path.exists(word) and not path.is_dir()  # noqa: PTH110 - takes any length
    return word == "-" or is_on_disk or path.suffix[1:2].isalpha()


def _ends_a_list(word: str) -> bool:
    return word.startswith("-") or bool(Path(word).suffix and Path(word).is_file())


class _Stopped(BaseException):
    pass


def _stop(number: int, _frame: FrameType | None) -> None:
    signal.signal(number, signal.SIG_DFL)
    raise _Stopped(number)


def _skip_final_collection() -> None:
    """Skip the garbage collection at exit, which takes up to 0.3 s after a report."""
    # PyTorch loads triton, whose nanobind bindings report every uncollected object as a leak.
    if "torch" not in sys.modules:
        gc.freeze()


@contextlib.contextmanager
def reporting(when_stopped: str = "stopped") -> Iterator[None]:
    """Turn a failure into one sentence and an exit status, after the code inside has tidied up."""
    atexit.register(_skip_final_collection)
    before = {number: signal.signal(number, _stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    except _Stopped as stopped:
        click.echo(when_stopped, err=True)
        os._exit(128 + stopped.args[0])  # without waiting for the worker threads
    except BrokenPipeError:
        os._exit(0)
    except WrongCall as error:
        raise click.UsageError(str(error)) from error
    except ScreenError as error:
        raise click.ClickException(str(error)) from error
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        raise click.ClickException(f"{error.strerror or error}{where}") from error
    except ModuleNotFoundError as error:
        extra = "report" if error.name in REPORT_MODULES else "train"
        click.echo(
            f"Error: {error.name} is missing; install the extra: pip install '.[{extra}]'", err=True
        )
        sys.exit(1)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
