"""A loaded model: from SMILES through the featurizer, the network and the domain check."""

import threading
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from osc_featurize import Batch, Featurizer, Texts
from osc_featurize.tensors.layout import Tensors
from osc_featurize.tensors.selecting import select_molecules
from osc_screen.errors import ScreenError
from osc_screen.inference.devices import CPU_ATOMS, open_runner
from osc_screen.inference.runner import Arrays, OutOfDeviceMemory, Runner
from osc_screen.model.folder import ENCODER, OUTPUTS, ModelFolder
from osc_screen.parallel import Pool
from osc_screen.predict.graph_check import check_encoder
from osc_screen.predict.predictions import Predictions
from osc_screen.predict.status import Verdicts


class Batches:
    """This cuts columns of SMILES into batches, for any number of threads."""

    def __init__(self, family: str, merge_atoms: bool, batch_atoms: Callable[[], int]) -> None:
        self._featurizers = Pool(lambda: Featurizer(family, merge_atoms))
        self._batch_atoms = batch_atoms

    def of(self, texts: Texts) -> Iterator[Batch]:
        """Yield at least one batch, so that no molecules give arrays of the right width."""
        while True:
            with self._featurizers.borrow() as featurizer:
                batch = featurizer.batch(texts, self._batch_atoms())
            yield batch
            texts = texts.slice(len(batch), len(texts))
            if not len(texts):
                return


class Predictor:
    """A predictor runs one model's encoder on the calling thread, and may be called from many.

    Its graph is loaded when it is first needed.
    """

    def __init__(self, folder: ModelFolder, device: str) -> None:
        self.folder, self.manifest = folder, folder.manifest
        self._device = device
        self._runner: Runner | None = None
        self._opening = threading.Lock()
        manifest = self.manifest
        self._batches = Batches(manifest.family, manifest.merge_atoms, lambda: self.batch_atoms)

    @property
    def is_open(self) -> bool:
        """Has the graph been loaded?"""
        return self._runner is not None

    @property
    def runner(self) -> Runner:
        """This runs the graph, which is loaded and checked against the manifest at first use."""
        with self._opening:
            if self._runner is None:
                runner = open_runner(self.folder.read(ENCODER), self._device, self.manifest)
                check_encoder(self.folder, runner)
                self._runner = runner
        return self._runner

    @property
    def batch_atoms(self) -> int:
        """A batch should have about this many atoms."""
        return self._runner.batch_atoms if self._runner else CPU_ATOMS[self.manifest.merge_atoms]

    def predict(self, texts: Texts, embeddings: bool = False) -> Predictions:
        """Predict for single molecules, with a model whose graph includes its head."""
        (values, spread, *rest), verdicts = self.encode(texts, outputs_wanted(embeddings))
        return Predictions(self.manifest, values, spread, rest[0] if rest else None, verdicts)

    def encode(
        self, texts: Texts, outputs: Sequence[str], role: int = 0, keep: Sequence[str] = ()
    ) -> tuple[Arrays, Verdicts]:
        """Return the graph's `outputs` and then the tensors named in `keep`, row by row."""
        domain = self.manifest.domains[role]
        parts, verdicts = [], []
        for batch in self._batches.of(texts):
            arrays = [*self.run(batch.tensors, outputs), *(batch.tensors[name] for name in keep)]
            parts.append([array[: len(batch)] for array in arrays])
            verdicts.append(Verdicts.of_batch(batch, domain.check(batch), domain))
        return joined(parts), Verdicts.concatenate(verdicts)

    def run(self, tensors: Tensors, outputs: Sequence[str]) -> Arrays:
        """Run the graph. A batch that does not fit on the device is halved, as later ones are."""
        runner = self.runner
        try:
            return runner.run(tensors, outputs)
        except OutOfDeviceMemory as error:
            molecules = tensors["molecule_groups"].shape[1]
            if molecules <= 1:
                raise ScreenError(
                    f"{runner.device} has too little free memory; use the device cpu"
                ) from error
        atoms = max(int(np.count_nonzero(tensors["group_atoms"])), molecules)
        runner.batch_atoms = min(runner.batch_atoms, atoms // 2)
        halves = np.array_split(np.arange(molecules), 2)
        return joined([self.run(select_molecules(tensors, rows), outputs) for rows in halves])


def outputs_wanted(embeddings: bool) -> Sequence[str]:
    """Return the names of the graph's outputs, with or without the embedding."""
    return OUTPUTS if embeddings else OUTPUTS[:2]


def joined(parts: list[Arrays]) -> Arrays:
    """Join the outputs for runs of rows that follow one another."""
    return [np.concatenate(pieces) for pieces in zip(*parts, strict=True)]
