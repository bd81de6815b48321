"""Other people's models for a table with given splits: chemprop, GINE and AttentiveFP.

Each trains on the mean absolute error, and keeps the epoch that did best on the validation split.
"""

import copy
import csv
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import AttentiveFP, GINEConv, global_mean_pool
from torch_geometric.utils import from_rdmol
from torch_geometric.utils.smiles import e_map, x_map

from bench.measuring import run_process
from osc_featurize import featurize
from osc_screen.molecules import molecule
from osc_train.data.dataset import Dataset
from osc_train.data.examples import Examples, Floats
from osc_train.networks.tables import mlp

WIDTH, LAYERS, EPOCHS, BATCH_SIZE, RATE = 64, 3, 60, 32, 3e-3
CHEMPROP_PATIENCE = 15
RINGS_THAT_STALL = 70
"""RDKit takes minutes over such an acceptor, so chemprop validates without those three."""


def write_splits(path: Path, data: Dataset) -> None:
    """Write the dataset as the table that chemprop reads."""
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["smiles", "split", *data.targets])
        for split, examples in (("train", data.train), ("val", data.valid), ("test", data.test)):
            for (smiles,), labels in zip(examples.smiles, examples.labels, strict=True):
                writer.writerow([smiles, split, *labels])


def chemprop(program: Path, data: Dataset, seed: int, epochs: int | None = None) -> Floats:
    """Train chemprop's default network, by default for its usual epochs, and predict the test."""
    rings = featurize(data.valid.smiles[:, 0]).ring_counts
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, "table.csv")
        write_splits(table, replace(data, valid=data.valid[rings < RINGS_THAT_STALL]))
        settings = (
            "--splits-column split --loss-function mae --accelerator cpu --num-workers 0 "
            f"--patience {CHEMPROP_PATIENCE} --pytorch-seed {seed} --data-seed {seed}"
        )
        if epochs:
            settings += f" --epochs {epochs}"
        run_process([program, "train", "-i", table, "-o", scratch, *settings.split()])
        with Path(scratch, "model_0/test_predictions.csv").open() as file:
            return np.array([[row[-1]] for row in list(csv.reader(file))[1:]], np.float32)


class Embedding(nn.Module):
    """This embeds PyTorch Geometric's categorical features."""

    def __init__(self, categories: dict[str, list[object]]) -> None:
        super().__init__()
        sizes = torch.tensor([0, *map(len, categories.values())]).cumsum(0)
        self.offsets, self.table = sizes[:-1], nn.EmbeddingBag(int(sizes[-1]), WIDTH, mode="sum")
        nn.init.normal_(self.table.weight, std=0.3)

    def forward(self, features: Tensor) -> Tensor:
        """Return the sum of each row's embeddings."""
        summed: Tensor = self.table(features + self.offsets)
        return summed


class Gine(nn.Module):
    """This is GINE with residual layers and mean pooling."""

    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(GINEConv(mlp(*[WIDTH] * 3)) for _ in range(LAYERS))
        self.norms = nn.ModuleList(nn.BatchNorm1d(WIDTH) for _ in range(LAYERS))
        self.head = mlp(WIDTH, WIDTH, 1)

    def forward(self, atoms: Tensor, edges: Tensor, bonds: Tensor, molecule: Tensor) -> Tensor:
        """Predict one value for each molecule."""
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            atoms = atoms + norm(convolution(atoms, edges, bonds)).relu()
        values: Tensor = self.head(global_mean_pool(atoms, molecule))
        return values


def attentive_fp() -> nn.Module:
    """Return PyTorch Geometric's AttentiveFP, at the width of the other baseline."""
    network: nn.Module = AttentiveFP(WIDTH, WIDTH, 1, WIDTH, num_layers=2, num_timesteps=2)
    return network


@cache
def _graph(smiles: str) -> Data:
    return from_rdmol(molecule(smiles))


def _batch(examples: Examples) -> Batch:
    return Batch.from_data_list([_graph(smiles) for smiles in examples.smiles[:, 0]])


def geometric(make: Callable[[], nn.Module], data: Dataset, seed: int) -> Floats:
    """Train the network that `make` returns, and predict the test split."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    parts = nn.ModuleList([make(), Embedding(x_map), Embedding(e_map)])
    mean, scale = float(data.train.labels.mean()), float(data.train.labels.std())

    def run(batch: Batch) -> Tensor:
        network, atoms, bonds = parts
        values: Tensor = network(
            atoms(batch.x), batch.edge_index, bonds(batch.edge_attr), batch.batch
        )
        return values * scale + mean

    steps = -(-len(data.train) // BATCH_SIZE)
    optimizer = torch.optim.Adam(parts.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, EPOCHS * steps, pct_start=0.05)
    valid, best_error, best_weights = _batch(data.valid), np.inf, parts.state_dict()
    for _ in range(EPOCHS):
        parts.train()
        for rows in np.array_split(rng.permutation(len(data.train)), steps):
            optimizer.zero_grad()
            misses = run(_batch(data.train[rows])) - torch.from_numpy(data.train.labels[rows])
            torch.autograd.backward(misses.abs().mean())
            optimizer.step()
            schedule.step()
        parts.eval()
        with torch.no_grad():
            error = np.abs(run(valid).numpy() - data.valid.labels).mean()
        if error < best_error:
            best_error, best_weights = error, copy.deepcopy(parts.state_dict())
    parts.load_state_dict(best_weights)
    return run(_batch(data.test)).detach().numpy()
