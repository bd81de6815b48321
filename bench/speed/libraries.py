"""Makes the benchmarks' three libraries, each of distinct molecules in random order.

    python -m bench.speed.libraries DATA -o build/libraries

`small` and `large` are analogues of the two in DATA/libraries. Each molecule joins two halves of
the originals, sizes follow the originals', and the SMILES are RDKit's canonical ones. `unrelated`
holds the chromophores and dyes of two published sets, as they are written there. Molecules of over
20 rings are left out, since they slow RDKit and so the peer. No model's verdict plays any part.
"""

from collections.abc import Iterable
from multiprocessing import Pool
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from osc_featurize import Batch, featurize
from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable
from osc_train.data.recombine import analogues

MOST_RINGS = 20
UNRELATED = ("dft/chromophores.csv.gz", "optical/absorption_peaks.csv.gz")


def is_fair(batch: Batch) -> NDArray[np.bool_]:
    """Tell which molecules are in one piece and have no more rings than the peer reads quickly."""
    fair: NDArray[np.bool_] = (batch.ring_counts <= MOST_RINGS) & (batch.facts["fragments"] == 1)
    return fair


def canonical(smiles: str) -> str:
    """Return RDKit's canonical SMILES."""
    return str(Chem.CanonSmiles(smiles))


def fair_molecules(path: Path, columns: tuple[str, ...] = ()) -> list[str]:
    """Read the molecules of a file that pass `is_fair`."""
    [smiles] = LabelledTable.read(str(path), ColumnRequest(["smiles"], columns)).smiles
    return list(np.array(smiles, object)[is_fair(featurize(smiles))])


def write_library(path: Path, smiles: Iterable[str]) -> None:
    """Write a .smi file, with an id for each molecule."""
    letter = path.name[0].upper()
    with path.open("w") as file:
        file.writelines(f"{text} {letter}{number}\n" for number, text in enumerate(smiles, start=1))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True)
@click.option("--small", default=200_000, show_default=True)
@click.option("--large", default=50_000, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(data: Path, output: Path, small: int, large: int, seed: int) -> None:
    """Write the libraries."""
    output.mkdir(parents=True, exist_ok=True)
    published = [text for name in UNRELATED for text in fair_molecules(data / name, ("smiles",))]
    distinct = list(dict.fromkeys(published))
    order = np.random.default_rng(seed).permutation(len(distinct))
    write_library(output / "unrelated.smi", (distinct[row] for row in order))
    for name, source, count in (("small", "small.smi.gz", small), ("large", "large.smi", large)):
        if count:
            originals = fair_molecules(data / "libraries" / source)
            made = analogues(originals, count, 0.0, is_fair, seed=seed)
            with Pool() as pool:
                write_library(output / f"{name}.smi", pool.imap(canonical, made, 1000))


if __name__ == "__main__":
    main()
