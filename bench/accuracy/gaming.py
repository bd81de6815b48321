"""Lets a genetic algorithm maximise a model's `score`, and shows what wins.

    python -m bench.accuracy.gaming DATA --model acceptor

It starts from the published materials, and may make any change, sensible or not. Read the winners
as a chemist would: they show where the model is too hopeful.
"""

import random
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

from bench.measuring import print_table
from osc_screen import Screener
from osc_screen.molecules import with_ends, written
from osc_train.recipes.analogues.blocks import Backbone, cut
from osc_train.recipes.analogues.changes import Changes
from osc_train.recipes.analogues.library import distinct_rows
from osc_train.recipes.tables.cells import ROLES, read_cells

SURVIVORS = 200


def evolve(
    start: list[Backbone],
    score: Callable[[list[str]], NDArray[np.floating]],
    generations: int,
    children: int,
) -> list[tuple[float, str]]:
    """Return the last survivors' scores and SMILES, best first."""
    rng = random.Random(0)
    changes = Changes(start, rng)
    mutations = (
        *[changes.recombined, changes.substituted] * 4,
        *(changes.broken, changes.padded, changes.stripped, changes.oligomer, changes.polymer),
    )
    population, best = start, []
    for _ in range(generations):
        population = population + [
            rng.choice(mutations)(rng.choice(population)) for _ in range(children)
        ]
        smiles = [backbone.smiles() for backbone in population]
        rows = distinct_rows(smiles)
        scores = score([smiles[row] for row in rows])
        order = np.argsort(-scores)[:SURVIVORS]
        population = [population[row] for row in rows[order]]
        best = [(float(scores[at]), smiles[rows[at]]) for at in order]
    return best


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, path_type=Path))
@click.option("--model", type=click.Choice(ROLES), default="acceptor", show_default=True)
@click.option("--generations", default=40, show_default=True)
def main(data_folder: Path, model: str, generations: int) -> None:
    """Run the benchmark."""
    published, screener = read_cells(data_folder).materials(model), Screener(model)
    start = [backbone for backbone in map(cut, published.smiles[:, 0]) if backbone]
    best = evolve(start, lambda smiles: screener.score(smiles, "pce", fill=0), generations, 3000)
    shown = best[:5] + best[20::40]
    results = screener.predict([smiles for _, smiles in shown]).select(
        ["pce", "pce_err", "optical_gap"]
    )
    rows = [
        row | {"smiles": written(with_ends(smiles))}
        for row, (_, smiles) in zip(results.to_pylist(), shown, strict=True)
    ]
    record = np.nanmax(published.labels[:, 0])
    print_table(f"The winners and some others; the best published PCE is {record:.1f}", rows)


if __name__ == "__main__":
    main()
