"""Whether the native molfile reader gives the molecule that RDKit gives, stereochemistry included.

python -m bench.correctness.molfiles DATA [--limit N]
"""

import random
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import click
from rdkit import Chem, rdBase
from rdkit.Chem import rdDepictor, rdDistGeom

from bench.measuring import print_table
from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable
from osc_screen.reading.sdf.records import read_records

LIBRARIES = ("libraries/small.smi.gz", "libraries/large.smi", "smiles/nci_5k.smi")
MOST_ATOMS_IN_3D = 30
"""Larger molecules take RDKit too long to embed."""


def _shuffled(mol: Chem.Mol, rng: random.Random) -> Chem.Mol:
    return Chem.RenumberAtoms(mol, rng.sample(range(mol.GetNumAtoms()), mol.GetNumAtoms()))


def _as_drawn(mol: Chem.Mol, rng: random.Random) -> str:
    """Return a molfile in which every double bond is cis or trans, as drawing programs save it."""
    mol = _shuffled(mol, rng)
    rdDepictor.Compute2DCoords(mol)
    lines = Chem.MolToMolBlock(mol).split("\n")
    return "\n".join(line[:9] + "  0" if line[6:] == "  2  3" else line for line in lines)


def _in_3d(mol: Chem.Mol, rng: random.Random) -> str:
    if mol.GetNumAtoms() > MOST_ATOMS_IN_3D:
        return ""
    mol = Chem.AddHs(mol)
    if rdDistGeom.EmbedMolecule(mol, maxAttempts=1, randomSeed=rng.randrange(10**6)) < 0:
        return ""
    mol = _shuffled(Chem.RemoveHs(mol) if rng.random() < 0.5 else mol, rng)
    Chem.RemoveStereochemistry(mol)  # or it would write wedges too
    lines = Chem.MolToMolBlock(mol).split("\n")
    return "\n".join(line[:9] + "  0" if line[6:] == "  2  3" else line for line in lines)


WRITERS: dict[str, Callable[[Chem.Mol, random.Random], str]] = {
    "V2000": lambda mol, _: Chem.MolToMolBlock(mol),
    "V3000": lambda mol, rng: Chem.MolToV3KMolBlock(_shuffled(mol, rng)),
    "with hydrogens": lambda mol, rng: Chem.MolToMolBlock(_shuffled(Chem.AddHs(mol), rng)),
    "all cis or trans": _as_drawn,
    "3D": _in_3d,
}


class Agreement(NamedTuple):
    """This counts the molfiles, and lists those that the native reader misread."""

    molfiles: int
    native: int
    differing: list[str]


def _canonical(mol: Chem.Mol | None) -> str | None:
    """Return a SMILES that has been read back once, so that both sides lose the same detail."""
    if mol is not None:  # RDKit makes the atom map 0 of some empty fields
        mol = Chem.MolFromSmiles(Chem.MolToSmiles(Chem.RemoveAllHs(mol)).replace(":0]", "]"))
    return None if mol is None else str(Chem.MolToSmiles(mol))


def compare(molfiles: Iterable[str]) -> Agreement:
    """Read each molfile natively and with RDKit. One that is declined cannot differ."""
    count, native, differing = 0, 0, []
    for molfile in filter(None, molfiles):
        count += 1
        records = read_records(molfile.encode(), 1, [])
        if not records.declined:
            native += 1
            _, smiles = records.columns[0]
            with rdBase.BlockLogs():
                ours, theirs = Chem.MolFromSmiles(smiles), Chem.MolFromMolBlock(molfile)
                if _canonical(ours) != _canonical(theirs):
                    differing.append(molfile)
    return Agreement(count, native, differing)


def written_by(writer: str, smiles: Iterable[str]) -> list[str]:
    """Return the molfiles of those SMILES that RDKit can read."""
    rng = random.Random(0)
    with rdBase.BlockLogs():
        return [WRITERS[writer](mol, rng) for mol in map(Chem.MolFromSmiles, smiles) if mol]


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.option("--limit", default=1000, show_default=True, help="Molecules from each library.")
def main(data: Path, limit: int) -> None:
    """Print a row for each library and way of writing."""
    rows = []
    for library in LIBRARIES:
        [smiles] = LabelledTable.read(str(data / library), ColumnRequest()).smiles
        sample = random.Random(0).sample(smiles, min(limit, len(smiles)))
        for writer in WRITERS:
            found = compare(written_by(writer, sample))
            row = {"library": library, "written": writer, "molfiles": found.molfiles}
            rows.append(row | {"native": found.native, "differ": len(found.differing)})
    print_table("Molfiles", rows)


if __name__ == "__main__":
    main()
