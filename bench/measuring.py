"""Clocks, whole processes and tables, for all the benchmarks."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

OSC_SCREEN = (sys.executable, "-m", "osc_screen")
_COMMAND_MODULES = {
    "osc-screen": "osc_screen.cli.screen",
    "osc-design": "osc_screen.cli.design",
    "osc-export": "osc_export.command",
    "osc-train": "osc_train.cli.train",
    "osc-evaluate": "osc_train.cli.evaluate",
    "osc-explain": "osc_train.cli.explain",
}

Row = dict[str, Any]

# A child's peak memory starts from its parent's, so a small process stands between us and it.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
open(sys.argv[1], "w").write(f"{time.perf_counter() - started} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Usage(NamedTuple):
    """This is what a whole process took."""

    seconds: float
    peak_mb: float


def program(name: str) -> tuple[str, ...]:
    """Return the words that start one of our commands with this interpreter."""
    return sys.executable, "-c", f"from {_COMMAND_MODULES[name]} import main; main()"


def run_process(command: Iterable[object], expected_status: int = 0) -> Usage:
    """Run a command to its end, and raise an error if it exits with another status."""
    with tempfile.NamedTemporaryFile("r") as report:
        launcher = [sys.executable, "-S", "-c", _LAUNCHER, report.name, *map(str, command)]
        done = subprocess.run(launcher, capture_output=True, text=True)
        if done.returncode != expected_status:
            raise RuntimeError(f"{launcher[5:]} failed:\n{done.stderr[-2000:]}")
        seconds, peak = map(float, report.read().split())
    return Usage(seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def screen(*arguments: object, repeats: int = 1) -> Usage:
    """Return the fastest of some runs of osc-screen, start-up included."""
    return min(run_process([*OSC_SCREEN, *arguments, "--quiet"]) for _ in range(repeats))


def fastest(function: Callable[[], object], repeats: int = 3) -> float:
    """Return the seconds that the fastest of some calls took."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return min(times)


def first_smiles(library: Path, count: int) -> list[str]:
    """Return the first SMILES of a .smi file."""
    with library.open() as file:
        return [line.split()[0] for line in islice(file, count)]


def estimate_row_count(library: Path, character_count: int) -> int:
    """Return about how many of the library's SMILES have `character_count` characters in total."""
    sample = first_smiles(library, 1000)
    return character_count * len(sample) // sum(map(len, sample))


def repeated(library: Path, molecules: int, scratch: Path) -> Path:
    """Write a file of so many molecules, going through the library as often as that takes.

    Nothing is remembered from one batch to the next, so repeating a library that is much longer
    than a batch does not change the rate.
    """
    path = scratch / f"{library.stem}-{molecules}.smi"
    with path.open("w") as file:
        file.writelines(islice(cycle(library.read_text().splitlines(keepends=True)), molecules))
    return path


def count_lines(path: Path) -> int:
    """Return the number of lines in a file."""
    with path.open("rb") as file:
        return sum(1 for _ in file)


def machine() -> str:
    """Describe the processor and its present load."""
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    processor = names[0] if names else platform.processor()
    return f"{os.process_cpu_count()} cores of {processor}, load {os.getloadavg()[0]:.1f}"


def print_table(title: str, rows: Sequence[Mapping[str, Any]]) -> None:
    """Print rows as a Markdown table."""

    def cell(value: Any) -> str:
        if isinstance(value, str):
            return value
        return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 100 else f"{value:.3g}"

    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [
        names,
        ["---"] * len(names),
        *([cell(row.get(name, "")) for name in names] for row in rows),
    ]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
