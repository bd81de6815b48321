"""Absorption peaks of dyes: the test split's MAE, beside a forest and chemprop.

    python -m bench.accuracy.peaks DATA --chemprop PROGRAM [--work FOLDER]

No method sees the solvent: a dye's label is its median peak, in eV. The teacher and the encoder
have learnt the computed tables too.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np

from bench.accuracy import baselines
from bench.measuring import print_table
from osc_train.data.dataset import Dataset
from osc_train.evaluation.forest import forest_predictions
from osc_train.networks.running import predict
from osc_train.recipes.analogues.library import distinct_rows
from osc_train.recipes.tables.computed import PHOTON_ENERGY, read_scale
from osc_train.recipes.teachers.huckel_fitting import run_huckel
from osc_train.recipes.workshop import ENCODER_OUTPUTS, Workshop, work_option

CHEMPROP_EPOCHS = 20


def report(workshop: Workshop, chemprop: Path) -> None:
    """Print the table, for the dyes that are one conjugated, closed-shell molecule."""
    splits = []
    for split in ("train", "valid", "test"):
        dyes = read_scale(workshop.data_folder, "peaks", split)
        dyes = replace(dyes, labels=dyes.labels[:, -1:])
        splits.append(dyes[distinct_rows(dyes.smiles[:, 0].tolist())])
    train, valid, test = splits
    taught = run_huckel(workshop.huckel, test.smiles[:, 0].tolist())[0][:, -1, -1]
    test, taught = test[~np.isnan(taught)], taught[~np.isnan(taught)]
    data = Dataset(["smiles"], ["peak"], train, valid, test, False, [])
    peer = partial(baselines.chemprop, chemprop, data, 0, epochs=CHEMPROP_EPOCHS)
    found = {
        "Hückel teacher": taught,
        "encoder": predict(workshop.encoder, test)[0][
            :, list(ENCODER_OUTPUTS).index("peaks_optical_gap")
        ],
        "forest": forest_predictions(train, test)[:, 0],
        f"chemprop, {CHEMPROP_EPOCHS} epochs": workshop.kept_array("peaks-chemprop", peer)[:, 0],
    }
    labels = test.labels[:, 0]
    rows = [
        {
            "model": name,
            "eV": f"{np.abs(values - labels).mean():.3f}",
            "nm": f"{np.abs(PHOTON_ENERGY / values - PHOTON_ENERGY / labels).mean():.1f}",
        }
        for name, values in found.items()
    ]
    print_table(f"MAE on {len(test):,} test dyes", rows)


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, path_type=Path))
@click.option("--chemprop", type=click.Path(exists=True, path_type=Path), required=True)
@work_option
def main(data_folder: Path, chemprop: Path, work: Path) -> None:
    """Run the benchmark."""
    report(Workshop(data_folder, work), chemprop)


if __name__ == "__main__":
    main()
