"""The RingFormer paper's ablation of graph levels (its table 4), once, on CEPDB's PCE.

    python -m bench.accuracy.ablation DATA [--epochs N]

The layers are the paper's at the `fast` preset's size, with that preset's head and schedule.
"""

import time
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from bench.measuring import print_table
from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable
from osc_train.data.dataset import prepare
from osc_train.fit.options import TrainingOptions, choose_recipe
from osc_train.networks.ringformer import RingFormerConfig
from osc_train.networks.running import predict

# Atom level, ring level, the level between them; and the paper's error, from 1.3 million rows.
VARIANTS = {
    "atoms only": (True, False, False, 0.550),
    "rings only": (False, True, False, 0.358),
    "without the ring level": (True, False, True, 0.606),
    "without the inter level": (True, True, False, 0.315),
    "all three": (True, True, True, 0.189),
}


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, path_type=Path))
@click.option("--epochs", default=15, show_default=True)
def main(data_folder: Path, epochs: int) -> None:
    """Print the table."""
    data = prepare(
        LabelledTable.read(str(data_folder / "osc/cepdb.csv.gz"), ColumnRequest()), ["pce"]
    )
    fast = choose_recipe(TrainingOptions(preset="fast", epochs=epochs), data)
    size = fast.architecture.encoder
    assert isinstance(size, RingFormerConfig)
    encoders = {
        name: (RingFormerConfig(size.width, size.layers, 4, atoms, rings, inter), published)
        for name, (atoms, rings, inter, published) in VARIANTS.items()
    }
    rows = []
    for name, (encoder, published) in {**encoders, "`fast` itself": (size, "")}.items():
        started = time.process_time()
        recipe = replace(fast, architecture=replace(fast.architecture, encoder=encoder))
        values, _ = predict(recipe.train(data.train, data.valid), data.test)
        error, seconds = np.abs(values - data.test.labels).mean(), time.process_time() - started
        rows.append({"levels": name, "MAE": error, "seconds": round(seconds), "paper": published})
    print_table("Test MAE of PCE", rows)


if __name__ == "__main__":
    main()
