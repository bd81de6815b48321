"""Fuzzes the native reader and the builders under AddressSanitizer and UBSan. Needs GCC on Linux.

    python -m bench.correctness.fuzz [--inputs 10000000] [--seed 0]

Builds the featurizer again in build/sanitized. Any finding ends the run with a report and status 1.
"""

import csv
import os
import random
import shutil
import subprocess
import sys
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

ROOT = Path(__file__).absolute().parents[2]
BUILD = ROOT / "build/sanitized"
FLAGS = "-O2 -g -fno-wrapv -fsanitize=address,undefined -fno-sanitize-recover=all"
PIECES = [
    *(
        bytes([character])
        for character in b"cccCCCnNoOsSPBFIbp()()[]==#-:/\\.*112233%@+H0|<>~$ \0\xe2\xff"
    ),
    *b"[nH] [se] [H] [2H] ([H]) [N+] [O-] [Zn] [N] %10 %(123) %(".split(),
    *b"(=O) -> Cl Br N C=O |^1:0| [#6] @SP1".split(),
]
BATCH = 25
"""Each batch has its own allocation, so that a read past the end of its last SMILES is caught."""


def random_graph(rng: random.Random) -> bytes:
    """Up to and over the limits on atoms and rings, from nearly a chain to densely bridged."""
    size = rng.choice([8, 20, 60, 200, 700, 1990, 2010, 4100])
    atom = rng.choice([b"C", b"c", b"S", b"[Fe]", b"[H]", b"N"])
    atoms, reach = [atom] * size, rng.choice([4, 6, 12, 30, size])
    for label in range(100, 100 + rng.choice([2, 10, 40, 149, 160, 499, 510])):
        start = rng.randrange(size - 2)
        end = min(start + rng.randint(2, reach), size - 1)
        if atom in (b"S", b"[Fe]") or atoms[start] == atoms[end] == atom:
            atoms[start] += b"%%(%d)" % label
            atoms[end] += b"%%(%d)" % label
    return b"".join(atoms)


def inputs(rng: random.Random) -> Iterator[bytes]:
    with (ROOT / "tests/smiles_cases.csv").open(encoding="utf-8") as file:
        seeds = [row["smiles"].encode() for row in csv.DictReader(file)]
    while True:
        text = rng.choice(seeds)
        if rng.random() < 0.002:
            text = random_graph(rng)
        elif rng.random() < 0.002:
            text = (text + rng.choice([b"", b"", b".", b"("])) * rng.choice([3, 30, 300, 2000])
        elif rng.random() < 0.15:  # a polymer of one to three units
            text = b"*%b*" % (text * rng.randint(1, 3))
        yield text
        for _ in range(rng.randint(1, 4)):
            at, kind = rng.randrange(len(text) + 1), rng.random()
            if kind < 0.75:
                text = text[:at] + rng.choice(PIECES) + text[at + (kind < 0.45) :]
            elif kind < 0.9:
                text = text[:at] + rng.choice(seeds) + text[at:]
            else:
                text = text[:at]
            yield text


def fuzz(count: int, seed: int) -> None:
    import numpy as np

    from osc_featurize import Featurizer, Texts
    from osc_featurize.molecule.problems import Unreadable
    from osc_featurize.molecule.record import Problem
    from osc_featurize.repeat_units import with_repeat_ends
    from osc_featurize.smiles import reader

    def decline(*_: object) -> None:
        raise Unreadable(Problem.REJECTED_BY_RDKIT)

    assert BUILD in Path(reader.__file__).parents
    # RDKit is not what is being fuzzed, and would take most of the time.
    stand_in: Any = types.SimpleNamespace(read_with_rdkit=decline, plain_smiles=decline)
    for module in ("rdkit_reader", "notations"):
        sys.modules[f"osc_featurize.smiles.{module}"] = stand_in
    featurizers = [Featurizer(merge=True)] * 5 + [Featurizer()] * 2 + [Featurizer("cage")]
    stream, valid = inputs(random.Random(seed)), 0
    for number in range(count // BATCH):
        texts = [next(stream) for _ in range(BATCH)]
        data = np.frombuffer(b"".join(texts), np.uint8).copy()
        column = Texts(data, np.cumsum([0, *map(len, texts)]))
        batch = featurizers[number % 8].batch(
            with_repeat_ends(column) if number % 3 == 0 else column
        )
        valid += int(batch.valid.sum())
    print(f"{count // BATCH * BATCH:,} inputs, {valid:,} of them molecules: no finding")


@click.command(help=__doc__)
@click.option("--inputs", "count", default=10_000_000)
@click.option("--seed", default=0)
@click.option("--inside", is_flag=True, hidden=True)
def main(count: int, seed: int, inside: bool) -> None:
    if inside:
        return fuzz(count, seed)
    shutil.rmtree(BUILD, ignore_errors=True)
    ignored = shutil.ignore_patterns("*.so")
    shutil.copytree(ROOT / "featurize", BUILD / "lib", ignore=ignored)
    build = [
        "setup.py",
        "-q",
        "build_ext",
        "--build-lib",
        BUILD / "lib",
        "--build-temp",
        BUILD / "temp",
    ]
    flags = dict.fromkeys(("CFLAGS", "CXXFLAGS", "LDFLAGS"), FLAGS)
    subprocess.run([sys.executable, *map(str, build)], cwd=ROOT, env=os.environ | flags, check=True)
    libraries = [
        subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    sanitized = {
        "LD_PRELOAD": " ".join(libraries),
        "ASAN_OPTIONS": "detect_leaks=0",  # Python frees little at exit
        "PYTHONPATH": str(BUILD / "lib"),
    }
    command = [
        sys.executable,
        "-m",
        "bench.correctness.fuzz",
        "--inside",
        f"--inputs={count}",
        f"--seed={seed}",
    ]
    sys.exit(subprocess.run(command, env=os.environ | sanitized).returncode)


if __name__ == "__main__":
    main()
