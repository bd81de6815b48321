"""Whether a command's files can be read and written, before any work is done."""

import tempfile
from collections.abc import Collection, Iterable
from pathlib import Path

from osc_screen.errors import ScreenError, WrongCall

WORKING_SUFFIXES = (".partial", ".partial2", ".resume", ".lock")
"""Of the files that stand beside an output while it is written."""


def check_outputs(outputs: Iterable[Path | None], inputs: Collection[str]) -> None:
    """Refuse outputs that cannot be written, or that would overwrite an input or each other."""
    if list(inputs).count("-") > 1:
        raise WrongCall("standard input can be read only once; give the others as files")
    taken = set()
    for output in filter(None, outputs):
        _check_writable(output)
        if output.resolve() in taken:
            raise WrongCall(f"{output} is named for two outputs; give each its own file")
        taken.add(output.resolve())
        written = [output.with_name(output.name + end) for end in ("", *WORKING_SUFFIXES)]
        for path in (Path("/dev/stdin" if name == "-" else name) for name in inputs):
            if path.is_file() and any(other.exists() and other.samefile(path) for other in written):
                raise ScreenError(
                    f"the output would overwrite the input {output}; choose another name"
                )


def _check_writable(output: Path) -> None:
    """Try to make a file beside the output, as writing it will."""
    try:
        if output.is_dir():
            raise ScreenError(f"cannot write {output}: it is a folder")
        if not output.resolve().parent.is_dir():
            raise ScreenError(f"cannot write {output}: its folder does not exist")
        if output.is_file() or not output.exists():
            real = output.resolve()
            tempfile.NamedTemporaryFile(prefix=f".{real.name}", dir=real.parent).close()
    except OSError as error:
        raise ScreenError(
            f"cannot write {output}: {error.strerror}; choose another place"
        ) from error
