"""Compares the reader with RDKit on every SMILES in a data folder.

python -m bench.correctness.agreement DATA [MORE.csv ...]
"""

import csv
import gzip
import re
import sys
from collections import Counter
from multiprocessing import Pool
from pathlib import Path

import click

from bench.correctness.oracle import disagreement
from osc_featurize import featurize
from osc_featurize.molecule.problems import Unreadable
from osc_featurize.smiles.reader import Reader

SMILES_COLUMN = re.compile("smiles|building_block|^linker$|^donor$|^acceptor$", re.IGNORECASE)
STALLS_RDKIT = 50
"""Rings in one fused system from which RDKit's aromaticity takes seconds to hours."""


def smiles_in(path: Path) -> list[str]:
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
        if ".smi" in path.suffixes:
            return [line.split()[0] for line in file if line.strip()]
        header, *rows = csv.reader(file)
    columns = [index for index, name in enumerate(header) if SMILES_COLUMN.search(name)]
    return list(dict.fromkeys(row[index] for row in rows if row for index in columns))


def largest_fused_system(reader: Reader, smiles: str) -> int:
    try:
        rings = reader.structure(smiles).rings
    except Unreadable:
        return 0
    systems: list[tuple[frozenset[int], int]] = []
    for ring in rings:
        met = [system for system in systems if system[0] & ring]
        systems = [system for system in systems if system not in met]
        systems.append((ring.union(*(atoms for atoms, _ in met)), 1 + sum(n for _, n in met)))
    return max((count for _, count in systems), default=0)


def compare(path: Path) -> tuple[int, float, Counter[str], list[str]]:
    smiles = smiles_in(path)
    reader = Reader()
    counts: Counter[str] = Counter()
    examples = []
    for text in smiles:
        if len(text) > 300 and largest_fused_system(reader, text) >= STALLS_RDKIT:
            counts["skipped"] += 1
        elif what := disagreement(reader, text):
            counts["disagree"] += 1
            examples.append(f"    {what}: {text}")
    return len(smiles), float(featurize(smiles).native.mean()), counts, examples


@click.command(help=__doc__)
@click.argument("sources", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(sources: tuple[Path, ...]) -> None:
    paths = [
        path
        for source in sources
        for path in (sorted(source.rglob("*")) if source.is_dir() else [source])
        if {".smi", ".csv"} & set(path.suffixes)
    ]
    failures = 0
    print(f"{'file':48}{'SMILES':>8}{'native':>9}{'skipped':>9}{'disagree':>10}")
    with Pool() as pool:
        for path, result in zip(paths, pool.imap(compare, paths), strict=True):
            total, native, counts, examples = result
            name = f"{path.parent.name}/{path.name}"
            print(f"{name:48}{total:8}{native:9.2%}{counts['skipped']:9}{counts['disagree']:10}")
            print(*examples[:5], sep="\n", end="\n" if examples else "", flush=True)
            failures += counts["disagree"]
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
