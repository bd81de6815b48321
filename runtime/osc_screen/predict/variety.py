"""Keeps a short list from being one molecule many times: distinct rows, and --diverse."""

import re
import zlib
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from osc_featurize import Featurizer, Texts
from osc_featurize.similarity.index import SimilarityIndex
from osc_featurize.similarity.keys import Keys, molecule_keys, scaffold_keys
from osc_screen import arrow
from osc_screen.model.learnt import BATCH_ATOMS, experiment_keys
from osc_screen.model.manifest import Manifest

Rows = NDArray[np.intp]
Ranks = NDArray[np.float32]
"""Lower is better."""

POOL_FOR_EACH_ROW = 50
SMALLEST_POOL = 1000
MOST_SPARE_ROWS = 20_000
SIMILARITY_PRICE = 2.0
"""A twin of the rows already chosen must be better than a stranger by this many model errors."""

_STEREO_OR_ISOTOPE = re.compile(r"[@/\\]|\[\d")


def pool_size(top: int) -> int:
    """Return among how many of the best rows --diverse chooses its `top`."""
    return min(max(POOL_FOR_EACH_ROW * top, SMALLEST_POOL), 2 * top + MOST_SPARE_ROWS)


def shortlist(
    ranks: Ranks, smiles_of: Callable[[Rows], Sequence[pa.Array]], top: int, diverse: bool
) -> tuple[Rows, float]:
    """Return the best `top` distinct molecules or pairs, best first, and the rank to beat.

    With `diverse` it returns the pool for `pick_diverse` instead. Half of the pool are the best
    rows, and half the best row of each scaffold, so that side chains alone cannot fill it.
    `smiles_of` gives some rows' SMILES, with a column for each role.
    """
    wanted = pool_size(top) // 2 if diverse else top
    order = ranks.argsort(kind="stable")
    keys = np.empty((1 + diverse, 0), np.uint64)
    firsts: list[Rows] = [np.empty(0, np.intp)]
    # Keys take longer than ranks, so only as many of the best rows get one as prove necessary.
    while keys.shape[1] < len(order) and min(map(len, firsts)) < wanted:
        rows = order[keys.shape[1] : 2 * keys.shape[1] + wanted]
        keys = np.hstack((keys, _row_keys(smiles_of(rows), diverse)))
        firsts = [np.sort(np.unique(own, return_index=True)[1])[:wanted] for own in keys]
    rows = order[np.unique(np.concatenate(firsts))]
    is_full = min(map(len, firsts)) == wanted
    return rows, float(ranks[rows[-1]]) if is_full else np.inf


def pick_diverse(ranks: Ranks, smiles: Sequence[pa.Array], top: int, error: float | None) -> Rows:
    """Return `top` rows that rank well and differ from each other, best first.

    The best row is always among them. Each further one has the best rank once its similarity to
    those already chosen is charged. The charge is in units of `error`, the model's test error,
    because smaller differences in rank mean little. Without one, the ranks' own scatter serves.
    """
    if len(ranks) <= top:
        return ranks.argsort(kind="stable")
    columns = [Texts.of(column) for column in smiles]
    varying = [column for column in columns if len(arrow.distinct(column)[0]) > 1] or columns
    indexes = [SimilarityIndex(column) for column in varying]
    price = SIMILARITY_PRICE * (error or float(ranks.std()) or 1.0)
    chosen = [int(ranks.argmin())]
    nearest, total = np.zeros(len(ranks)), np.zeros(len(ranks))
    while len(chosen) < top:
        last = [column.slice(chosen[-1], chosen[-1] + 1) for column in varying]
        by_role = [index.similarities(own)[0] for index, own in zip(indexes, last, strict=True)]
        similarity = np.mean(by_role, axis=0)
        nearest, total = np.maximum(nearest, similarity), total + similarity
        charged = ranks + price * (nearest + total / len(chosen)) / 2
        charged[chosen] = np.inf
        chosen.append(int(charged.argmin()))
    rows = np.sort(np.array(chosen, np.intp))
    return rows[ranks[rows].argsort(kind="stable")]


def model_error(manifest: Manifest, column: str) -> float | None:
    """Return the typical test error of the output in this column, or None if it has none."""
    for output in manifest.outputs:
        if output.column == column and "mae" in output.metrics:
            return output.metrics["mae"]
        if output.column == column and "accuracy" in output.metrics:
            return 1 - output.metrics["accuracy"]
    return None


def _row_keys(smiles: Sequence[pa.Array], with_scaffolds: bool) -> Keys:
    """Return [1 or 2, rows]: the key of each row's molecules, and then that of their scaffolds."""
    roles = [_molecule_keys(Texts.of(column), with_scaffolds) for column in smiles]
    return experiment_keys(roles)


def _molecule_keys(smiles: Texts, with_scaffolds: bool) -> Keys:
    distinct, rows = arrow.distinct(smiles)
    kinds = [molecule_keys, scaffold_keys] if with_scaffolds else [molecule_keys]
    batches = Featurizer().batches(Texts.from_items(distinct), BATCH_ATOMS)
    keys = np.hstack([np.stack([kind(batch) for kind in kinds]) for batch in batches])
    # The featurizer sees neither stereochemistry nor isotopes, but these make other molecules.
    for at, text in enumerate(own.decode(errors="replace") for own in distinct):
        if _STEREO_OR_ISOTOPE.search(text):
            keys[0, at] ^= np.uint64(_isomer_key(text))
    return keys[:, rows]


def _isomer_key(smiles: str) -> int:
    from rdkit import Chem, rdBase  # slow to import, and seldom needed

    with rdBase.BlockLogs():
        mol = Chem.MolFromSmiles(smiles)
    written = Chem.MolToSmiles(mol) if mol else smiles
    return zlib.crc32(written.encode()) if _STEREO_OR_ISOTOPE.search(written) else 0
