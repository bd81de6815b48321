"""How fast SD files are read and screened on one thread, against RDKit's reader alone.

python -m bench.speed.sdf DATA [--copies N]
"""

import random
import tempfile
from pathlib import Path

import click
from rdkit import Chem

from bench.measuring import Row, fastest, machine, print_table, screen
from osc_screen.reading import ColumnRequest, open_source
from osc_screen.reading.labels import LabelledTable

LIBRARIES = {"libraries/small.smi.gz": 2000, "libraries/large.smi": 600}
"""Laying out molecules is slow, so this many of each are repeated. That is more than a block."""


def write_sample(library: Path, path: Path, distinct: int, copies: int) -> int:
    """Write an SD file with a title and a field for each record, and return its length."""
    [smiles] = LabelledTable.read(str(library), ColumnRequest()).smiles
    with Chem.SDWriter(str(path)) as writer:
        for number, text in enumerate(random.Random(0).sample(smiles, distinct)):
            mol = Chem.MolFromSmiles(text)
            mol.SetProp("_Name", f"molecule {number}")
            mol.SetProp("source", library.name)
            writer.write(mol)
    path.write_bytes(path.read_bytes() * copies)
    return distinct * copies


def measure(library: Path, scratch: Path, distinct: int, copies: int) -> Row:
    """Time RDKit's reader, ours, and the whole command with its start-up and its predictions."""
    path = scratch / "in.sdf"
    count = write_sample(library, path, distinct, copies)
    rdkit = fastest(lambda: sum(1 for _ in Chem.ForwardSDMolSupplier(str(path))), 1)
    reader = fastest(lambda: open_source(str(path), ColumnRequest()).read_all())
    command = screen(path, "-o", scratch / "out.csv", "--threads", 1).seconds
    return {
        "library": library.name,
        "records": count,
        "RDKit's reader, a second": count / rdkit,
        "our reader, a second": count / reader,
        "ratio": rdkit / reader,
        "osc-screen, a second": count / command,
        "its ratio": rdkit / command,
    }


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.option("--copies", default=40, show_default=True, help="How often the molecules repeat.")
def main(data: Path, copies: int) -> None:
    """Print a row for small molecules and one for large ones."""
    with tempfile.TemporaryDirectory() as scratch:
        rows = [
            measure(data / library, Path(scratch), distinct, copies)
            for library, distinct in LIBRARIES.items()
        ]
    print_table(f"SD files on one thread ({machine()})", rows)


if __name__ == "__main__":
    main()
