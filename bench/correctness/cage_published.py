"""Loads one of the cage paper's trained networks, and checks that we reproduce its predictions.

    python -m bench.correctness.cage_published DATA

Exits with 1 if PyTorch or ONNX differs from `p_model_1` by more than 0.0001 on any row.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import torch

from osc_screen import Screener
from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable
from osc_train.data.dataset import Dataset
from osc_train.data.examples import Examples
from osc_train.fit.presets import PAPER_CAGE
from osc_train.networks.model import Model
from osc_train.networks.running import predict
from osc_train.publish.card import Story
from osc_train.publish.packaging import save_model

TOLERANCE = 1e-4
ROLES = ["building_block", "linker"]
LAYERS = {
    "input": "encoder.input",
    "message1": "encoder.messages.0",
    "message2": "encoder.messages.1",
    "hidden1": "head.hidden.0",
    "hidden2": "head.hidden.2",
}


def published_model(path: Path) -> Model:
    theirs = {name: torch.from_numpy(array) for name, array in np.load(path).items()}
    weights = dict(
        zip(
            ("roles.first.weight", "roles.second.weight"),
            theirs["merge.weight"].chunk(2, 1),
            strict=True,
        )
    )
    for part in ("weight", "bias"):
        weights |= {f"{ours}.{part}": theirs[f"{name}.{part}"] for name, ours in LAYERS.items()}
        # A softmax over two logits is a sigmoid of their difference.
        weights[f"head.output.{part}"] = theirs[f"output.{part}"].diff(dim=0)
    model = Model(replace(PAPER_CAGE, classifies=True))
    model.networks[0].load_state_dict(weights)
    return model


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
def main(data: Path) -> None:
    table = LabelledTable.read(
        str(data / "cages/library_model_labelled.csv.gz"), ColumnRequest(ROLES)
    )
    expected, _ = table.labels("p_model_1")
    model = published_model(data / "cages/published_model_1.npz")
    cages = Examples.of(
        table.smiles, np.full(len(expected), np.nan)
    )  # no labels, so no calibration
    found = {"PyTorch": predict(model, cages)[0][:, 0]}
    with tempfile.TemporaryDirectory() as folder:
        unlabelled = Dataset(ROLES, ["collapsed"], cages, cages, cages[:0], True, [])
        save_model(model, unlabelled, Story("", ""), Path(folder, "published"))
        screener = Screener(Path(folder, "published"), "cpu")
        found["ONNX"] = screener.predict(*table.smiles)["p_collapsed"].to_numpy()
    differences = {name: float(np.abs(values - expected).max()) for name, values in found.items()}
    for name, difference in differences.items():
        print(f"{name}: largest difference on {len(expected):,} cages {difference:.1e}")
    sys.exit(not all(difference <= TOLERANCE for difference in differences.values()))


if __name__ == "__main__":
    main()
