"""The peak memory of grids whose rows are wide, on two threads.

python -m bench.speed.wide_rows
"""

import os
import tempfile
from pathlib import Path

import click

from bench.measuring import machine, print_table, screen

LONG_CELL = 40_000


@click.command(help=__doc__)
@click.option("--blocks", default=300, show_default=True)
@click.option("--linkers", default=1000, show_default=True)
def main(blocks: int, linkers: int) -> None:
    """Screen the grids, and print a table."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        aldehydes = [
            f"O=C{'C' * (n % 10)}c1cc(C=O)cc({'C' * (n // 10 % 30)}C=O)c1" for n in range(blocks)
        ]
        amines = [f"NC({'C' * (n % 25 + 1)})C({'C' * (n // 25 % 40 + 1)})N" for n in range(linkers)]
        (folder / "blocks.smi").write_text("\n".join(aldehydes))
        (folder / "linkers.smi").write_text("\n".join(amines))
        long_rows = [f"{smiles},{'x' * LONG_CELL}" for smiles in aldehydes[: blocks // 4]]
        (folder / "long.csv").write_text("\n".join(["smiles,remark", *long_rows]))
        runs = {
            "--embeddings, CSV": ("blocks.smi", "--embeddings", "-o", os.devnull),
            "--embeddings, Parquet": ("blocks.smi", "--embeddings", "-o", folder / "a.parquet"),
            f"a quarter of the blocks, with cells of {LONG_CELL:,} bytes": (
                "long.csv",
                "-o",
                os.devnull,
            ),
        }
        common = "--with", folder / "linkers.smi", "--model", "cage", "--include-out-of-domain"
        rows = []
        for title, (first, *options) in runs.items():
            usage = screen(
                folder / str(first), *common, "--threads", 2, "--device", "cpu", *options
            )
            rows.append({"run": title, "seconds": usage.seconds, "peak MB": usage.peak_mb})
    print_table(f"{blocks:,} x {linkers:,} cages on {machine()}", rows)


if __name__ == "__main__":
    main()
