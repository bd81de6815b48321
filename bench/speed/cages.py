"""How fast the cage model screens the paper's table, and a large grid with --top.

python -m bench.speed.cages DATA
"""

import tempfile
from itertools import islice
from pathlib import Path

import click
from rdkit import Chem

from bench.measuring import Row, fastest, machine, print_table, screen
from osc_screen import Screener
from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable

BLOCKS, LINKERS = 2000, 5000
SUBSTITUENTS = ("C", "F", "Cl", "Br", "OC", "CC", "C#N", "O", "SC", "C(F)(F)F", "C(C)C", "c1ccccc1")


def substituted(originals: list[str], count: int) -> list[str]:
    """Make distinct precursors, each with a group in place of a hydrogen of an original."""
    site = Chem.MolFromSmarts("[#6;!H0;!$(C=O)]")
    made: dict[str, None] = {}
    for group in SUBSTITUENTS:
        for smiles in dict.fromkeys(originals):
            mol = Chem.MolFromSmiles(smiles)
            for (atom,) in mol.GetSubstructMatches(site)[:5]:
                joined = Chem.RWMol(Chem.CombineMols(mol, Chem.MolFromSmiles(group)))
                joined.AddBond(atom, mol.GetNumAtoms(), Chem.BondType.SINGLE)
                Chem.SanitizeMol(joined)
                made[Chem.MolToSmiles(joined)] = None
        if len(made) >= count:
            return list(islice(made, count))
    raise ValueError(f"only {len(made)} distinct precursors could be made")


def row(what: str, cages: int, seconds: float, peak_mb: float | str = "") -> Row:
    """Return one row of the table."""
    return {
        "run": what,
        "cages": cages,
        "seconds": seconds,
        "a second": cages / seconds,
        "peak MB": peak_mb,
    }


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--model", default="cage", show_default=True)
def main(data: Path, model: str) -> None:
    """Print the table."""
    roles, papers = (
        ColumnRequest(["building_block", "linker"]),
        data / "cages/library_model_labelled.csv.gz",
    )
    listed = LabelledTable.read(str(papers), roles).smiles
    known = LabelledTable.read(str(data / "cages/computed_imine.csv"), roles).smiles
    blocks, linkers = substituted(known[0], BLOCKS), substituted(known[1], LINKERS)
    screener, title = Screener(model, "cpu"), machine()
    with tempfile.TemporaryDirectory() as folder:
        first, second = Path(folder, "blocks.smi"), Path(folder, "linkers.smi")
        first.write_text("\n".join(blocks))
        second.write_text("\n".join(linkers))
        options = ["--model", model, "--device", "cpu", "-o", Path(folder, "out.csv")]
        grid = [first, "--with", second, *options]
        rows = [
            row(
                "the paper's table, from the shell",
                len(listed[0]),
                *screen(papers, *options, repeats=3),
            ),
            row("the same, `predict`", len(listed[0]), fastest(lambda: screener.predict(*listed))),
            row(
                "a grid, `--top 1000`",
                BLOCKS * LINKERS,
                *screen(*grid, "--top", 1000, repeats=2),
            ),
            row("the same, every row to CSV", BLOCKS * LINKERS, *screen(*grid)),
            row(
                "the same, `grid`",
                BLOCKS * LINKERS,
                fastest(lambda: screener.grid(blocks, linkers), 1),
            ),
        ]
    print_table(title, rows)


if __name__ == "__main__":
    main()
