"""Screening rates by device and thread count, and the GPU's agreement with the CPU.

    python -m bench.speed.gpu LIBRARY --model auto --model DIRECTORY --threads 2 --threads 16

A rate is from .smi to CSV, without the start-up time that is listed beside it. Exits with 1 if a
float32 model differs from the CPU by more than 0.001.
"""

import os
import sys
import tempfile
from pathlib import Path

import click
import numpy as np

from bench.measuring import (
    Row,
    estimate_row_count,
    first_smiles,
    machine,
    print_table,
    repeated,
    screen,
)
from bench.speed.peer import Chemprop
from osc_export.probes import AWKWARD, oligomers
from osc_screen import Screener
from osc_screen.inference.driver import list_gpus
from osc_screen.model.inputs import Inputs

TOLERANCE = 1e-3
MAX_SCALING_THREADS = 8
"""The input grows with the thread count up to this value."""


def compute_max_difference(model: str, library: Path) -> float:
    """Compare all outputs with the CPU's, in full batches and one molecule at a time."""
    on_gpu, on_cpu = Screener(model, "cuda"), Screener(model, "cpu")
    row_count = 100_000 if on_cpu.manifest.merge_atoms else 1000
    smiles = [*AWKWARD, *oligomers(row_count // 10), *first_smiles(library, row_count)]
    expected = on_cpu.run(Inputs.of([smiles])).values
    batched = on_gpu.run(Inputs.of([smiles])).values
    single = np.concatenate([on_gpu.run(Inputs.of([[text]])).values for text in smiles[:100]])
    differences = np.concatenate((batched - expected, single - expected[:100]))
    return float(np.nanmax(np.abs(differences)))


def choose_row_count(model: str, library: Path, device: str, thread_count: int) -> int:
    """Return an input size that takes a few seconds to screen."""
    is_small_network = Screener(model, "cpu").manifest.merge_atoms
    if is_small_network:
        character_count = 30_000_000 * min(thread_count, MAX_SCALING_THREADS)
    else:
        character_count = 12_000_000 if device == "cuda" else 10_000 * thread_count
    return estimate_row_count(library, character_count)


def measure_rate(model: str, library: Path, device: str, thread_count: int, scratch: Path) -> Row:
    """Time the command on a short and on a long input."""
    options = ["-o", scratch / "out.csv", "--model", model]
    options += ["--device", device, "--threads", thread_count]
    row_count = choose_row_count(model, library, device, thread_count)
    startup_seconds = screen(repeated(library, 10, scratch), *options).seconds
    seconds, peak_mb = screen(repeated(library, row_count, scratch), *options)
    return {
        "device": device,
        "threads": thread_count,
        "molecules": row_count,
        "a second": row_count / (seconds - startup_seconds),
        "start-up, s": startup_seconds,
        "host MB": peak_mb,
    }


@click.command(help=__doc__)
@click.argument("library", type=click.Path(exists=True, path_type=Path))
@click.option("--model", "models", multiple=True, default=["auto"], show_default=True)
@click.option("--threads", "thread_counts", multiple=True, default=[os.process_cpu_count()])
@click.option("--device", "devices", multiple=True, default=["cpu", "cuda"], show_default=True)
@click.option("--chemprop", type=click.Path(exists=True, path_type=Path), help="Its program.")
def main(
    library: Path,
    models: tuple[str, ...],
    thread_counts: tuple[int, ...],
    devices: tuple[str, ...],
    chemprop: Path | None,
) -> None:
    """Print a table for each model, and chemprop's rate on the same GPU."""
    print(*list_gpus()[:1], machine(), library.name, sep="; ")
    has_mismatch = False
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        for model in models:
            rows = [
                measure_rate(model, library, device, thread_count, scratch)
                for device in devices
                for thread_count in thread_counts
            ]
            precision = Screener(model, "cpu").manifest.precision
            print_table(f"{Path(model).name}, {precision}", rows)
            if "cuda" in devices:
                difference = compute_max_difference(model, library)
                print(f"\nLargest difference from the CPU: {difference:.2g}", flush=True)
                has_mismatch |= precision == "fp32" and not difference <= TOLERANCE
        if chemprop:
            rate, peak_mb, setting = Chemprop(chemprop, scratch, library, "gpu").best(library)
            print_table("chemprop", [{"setting": setting, "a second": rate, "host MB": peak_mb}])
    sys.exit(has_mismatch)


if __name__ == "__main__":
    main()
