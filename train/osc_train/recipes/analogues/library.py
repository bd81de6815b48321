"""The molecules and polymers that the teachers label."""

import random
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from osc_featurize import Batch, Featurizer, Texts
from osc_featurize.similarity.keys import molecule_keys
from osc_screen.design import Space
from osc_train.data import recombine
from osc_train.recipes.analogues.blocks import cut
from osc_train.recipes.analogues.changes import Changes
from osc_train.recipes.tables.cells import ROLES, Cells
from osc_train.recipes.tables.computed import TABLES, read_scale

MOST_ATOMS = 400
BATCH_ATOMS = 100_000

SPACES = {"acceptor": ("y-series", "fused-ring"), "donor": ("donor-polymers",)}
"""The bundled design spaces of each role, which a screen is likely to visit."""

BROAD_SHARES = {
    "acceptors": 0.36,
    "chromophores": 0.24,
    "peaks": 0.16,
    "cep": 0.12,
    "sensitizers": 0.08,
    "excited_oligomers": 0.04,
}
"""Of the small molecules that are made from each computed table."""

MOST_CUT = 2500
FAVOURITE_SHARE = 0.25

_cut = cache(cut)


class Analogues(NamedTuple):
    """Distinct materials, and which of them had their conjugation broken on purpose."""

    smiles: list[str]
    is_broken: NDArray[np.bool_]


def _is_sound(batch: Batch) -> NDArray[np.bool_]:
    facts = batch.facts
    is_whole = batch.valid & (facts["fragments"] == 1) & ~facts["radical"]
    return np.asarray(is_whole & (facts["atoms"] <= MOST_ATOMS) & (facts["pi_system"] >= 4))


def distinct_rows(smiles: Sequence[str]) -> NDArray[np.intp]:
    """Return the first row of each sound, conjugated material."""
    parts = [
        (molecule_keys(b), _is_sound(b))
        for b in Featurizer().batches(Texts.of(smiles), BATCH_ATOMS)
    ]
    keys, is_sound = map(np.concatenate, zip(*parts, strict=True))
    first = np.unique(keys, return_index=True)[1]
    return np.asarray(np.sort(first[is_sound[first]]), np.intp)


def analogues_of(
    materials: Sequence[str], count: int, unusual: float, seed: int = 0, best: Sequence[str] = ()
) -> Analogues:
    """Return about `count` analogues: these materials recombined, and a share changed further.

    The `unusual` share is broken, padded, stripped, or turned into oligomers or polymers. A screen
    goes to the neighbourhood of the `best` materials, so some analogues wander far from those.
    """
    rng = random.Random(seed)
    backbones = [backbone for backbone in map(_cut, materials) if backbone]
    favourites = [backbone for backbone in map(_cut, best) if backbone]
    changes = Changes(backbones, rng)
    further = (changes.broken, changes.padded, changes.stripped, changes.oligomer, changes.polymer)
    made, is_broken = [], np.zeros(count, np.bool_)
    for row in range(count):
        backbone, is_unusual = rng.choice(backbones), rng.random() < unusual
        if favourites and rng.random() < FAVOURITE_SHARE:
            backbone = rng.choice(favourites)
            for _ in range(rng.randint(0, 5)):
                small = (
                    changes.substituted,
                    changes.substituted,
                    changes.other_chains,
                    changes.recombined,
                )
                backbone = rng.choice(small)(backbone)
        if not is_unusual or rng.random() < 0.7:
            backbone = changes.recombined(backbone)
        if is_unusual:
            [change] = rng.choices(further, (3, 2, 2, 2, 2))
            backbone, is_broken[row] = change(backbone), change == changes.broken
        made.append(backbone.smiles())
    rows = distinct_rows(made)
    return Analogues([made[row] for row in rows], is_broken[rows])


def from_spaces(role: str, count: int, seed: int = 0) -> list[str]:
    """Return random members of the role's design spaces."""
    samples = (Space(name).sample(count // len(SPACES[role]), seed) for name in SPACES[role])
    return [smiles for sample in samples for smiles in sample["smiles"].to_pylist()]


def small_chemistry(data_folder: Path, count: int) -> list[str]:
    """Return the computed tables' training molecules, and about `count` unions of their halves."""
    found = []
    for scale in TABLES:
        known = read_scale(data_folder, scale, "train").smiles[:, 0].tolist()
        known = [known[row] for row in distinct_rows(known)]
        found += known
        if scale in BROAD_SHARES:
            some = random.Random(0).sample(known, min(MOST_CUT, len(known)))
            halves = recombine.cut(smiles for smiles in some if len(smiles) < 100)
            wanted = round(count * BROAD_SHARES[scale])
            found += recombine.join(halves, wanted, 0.35, np.random.default_rng(0))
    return found


def broad_library(data_folder: Path, cells: Cells, count: int) -> list[str]:
    """Return about `count` distinct materials, half of them like real ones and half small."""
    real = {role: cells.materials(role).smiles[:, 0].tolist() for role in ROLES}
    made = small_chemistry(data_folder, round(0.62 * count))
    for role, materials in real.items():
        made += materials + from_spaces(role, round(0.04 * count))
        made += analogues_of(materials, round(0.23 * count), unusual=0.4).smiles
    made += analogues_of([*real["donor"], *real["acceptor"]], round(0.07 * count), 0.4).smiles
    library = [made[row] for row in distinct_rows(made)]
    random.Random(0).shuffle(library)
    return library
