"""From SMILES to batches."""

import math
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from osc_featurize.cage.builder import CageBuilder
from osc_featurize.tensors.batch import Batch, concatenate
from osc_featurize.tensors.batcher import Batcher
from osc_featurize.tensors.builder import Builder
from osc_featurize.tensors.conjugated_builder import ConjugatedBuilder
from osc_featurize.texts import Smiles, Texts

CURRENT_FAMILY = "ringformer-v2"
"""In it a repeat unit is the infinite chain. The other families cap its ends with methyl."""

FAMILIES = {CURRENT_FAMILY: ConjugatedBuilder, "ringformer": Builder, "cage": CageBuilder}


class Featurizer:
    """A featurizer keeps its buffers from batch to batch, so it serves one thread.

    `merge` makes one node of all atoms with the same environment. That is faster, and right only
    for a network that passes no messages between atoms beyond its stem.
    """

    def __init__(self, family: str = CURRENT_FAMILY, merge: bool = False) -> None:
        if family not in FAMILIES:
            raise ValueError(f"unknown family {family!r}; choose from {', '.join(FAMILIES)}")
        self._builder, self._merge = FAMILIES[family], merge
        self._batcher: Batcher | None = None

    def batch(self, texts: Texts, max_atoms: float = math.inf) -> Batch:
        """Return the first molecules of `texts`: about `max_atoms` atoms, padding included."""
        batcher = self._batcher or Batcher(self._builder(self._merge))
        self._batcher = None  # an interrupted read leaves half a batch in it
        tensors, keys, facts, messages = batcher.read(texts.data, texts.offsets, max_atoms)
        self._batcher = batcher
        if texts.from_mol is not None:
            facts = facts.copy()
            facts["native"] &= ~texts.from_mol[: len(facts)]
        return Batch(tensors, keys, facts, messages)

    def batches(self, texts: Texts, max_atoms: float) -> Iterator[Batch]:
        """Yield all the molecules, in batches of about `max_atoms` atoms."""
        while len(texts):
            batch = self.batch(texts, max_atoms)
            texts = texts.slice(len(batch), len(texts))
            yield batch


_KEPT = threading.local()


def _whole_batch(texts: Texts, family: str) -> Batch:
    """With this thread's featurizer, whose buffers have already grown."""
    featurizers: dict[str, Featurizer] = vars(_KEPT)
    if family not in featurizers:
        featurizers[family] = Featurizer(family)
    return featurizers[family].batch(texts)


def featurize(smiles: Smiles, family: str = "ringformer", threads: int = 1) -> Batch:
    """Return one batch, with a row for each item and a node for each heavy atom as written.

    Args:
        smiles: A SMILES, an RDKit molecule, or a column of them.
        family: The `family` in the manifest of the model that the tensors are for.
        threads: How many threads share the work.

    Example:
        >>> featurize(["c1ccsc1", "c1cc"]).valid.tolist()
        [True, False]
    """
    texts = Texts.of(smiles)
    if threads <= 1 or len(texts) < 2:
        return _whole_batch(texts, family)
    share = math.ceil(len(texts) / threads)
    parts = [texts.slice(start, start + share) for start in range(0, len(texts), share)]
    with ThreadPoolExecutor(threads) as pool:
        return concatenate(list(pool.map(lambda part: _whole_batch(part, family), parts)))
