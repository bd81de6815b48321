"""Training and attribution rates by device.

    python -m bench.speed.gpu_training DATA

Training is on CEPDB, with each preset's own batch size, and excludes start-up and export.
"""

from dataclasses import replace
from pathlib import Path

import click
import torch

from bench.measuring import fastest, machine, print_table
from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable
from osc_train.data.dataset import Dataset, prepare
from osc_train.explaining import Explainer
from osc_train.fit.hardware import use_hardware
from osc_train.fit.options import TrainingOptions, choose_recipe

STEP_COUNTS = {
    ("fast", "cpu"): 90,
    ("fast", "cuda"): 90,
    ("paper", "cpu"): 1,
    ("paper", "cuda"): 20,
}
EXPLAINED_ROW_COUNT = 100


def measure_training_rate(data: Dataset, preset: str, device: str) -> float:
    """Return molecules a second, from the time that additional epochs on one batch take."""
    use_hardware(device)
    recipe = choose_recipe(TrainingOptions(preset=preset), data)
    batch, step_count = data.train.sample(recipe.schedule.batch_size), STEP_COUNTS[preset, device]

    def time_epochs(epochs: int) -> float:
        schedule = replace(recipe.schedule, epochs=epochs)
        return fastest(lambda: replace(recipe, schedule=schedule).train(batch), repeats=1)

    if device == "cuda":
        time_epochs(1)  # initializes CUDA
    baseline_seconds = time_epochs(1)
    return step_count * len(batch) / (time_epochs(1 + step_count) - baseline_seconds)


def measure_attribution_rate(smiles: list[str], device: str) -> float:
    """Return the molecules a second that `acceptor` explains, after a warm-up."""
    explainer = Explainer("acceptor", device=device)
    explainer.explain(smiles[:3])
    return len(smiles) / fastest(lambda: explainer.explain(smiles), repeats=1)


@click.command(help=__doc__)
@click.argument("data_directory", type=click.Path(exists=True, path_type=Path))
@click.option("--device", "devices", multiple=True, default=["cuda", "cpu"], show_default=True)
def main(data_directory: Path, devices: tuple[str, ...]) -> None:
    """Print a table for each device."""
    table = LabelledTable.read(str(data_directory / "osc/cepdb.csv.gz"), ColumnRequest())
    data = prepare(table, ["pce"])
    [acceptors] = LabelledTable.read(str(data_directory / "osc/nfa.csv"), ColumnRequest()).smiles
    for device in devices:
        row = {
            "attribution": measure_attribution_rate(acceptors[:EXPLAINED_ROW_COUNT], device),
            "training fast": measure_training_rate(data, "fast", device),
            "training paper": measure_training_rate(data, "paper", device),
        }
        hardware = torch.cuda.get_device_name() if device == "cuda" else machine()
        print_table(f"Molecules a second on {hardware}, torch {torch.__version__}", [row])


if __name__ == "__main__":
    main()
