"""Where a run's time goes, measured inside one process."""

import os
import time
from collections import deque
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from bench.measuring import Row, fastest, first_smiles
from osc_featurize import CURRENT_FAMILY, Featurizer, Texts, featurize
from osc_screen import Screener
from osc_screen.job.plan import make_plan
from osc_screen.job.request import Request
from osc_screen.job.run import run, units_of
from osc_screen.model.inputs import Inputs

BLOCKS = 8
FEWEST_OF_A_SIZE = 2000
SIZES = (1, 25, 35, 45, 60, 90, 120, 160, 2001)


def by_stage(screener: Screener, library: Path) -> Row:
    """Return the microseconds that a molecule spends in each stage, on one thread.

    `infer` includes the domain check and routing, and `write` is the formatting.
    """
    plan = make_plan(Request((str(library),), Path(os.devnull)), screener)
    source, manifest = plan.sources[0], screener.manifest
    featurizer = Featurizer(manifest.family, manifest.merge_atoms)

    def read() -> list[Texts]:
        blocks = islice(source.blocks(), BLOCKS)
        return [Texts.of(block.load()[source.smiles_columns[0]]) for block in blocks]

    def featurize_all() -> None:
        for texts in columns:
            deque(featurizer.batches(texts, batch_atoms), maxlen=0)

    columns, batch_atoms = read(), screener.engine.predictors[0].batch_atoms
    reading, featurizing = fastest(read), fastest(featurize_all)
    predicting = fastest(lambda: [screener.run(Inputs([texts])) for texts in columns])
    whole = fastest(lambda: [plan.work(unit) for unit in islice(units_of(plan), BLOCKS)])
    seconds = {
        "read": reading,
        "featurize": featurizing,
        "infer": predicting - featurizing,
        "write": max(whole - predicting - reading, 0.0),
    }
    return {stage: 1e6 * spent / sum(map(len, columns)) for stage, spent in seconds.items()}


def serial_share(screener: Screener, library: Path, output: Path) -> float:
    """Return the share of processor time on the thread that reads and writes, given two more."""
    plan = make_plan(Request((str(library),), output), screener)
    main, everything = time.thread_time(), time.process_time()
    run(plan)
    return (time.thread_time() - main) / (time.process_time() - everything)


def by_size(screener: Screener, library: Path) -> list[Row]:
    """Return the rate of `Screener.predict` for each class of size."""
    smiles = np.array(first_smiles(library, 50_000), object)
    classes = np.digitize(Featurizer(merge=True).batch(Texts.of(smiles)).facts["atoms"], SIZES)
    counts, rows = np.bincount(classes), []
    for number in range(1, len(counts)):  # class 0 holds the rows without a molecule
        if counts[number] < FEWEST_OF_A_SIZE:
            continue
        some = smiles[classes == number].tolist()
        rate = len(some) / fastest(partial(screener.predict, some))
        rows.append({"heavy atoms": f"{SIZES[number - 1]}-{SIZES[number] - 1}", "a second": rate})
    return rows


def featurizer_and_rdkit(library: Path) -> Row:
    """Return the molecules a second of both on one core, each from a list of strings."""
    from rdkit import Chem

    smiles = first_smiles(library, 20_000)
    ours = len(smiles) / fastest(lambda: featurize(smiles, CURRENT_FAMILY))
    some = smiles[:2000]
    theirs = len(some) / fastest(lambda: sum(Chem.MolFromSmiles(s) is None for s in some))
    return {"featurize": ours, "MolFromSmiles": theirs, "ratio": ours / theirs}


def latency_ms(screener: Screener, library: Path) -> float:
    """Return the median time of `predict` on one molecule, never the same one."""
    smiles = first_smiles(library, 1000)
    seconds = [fastest(partial(screener.predict, text), repeats=1) for text in smiles]
    return 1e3 * float(np.median(seconds))
