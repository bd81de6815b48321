"""The share of a run's work during which the GIL is held, which limits how many cores it can use.

    python -m bench.speed.gil build/libraries/*.smi

It needs py-spy, and the right to trace a child process. Start-up is not counted.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from bench.measuring import OSC_SCREEN, machine, print_table, repeated

PY_SPY = Path(sys.executable).with_name("py-spy")
SAMPLED_SECONDS, SAMPLES_A_SECOND = 4, 1000
WARM_BYTES = 10_000_000
"""Once so much is written, the models are loaded and the buffers have grown."""


def gil_share(library: Path, model: str, scratch: Path) -> float:
    """Sample a run on one thread, which then does all the work: the reading and writing too."""
    inputs = [repeated(library, 1_000_000, scratch)] * 10  # far more than is sampled
    options = ["--model", model, "--device", "cpu", "--threads", 1, "-o", scratch / "out.csv"]
    command = [str(word) for word in (*OSC_SCREEN, *inputs, *options)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as run:
        try:
            written = scratch / "out.csv.partial"
            while run.poll() is None and not (
                written.exists() and written.stat().st_size > WARM_BYTES
            ):
                time.sleep(0.1)
            holding = _count_samples(run.pid, ["--gil"], SAMPLED_SECONDS, scratch)
            working = _count_samples(run.pid, [], 1, scratch) * SAMPLED_SECONDS
        finally:
            run.terminate()
    return holding / working


def _count_samples(pid: int, options: list[str], seconds: int, scratch: Path) -> int:
    stacks = scratch / "stacks.txt"
    command = [PY_SPY, "record", "--pid", pid, "--format", "raw", "--output", stacks]
    command += ["--duration", seconds, "--rate", SAMPLES_A_SECOND, *options]
    command.append("--nonblocking")  # pausing the run cools its caches, and doubles the share
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
    return sum(int(line.split()[-1]) for line in stacks.read_text().splitlines())


@click.command(help=__doc__)
@click.argument("libraries", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--model", default="auto", show_default=True)
def main(libraries: tuple[Path, ...], model: str) -> None:
    """Print the share for each library."""
    title, rows = f"{model} on {machine()}", []
    for library in libraries:
        with tempfile.TemporaryDirectory() as scratch:
            share = gil_share(library, model, Path(scratch))
        rows.append({"library": library.stem, "GIL held, %": 100 * share})
    print_table(title, rows)


if __name__ == "__main__":
    main()
