"""The full-size RingFormer on the paper's four measured sets: test MAE of PCE over five seeds.

    python -m bench.accuracy.full_size DATA --processes 10

It needs a GPU, which the processes share. Each trains as `osc-train --preset paper` does.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click
import numpy as np

from bench.accuracy.paper import PUBLISHED, SEEDS, format_errors, load, osc_train
from bench.measuring import print_table
from osc_train.fit.hardware import use_hardware


def compute_test_error(data_directory: Path, name: str, seed: int) -> float:
    """Train on the set `name`, and return the MAE on its test split."""
    use_hardware("cuda", threads=1)
    data = load(data_directory, name)
    error = float(np.abs(osc_train("paper", data, seed) - data.test.labels).mean())
    click.echo(f"{name}, seed {seed}: {error:.4f}", err=True)
    return error


@click.command(help=__doc__)
@click.argument("data_directory", type=click.Path(exists=True, path_type=Path))
@click.option("--processes", "process_count", default=1, show_default=True)
def main(data_directory: Path, process_count: int) -> None:
    """Print the table's row."""
    with ProcessPoolExecutor(process_count) as pool:
        errors = {
            name: pool.map(partial(compute_test_error, data_directory, name), range(SEEDS))
            for name in PUBLISHED
        }
        row = {name.upper(): format_errors(list(values)) for name, values in errors.items()}
    print_table("Test MAE of PCE", [{"model": "full-size RingFormer"} | row])


if __name__ == "__main__":
    main()
