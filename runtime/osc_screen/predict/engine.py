"""One door to every kind of model: routed, named, of pairs, or with conditions."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from osc_featurize import Texts
from osc_screen.errors import ScreenError
from osc_screen.inference.devices import gpu_number
from osc_screen.model.conditions import require_condition
from osc_screen.model.folder import ModelFolder
from osc_screen.model.inputs import Inputs
from osc_screen.predict.crossing import Crossing, Side
from osc_screen.predict.encoded import encode_cells, encode_usual
from osc_screen.predict.head import HeadPredictor
from osc_screen.predict.predictions import NO_MODEL, Predictions
from osc_screen.predict.predictor import Predictor
from osc_screen.predict.routing import AUTO, Router


class EngineSettings(NamedTuple):
    """These settings open the same engine again, in any process."""

    model: str
    device: str
    include_out_of_domain: bool = False
    chosen_by_auto: bool = False
    """Did auto choose this pair model? Then the rows name it in a `model` column."""


class Engine:
    """An engine turns Inputs into Predictions on the calling thread, and serves many threads."""

    def __init__(self, settings: EngineSettings) -> None:
        gpu_number(settings.device)  # refuses an unknown device
        self.router: Router | None = None
        self.head: HeadPredictor | None = None
        if settings.model == AUTO:
            self.router = Router(settings.device, settings.include_out_of_domain)
            self.predictors = self.router.predictors
            self.name, self.manifest = AUTO, self.router.manifest
        else:
            folder = ModelFolder.open(settings.model)
            settings = settings._replace(model=folder.locator)
            self.predictors = [Predictor(folder, settings.device)]
            self.name, self.manifest = folder.name, folder.manifest
            if self.manifest.has_head:
                self.head = HeadPredictor(self.predictors[0])
        self.settings = settings
        if not self.router or settings.device.startswith("cuda"):
            _ = self.predictors[0].runner  # a faulty model or GPU should fail now

    @property
    def device(self) -> str:
        """This is the device in use: cpu or cuda:N."""
        if self.settings.device == "cpu":
            return "cpu"
        in_use = [predictor for predictor in self.predictors if predictor.is_open]
        return max(predictor.runner.device for predictor in in_use or self.predictors[:1])

    def check(self, inputs: Inputs) -> None:
        """Refuse inputs that have other roles or conditions than the model takes."""
        if len(inputs.molecules) != len(self.manifest.inputs):
            takes = "one molecule at a time, not pairs"
            if self.manifest.is_pair:
                takes = f"two columns: {' and '.join(self.manifest.inputs)}"
            raise ScreenError(f"the model {self.name} takes {takes}")
        for name in inputs.conditions:
            require_condition(self.manifest.conditions, name)

    def run(self, inputs: Inputs, embeddings: bool = False) -> Predictions:
        """Predict for each row of the inputs."""
        if self.head:
            crossing = self.cross(inputs)
            return self.run_part(crossing, 0, len(crossing), embeddings)
        self.check(inputs)
        model = self.router or self.predictors[0]
        return self._finish(model.predict(inputs.molecules[0], embeddings))

    def cross(self, inputs: Inputs, as_grid: bool = False, threads: int = 1) -> Crossing:
        """Encode the inputs of a model with a head: row by row, or as every combination."""
        self.check(inputs)
        assert self.head
        columns = [*inputs.molecules, *inputs.conditions.values()]
        if as_grid:
            sizes, tables = [*map(len, columns), 1], list(range(len(columns)))
        else:
            sizes, tables = [len(inputs), 1], [1 if len(column) == 1 else 0 for column in columns]
        roles = len(inputs.molecules)
        sides = [
            Side(tables[role], self.head.encoder(role, threads).encode(column))
            for role, column in enumerate(inputs.molecules)
        ]
        given: dict[str, tuple[int, Texts]] = {
            require_condition(self.manifest.conditions, name).name: (table, cells)
            for table, (name, cells) in zip(tables[roles:], inputs.conditions.items(), strict=True)
        }
        for condition in self.manifest.conditions:
            if condition.name in given:
                table, cells = given[condition.name]
                sides.append(Side(table, encode_cells(condition, cells)))
            else:
                sides.append(Side(len(sizes) - 1, encode_usual(condition)))
        return Crossing(sizes, sides)

    def run_part(self, crossing: Crossing, start: int, stop: int, embeddings: bool) -> Predictions:
        """Predict for the combinations from `start` up to `stop`."""
        assert self.head
        return self._finish(self.head.predict(crossing, start, stop, embeddings))

    def _finish(self, predictions: Predictions) -> Predictions:
        include = self.settings.include_out_of_domain
        predictions = replace(predictions, include_out_of_domain=include)
        if self.settings.chosen_by_auto:
            model = np.where(predictions.verdicts.is_read, 0, NO_MODEL).astype(np.int8)
            predictions = replace(predictions, models=[self.name], model=model)
        return predictions
