"""The Python interface."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from osc_featurize import Smiles, Texts
from osc_screen import arrow
from osc_screen.errors import ScreenError
from osc_screen.model.folder import ModelFolder
from osc_screen.model.inputs import (
    Conditions,
    Inputs,
    RepeatUnits,
    holds_repeat_units,
    read_as_polymers,
)
from osc_screen.parallel import ordered_map
from osc_screen.predict.engine import Engine, EngineSettings
from osc_screen.predict.predictions import Predictions
from osc_screen.predict.predictor import Predictor
from osc_screen.predict.routing import AUTO
from osc_screen.predict.spreading import MOLECULES_A_TASK, in_spans, predict_in_parts
from osc_screen.predict.streaming import columns_of


class Screener:
    """A screener is a model, loaded once. It serves many threads, and can be pickled.

    Args:
        model: A bundled model's name, or a model folder. With "auto", each molecule goes to the
            bundled model that can vouch for it, and pairs go to `blend`.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: How many threads one large call uses. By default, one for each usable core.
        include_out_of_domain: Give numbers, without intervals, for rows that are out of domain.
        repeat_units: Read units that are capped with methyl or hydrogen as polymers. True does
            so for all molecules, and a role's name, such as "donor", for that role only.

    Example:
        >>> table = Screener().predict(["c1csc(-c2ccc(-c3cccs3)c3nsnc23)c1", "CCO"])
        >>> table["model"].to_pylist(), table["status"].to_pylist()
        (['cep', None], ['ok', 'out_of_domain'])
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = AUTO,
        device: str = "auto",
        threads: int | None = None,
        *,
        include_out_of_domain: bool = False,
        repeat_units: RepeatUnits = False,
    ) -> None:
        if threads is not None and threads < 1:
            raise ScreenError("threads must be at least 1")
        # A path is never a bundled model's name, even if its folder is called the same.
        locator = model if isinstance(model, str) else str(Path(model).absolute())
        self.__setstate__(((locator, device, include_out_of_domain), threads, repeat_units))

    def __getstate__(self) -> tuple[Any, ...]:
        settings = self.engine.settings._replace(device=self.device_when_unpickled)
        return tuple(settings), self._threads, self.repeat_units

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        settings, self._threads, self.repeat_units = state
        self.engine = Engine(EngineSettings(*settings))
        self.name, self.manifest = self.engine.name, self.engine.manifest
        self.threads: int = self._threads or os.process_cpu_count() or 1
        self.device_when_unpickled = self.engine.settings.device
        self._neighbours: tuple[Any, Any] | None = None

    def __repr__(self) -> str:
        return f"Screener({self.name!r}, device={self.device!r})"

    @property
    def device(self) -> str:
        """This is the device in use: cpu or cuda:N."""
        return self.engine.device

    @property
    def is_auto(self) -> bool:
        """Does it share single molecules between several models?"""
        return self.engine.router is not None

    @property
    def folders(self) -> list[ModelFolder]:
        """These are the folders of the models that it uses: several under auto, else one."""
        return [predictor.folder for predictor in self.engine.predictors]

    @property
    def predictor(self) -> Predictor:
        """This runs the encoder of a named model."""
        if self.is_auto:
            names = ", ".join(folder.name for folder in self.folders)
            raise ScreenError(f"auto stands for several models; choose one ({names}) with --model")
        return self.engine.predictors[0]

    @property
    def folder(self) -> ModelFolder:
        """This is the folder of a named model."""
        return self.predictor.folder

    def for_pairs(self, model: str = "blend") -> Screener:
        """Return what auto means for pairs: `blend` or `cage`. A named model returns itself."""
        if not self.is_auto:
            return self
        settings = self.engine.settings._replace(model=model, chosen_by_auto=True)
        screener = Screener.__new__(Screener)
        screener.__setstate__((settings, self._threads, self.repeat_units))
        screener.device_when_unpickled = self.device_when_unpickled
        return screener

    def predict(
        self,
        smiles: Smiles,
        second: Smiles | None = None,
        *,
        conditions: Conditions | None = None,
        embeddings: bool = False,
    ) -> pa.Table:
        """Return a table with a row for each item: the outputs, their `_err`, `status` and `note`.

        Args:
            smiles: A SMILES or an RDKit molecule, or a column of them.
            second: For pairs, the second role's molecules, row by row.
            conditions: For a model with conditions, a mapping or data frame with their cells.
            embeddings: Add each row's learnt vector.

        A single molecule or cell goes with every row.

        Example:
            >>> Screener("cage").predict("O=Cc1cc(C=O)cc(C=O)c1", ["NCCN", "NCCCN"]).num_rows
            2
        """
        screener, inputs = self.inputs(smiles, second, conditions)
        parts = predict_in_parts(screener.engine, inputs, _to_batch, self.threads, embeddings)
        return pa.Table.from_batches(parts)

    def grid(
        self,
        first: Smiles,
        second: Smiles | None = None,
        *,
        conditions: Conditions | None = None,
        embeddings: bool = False,
    ) -> pa.Table:
        """Return a row for every combination of `first`, `second` and each condition's cells.

        `first` is outermost, so without conditions row i * len(second) + j is first[i] with
        second[j]. The conditions follow in the order given, and each gets a column.

        Example:
            >>> Screener("cage").grid(["O=Cc1cc(C=O)cc(C=O)c1"] * 3, ["NCCN", "NCCCN"]).num_rows
            6
        """
        screener, inputs = self.inputs(first, second, conditions)
        table = pa.Table.from_batches(
            predict_in_parts(
                screener.engine, inputs, _to_batch, self.threads, embeddings, as_grid=True
            )
        )
        repeats = 1
        for name, cells in reversed(list(inputs.conditions.items())):
            rows = np.arange(len(table)) // max(repeats, 1) % max(len(cells), 1)
            table = table.add_column(0, name, arrow.from_texts(cells).take(arrow.numbers(rows)))
            repeats *= len(cells)
        return table

    def stream(
        self,
        smiles: Iterable[Any],
        *,
        conditions: Conditions | None = None,
        batch_size: int = MOLECULES_A_TASK,
        embeddings: bool = False,
    ) -> Iterator[pa.RecordBatch]:
        """Yield `predict`'s rows as batches, in input order and in flat memory.

        Args:
            smiles: Any iterable of molecules, or for pairs, of pairs of them.
            conditions: One cell for each condition, which holds for all rows.
            batch_size: How many rows a batch has.
            embeddings: Add each row's learnt vector.

        Example:
            >>> [len(batch) for batch in Screener().stream(iter(["CCO"] * 5), batch_size=2)]
            [2, 2, 1]
        """
        if batch_size < 1:
            raise ScreenError("batch_size must be at least 1")

        def run(columns: tuple[Smiles, Smiles | None]) -> pa.RecordBatch:
            screener, inputs = self.inputs(*columns, conditions)
            return _to_batch(screener.run(inputs, embeddings))

        has_pairs = None if self.is_auto else self.manifest.is_pair
        return ordered_map(run, columns_of(smiles, batch_size, has_pairs), self.threads)

    def score(
        self,
        smiles: Smiles,
        output: str,
        fill: float = np.nan,
        *,
        second: Smiles | None = None,
        conditions: Conditions | None = None,
    ) -> NDArray[np.float64]:
        """Return one output as an array, with `fill` wherever `predict` leaves its cell empty.

        Args:
            smiles: As for `predict`, as are `second` and `conditions`.
            output: The name of a numeric column, such as "pce" or "pce_err".
            fill: What a row without that number gets.

        Example:
            >>> Screener().score(["CCO", "no molecule"], "pce", fill=0.0).tolist()
            [0.0, 0.0]
        """

        def pick(part: Predictions) -> NDArray[np.float64]:
            values = part.column(output).astype(np.float64)
            return np.where(part.has_prediction & ~np.isnan(values), values, fill)

        screener, inputs = self.inputs(smiles, second, conditions)
        return np.concatenate(predict_in_parts(screener.engine, inputs, pick, self.threads))

    def nearest(
        self,
        smiles: Smiles,
        second: Smiles | None = None,
        *,
        table: str | os.PathLike[str] | None = None,
        smiles_column: str | Iterable[str] = (),
    ) -> pa.Table:
        """Return each row's most similar training molecule or pair, its similarity and labels.

        Args:
            smiles: As for `predict`.
            second: As for `predict`.
            table: A file of other known molecules. A bundled model needs one.
            smiles_column: That file's column of SMILES, or its two, where that is ambiguous.

        Example:
            >>> Screener().nearest("c1ccsc1", table="known.csv")  # doctest: +SKIP
        """
        from osc_screen.predict.nearest import KnownTable, Neighbours  # slow to import

        screener, inputs = self.inputs(smiles, second, None)
        if table is None:
            known = KnownTable.of_model(screener.folders[0])
        else:
            names = (smiles_column,) if isinstance(smiles_column, str) else tuple(smiles_column)
            known = KnownTable.of_file(table, names, repeat_units=self.repeat_units)
        kept = screener._neighbours
        if kept is None or kept[0] != known:
            kept = screener._neighbours = known, Neighbours(screener.manifest, known)
        neighbours, columns = kept[1], inputs.full_columns()

        def run(start: int, stop: int) -> pa.RecordBatch:
            return arrow.batch(neighbours.columns([part.slice(start, stop) for part in columns]))

        return pa.Table.from_batches(in_spans(run, len(inputs), MOLECULES_A_TASK, self.threads))

    def run(self, inputs: Inputs, embeddings: bool = False) -> Predictions:
        """Predict on the calling thread, for inputs that are already read as they are meant."""
        return self.engine.run(inputs, embeddings)

    def columns(self, smiles: Smiles, second: Smiles | None = None) -> list[Texts]:
        """Return a column for each role, all equally long, with repeat units read as asked."""
        _, inputs = self.inputs(smiles, second, None)
        return inputs.full_columns()

    @cached_property
    def _blend(self) -> Screener:
        return self.for_pairs()

    def inputs(
        self, smiles: Smiles, second: Smiles | None, conditions: Conditions | None
    ) -> tuple[Screener, Inputs]:
        """Return the screener that takes such rows, and the rows with repeat units read."""
        screener = self if second is None else self._blend
        inputs = Inputs.of([smiles] if second is None else [smiles, second], conditions)
        screener.engine.check(inputs)
        are_capped = holds_repeat_units(self.repeat_units, screener.manifest.inputs)
        molecules = [
            read_as_polymers(column) if is_capped else column
            for column, is_capped in zip(inputs.molecules, are_capped, strict=True)
        ]
        return screener, Inputs(molecules, inputs.conditions)


def _to_batch(predictions: Predictions) -> pa.RecordBatch:
    return arrow.batch(predictions.to_arrow())
