"""osc-train's rate beside chemprop's, or with --rows its memory on a table as large as all CEPDB.

    python -m bench.speed.training DATA --chemprop PROGRAM
    python -m bench.speed.training DATA --rows 2300000

A rate is from the time that more epochs add, so start-up, reading and export cancel out.
"""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import pyarrow as pa
import pyarrow.csv

from bench.accuracy.baselines import write_splits
from bench.measuring import Usage, machine, print_table, program, run_process
from osc_screen import Screener
from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable
from osc_train.data.dataset import prepare
from osc_train.data.recombine import analogues
from osc_train.networks.scharber import TARGETS

OSC_TRAIN = program("osc-train")
TABLES = {
    "osc/cepdb.csv.gz": (10_000, 2),
    "dft/acceptors.csv.gz": (3000, 3),
    "osc/pfd.csv": (600, 8),
}
"""For each, the most training rows, and chemprop's extra epochs."""
OUR_EPOCHS = 6
"""Times chemprop's."""


def _train(command: list[object], output: Path, epochs: int) -> Usage:
    shutil.rmtree(output, ignore_errors=True)
    return run_process([*command, "-o", output, "--epochs", epochs])


def _rates(data_folder: Path, chemprop: Path, scratch: Path) -> None:
    rows = []
    for name, (most, epochs) in TABLES.items():
        data = prepare(LabelledTable.read(str(data_folder / name), ColumnRequest()), ["pce"])
        train, table = data.train.sample(most), scratch / "table.csv"
        write_splits(table, replace(data, train=train, valid=data.valid[:50], test=data.test[:50]))
        theirs = [chemprop, "train", "-i", table, "--splits-column", "split", "--warmup-epochs", 0]
        theirs += ["--accelerator", "cpu", "--num-workers", 0]
        commands = {
            "osc-train": ([*OSC_TRAIN, table], epochs * OUR_EPOCHS),
            "chemprop": (theirs, epochs),
            "with cuik-molmaker": ([*theirs, "--use-cuikmolmaker-featurization"], epochs),
        }
        rates = {}
        for who, (command, more) in commands.items():
            short, long = (_train(command, scratch / "model", 1 + n).seconds for n in (0, more))
            rates[who] = len(train) * more / (long - short)
        ratio = rates["osc-train"] / max(list(rates.values())[1:])
        rows.append({"table": name, "rows": len(train)} | rates | {"times the faster": ratio})
        click.echo(f"{name}: {ratio:.1f} times", err=True)
    print_table(f"Training molecules a second, on {machine()}", rows)


def _memory(data_folder: Path, count: int, scratch: Path) -> None:
    """The rows are analogues of CEPDB's, model-labelled by cep, and have no split column."""
    [known] = LabelledTable.read(str(data_folder / "osc/cepdb.csv.gz"), ColumnRequest()).smiles
    smiles = np.array(analogues(known, count, 0.7, lambda batch: batch.valid), object)
    table = (
        Screener("cep", include_out_of_domain=True)
        .predict(smiles)
        .select(TARGETS)
        .add_column(0, "smiles", pa.array(smiles))
    )
    pyarrow.csv.write_csv(table, scratch / "table.csv")
    seconds, peak = _train([*OSC_TRAIN, scratch / "table.csv"], scratch / "model", 1)
    pce = Screener(scratch / "model").manifest.outputs[0].metrics
    row = {"rows": count, "seconds": seconds, "peak MB": peak, "test MAE of pce": pce["mae"]}
    print_table(f"One epoch, from the table to the model folder, on {machine()}", [row])


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, path_type=Path))
@click.option("--chemprop", type=click.Path(exists=True, path_type=Path))
@click.option("--rows", type=int)
def main(data_folder: Path, chemprop: Path | None, rows: int | None) -> None:
    """Print the tables that the options ask for."""
    with tempfile.TemporaryDirectory() as scratch:
        if chemprop:
            _rates(data_folder, chemprop, Path(scratch))
        if rows:
            _memory(data_folder, rows, Path(scratch))


if __name__ == "__main__":
    main()
