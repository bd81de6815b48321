"""Training beside a busy process, and screening a grid of conditions.

    python -m bench.speed.lab [--epochs N]

Training should take at most twice as long beside one busy process as on a quiet machine.
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from bench.measuring import Row, print_table, run_process, screen
from osc_export.probes import oligomers

OSC_TRAIN = (sys.executable, "-c", "from osc_train.cli.train import main; main()")
LAB = Path(__file__).parent.parent.parent / "examples/generated_lab.csv"
MOLECULES = 3000
GRID = {
    "solvent": ["CF", "CB", "o-XY", "THF"],
    "anneal (C)": range(50, 175, 5),
    "D:A": ["1:0.8", "1:1", "1:1.2", "1:1.5", "1:2"],
    "additive": ["DIO", "CN"],
}
GRID_MOLECULES = 1000


def beside_a_busy_process(scratch: Path, epochs: int) -> Row:
    """Time the same training twice, start-up and export included."""
    table = scratch / "generated.csv"
    with table.open("w", newline="") as file:
        rows = ((smiles, len(smiles)) for smiles in oligomers(MOLECULES))
        csv.writer(file).writerows([("smiles", "length"), *rows])
    command = [*OSC_TRAIN, table, "--epochs", epochs, "--device", "cpu", "-o"]
    alone = run_process([*command, scratch / "alone"]).seconds
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            beside = run_process([*command, scratch / "beside"]).seconds
        finally:
            busy.kill()
    return {"alone, s": alone, "beside a busy process, s": beside, "ratio": beside / alone}


def a_million_devices(scratch: Path) -> Row:
    """Train on the example sheet, and keep the best of 1,000 acceptors under 1,000 recipes."""
    training = run_process([*OSC_TRAIN, LAB, "-o", scratch / "lab"]).seconds
    (scratch / "acceptors.smi").write_text("\n".join(oligomers(GRID_MOLECULES)))
    settings = [f"--set={name}={','.join(map(str, cells))}" for name, cells in GRID.items()]
    usage = screen(
        *("-m", "PM6", "--with", scratch / "acceptors.smi", "--model", scratch / "lab", *settings),
        *("--include-out-of-domain", "--top", 100, "-o", scratch / "best.csv"),
    )
    return {"training, s": training, "a million rows, s": usage.seconds, "MB": usage.peak_mb}


@click.command(help=__doc__)
@click.option("--epochs", default=30, show_default=True)
def main(epochs: int) -> None:
    """Print the tables."""
    with tempfile.TemporaryDirectory() as scratch:
        print_table("osc-train", [beside_a_busy_process(Path(scratch), epochs)])
        print_table("A lab's model", [a_million_devices(Path(scratch))])


if __name__ == "__main__":
    main()
