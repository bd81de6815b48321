"""Computes the attributions of one output of one model folder."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property

import torch

from osc_featurize import featurize
from osc_screen.model.conditions import encode_conditions
from osc_screen.model.folder import CONDITIONS, ModelFolder
from osc_train.explaining.explanation import ConditionShare, Part
from osc_train.explaining.integral import TOLERANCE, Attributions, integrate
from osc_train.explaining.path import Path, Record, unshared
from osc_train.explaining.shared_paths import SharedPaths
from osc_train.explaining.written_atoms import parts_of
from osc_train.families.loading import load_model
from osc_train.fit.hardware import threads_for
from osc_train.networks.corrected import CorrectedModel
from osc_train.networks.running import on_device

RECORDS_AT_ONCE = 256
CHARACTERS_AT_ONCE = {"cpu": 16_000, "cuda": 400_000}
"""The length of all the SMILES in one pass, for one network of width 32."""


class Attributor:
    """An attributor holds a model's PyTorch network, which it loads when it is first needed."""

    def __init__(self, folder: ModelFolder, output: str, device: torch.device) -> None:
        self.folder, self._manifest, self._device = folder, folder.manifest, device
        self.column = [own.name for own in self._manifest.outputs].index(output)
        """The output's place among the network's."""
        self.shares_paths = self._manifest.family == "cage" and self._manifest.is_pair

    @cached_property
    def path(self) -> Path:
        """This runs the network along the path from the baseline."""
        return Path(load_model(self.folder).to(self._device), self.column)

    @cached_property
    def spread(self) -> float:
        """This is the standard deviation of the training labels, or 1 for a probability."""
        return float(self.path.model.scales[self.column])

    @property
    def _width(self) -> int:
        return self.path.model.architecture.encoder.width

    def attribute(
        self, records: Collection[Record], on_done: Callable[[Record], object]
    ) -> dict[Record, Attributions]:
        """Return the attributions of distinct records, and report each one as it is done."""
        found = {}
        if self.shares_paths:
            with threads_for(self._width, self._device) as threads:
                paths = SharedPaths(self.path.model, self.column, threads)
                for record, own in paths.explain(list(records)):
                    if abs(own.miss) <= TOLERANCE * self.spread:
                        found[record] = own
                        on_done(record)
        remaining = [record for record in records if record not in found]
        for start in range(0, len(remaining), RECORDS_AT_ONCE):
            some = remaining[start : start + RECORDS_AT_ONCE]
            found |= self.integrate(some)
            for record in some:
                on_done(record)
        return found

    def integrate(self, records: Collection[Record]) -> dict[Record, Attributions]:
        """Integrate along each record's own path, with as many steps as it needs."""
        total_width = self._width * len(self.path.model.networks)
        characters = CHARACTERS_AT_ONCE[self._device.type] * 32 / total_width
        with threads_for(self._width, self._device) as threads:
            return integrate(self.path, records, self.spread, characters, threads)

    def parts(self, record: Record, found: Attributions) -> list[Part]:
        """Return a record's molecules, with their atoms as they were written."""
        return parts_of(self._manifest.inputs, record, found.nodes, self._manifest.family)

    def condition_shares(
        self, records: Sequence[Record], cells: Sequence[Sequence[str]]
    ) -> Iterator[list[ConditionShare]]:
        """Yield each row's shares. Its `cells` are in the order of the model's conditions."""
        conditions = self._manifest.conditions
        if not conditions:
            yield from ([] for _ in records)
            return
        names, model = [condition.name for condition in conditions], self.path.model
        for start in range(0, len(records), RECORDS_AT_ONCE):
            span = slice(start, start + RECORDS_AT_ONCE)
            smiles = [text for record in records[span] for text in record]
            tensors = unshared(featurize(smiles, self._manifest.family), len(self._manifest.inputs))
            columns = dict(zip(names, zip(*cells[span], strict=True), strict=True))
            tensors[CONDITIONS] = encode_conditions(conditions, columns)
            assert isinstance(model, CorrectedModel)
            shares = model.condition_shares(on_device(tensors, model))[:, :, self.column]
            for own_cells, own_shares in zip(cells[span], shares.tolist(), strict=True):
                yield list(map(ConditionShare, names, own_cells, own_shares, strict=True))
