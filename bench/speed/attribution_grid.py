"""How fast osc-explain goes through the cage paper's grid, and in how much memory.

    python -m bench.speed.attribution_grid DATA [--rows N] [--threads N]

Each run is a whole process that writes a CSV row for every atom. The first has half of the rows,
to show that the memory does not grow with them.
"""

import gzip
import sys
import tempfile
from itertools import islice
from pathlib import Path

import click

from bench.measuring import machine, print_table, run_process

OSC_EXPLAIN = (sys.executable, "-c", "from osc_train.cli.explain import main; main()")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--rows", type=int, help="Only the first so many cages. [default: all 36,108]")
@click.option("--threads", type=int, help="[default: one for each core]")
def main(data: Path, rows: int | None, threads: int | None) -> None:
    """Print the rate and the peak memory."""
    with gzip.open(data / "cages/library_model_labelled.csv.gz", "rt") as file:
        header, lines = next(file), list(islice(file, rows))
    title, table = machine(), []
    options = ["--include-out-of-domain", "--device", "cpu", "--quiet"]
    if threads:
        options += ["--threads", str(threads)]
    with tempfile.TemporaryDirectory() as folder:
        cages, atoms = Path(folder, "cages.csv"), Path(folder, "atoms.csv")
        for count in (len(lines) // 2, len(lines)):
            cages.write_text("".join([header, *lines[:count]]))
            seconds, peak = run_process([*OSC_EXPLAIN, cages, "-o", atoms, *options])
            table.append(
                {"cages": count, "seconds": seconds, "a second": count / seconds, "peak MB": peak}
            )
    print_table(title, table)


if __name__ == "__main__":
    main()
