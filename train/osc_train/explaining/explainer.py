"""Integrated gradients (Sundararajan et al., 2017) for any model folder and any of its outputs."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from rdkit import Chem

from osc_featurize import Smiles
from osc_featurize.texts import as_column
from osc_screen import Screener
from osc_screen.errors import WrongCall
from osc_screen.model.conditions import require_condition
from osc_screen.model.inputs import Conditions, Inputs, RepeatUnits
from osc_screen.model.manifest import Output
from osc_screen.predict.routing import AUTO
from osc_screen.predict.status import Verdict, combine
from osc_train.explaining.attributor import RECORDS_AT_ONCE, Attributor
from osc_train.explaining.explanation import Explanation
from osc_train.explaining.rows import Row, rows_of
from osc_train.fit.hardware import use_hardware

CAGES_AT_ONCE = 16_384
"""Precursors' paths are shared among so many rows."""


class Explainer:
    """An explainer is a model, loaded once, and the output that it explains.

    Args:
        model: A bundled model's name, a model folder, or a `Screener`. With "auto", each molecule
            goes to the bundled model that can vouch for it, and pairs go to `blend`.
        target: The output's name. By default it is the model's first.
        include_out_of_domain: Also explain the rows that the model cannot vouch for.
        repeat_units: Read units that are capped with methyl or hydrogen as polymers. True does
            so for all molecules, and a role's name for that role only.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: The most threads that PyTorch may use, which holds for the whole process.

    Example:
        >>> explainer = Explainer("cep", target="lumo")
        >>> [why] = explainer.explain("c1csc(-c2ccc(-c3cccs3)c3nsnc23)c1")
        >>> why.status, len(why.parts[0].atoms), abs(why.miss) < 0.002
        ('ok', 19, True)
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Screener = AUTO,
        target: str | None = None,
        *,
        include_out_of_domain: bool = False,
        repeat_units: RepeatUnits = False,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self._target, self._device = target, use_hardware(device, threads)
        if not isinstance(model, Screener):
            model = Screener(
                model, "cpu", include_out_of_domain=include_out_of_domain, repeat_units=repeat_units
            )
        self.screener = model
        if not model.is_auto:  # under auto, the outputs depend on whether pairs will come
            _ = self.output

    @cached_property
    def output(self) -> Output:
        """This is the output that is explained."""
        outputs = self.screener.manifest.outputs
        if self._target is None:
            return outputs[0]
        for fold in (str, str.lower):
            for output in outputs:
                if fold(self._target) in (fold(output.name), fold(output.column)):
                    return output
        listed = ", ".join(output.column for output in outputs)
        raise WrongCall(f"the model has no output {self._target!r}; choose from {listed}")

    @cached_property
    def attributors(self) -> dict[str, Attributor]:
        """There is one, by its name, for each of the screener's models that has the output."""
        return {
            folder.name: Attributor(folder, self.output.name, self._device)
            for folder in self.screener.folders
            if any(output.name == self.output.name for output in folder.manifest.outputs)
        }

    @property
    def rows_at_once(self) -> int:
        """It is quickest to give `explain_rows` about so many rows."""
        is_shared = any(attributor.shares_paths for attributor in self.attributors.values())
        return CAGES_AT_ONCE if is_shared else RECORDS_AT_ONCE

    def explain(
        self, smiles: Smiles, second: Smiles | None = None, *, conditions: Conditions | None = None
    ) -> list[Explanation]:
        """Return an explanation for each row. It takes what `Screener.predict` takes."""
        return list(self.stream(smiles, second, conditions=conditions))

    def stream(
        self, smiles: Smiles, second: Smiles | None = None, *, conditions: Conditions | None = None
    ) -> Iterator[Explanation]:
        """Yield what `explain` returns, without holding all the explanations at once."""
        explainer = self._for_pairs if second is not None and self.screener.is_auto else self
        given = [list(as_column(column)) for column in (smiles, second) if column is not None]
        inputs = Inputs.of(explainer.screener.columns(*given), conditions)
        rows = explainer.screen(inputs)
        for start in range(0, len(rows), explainer.rows_at_once):
            some = explainer.explain_rows(rows[start : start + explainer.rows_at_once])
            for row, found in enumerate(some, start):
                items = (column[row % len(column)] for column in given)
                parts = [
                    part.in_order_of(item) if isinstance(item, Chem.Mol) else part
                    for part, item in zip(found.parts, items, strict=False)
                ]
                yield replace(found, parts=parts)

    def screen(self, inputs: Inputs) -> list[Row]:
        """Screen inputs whose repeat units are already read, for `explain_rows`."""
        predictions, cells = self.screener.run(inputs), {}
        for header, column in inputs.conditions.items():
            name = require_condition(self.screener.manifest.conditions, header).name
            cells[name] = column.to_list() * (len(inputs) if len(column) == 1 else 1)
        smiles = [column.to_list() for column in inputs.full_columns()]
        return list(rows_of(predictions, self.output.column, smiles, cells))

    def explain_rows(
        self, rows: Sequence[Row], on_progress: Callable[[int], object] = lambda _: None
    ) -> Iterator[Explanation]:
        """Yield the explanations of screened rows, and report how many more are done on the way."""
        names = [folder.name for folder in self.screener.folders]
        models = ["" if row.model is None else names[row.model] for row in rows]
        streams = {}
        for name, attributor in self.attributors.items():
            own = [row for row, model in zip(rows, models, strict=True) if model == name]
            streams[name] = _explain_with(attributor, own, on_progress)
        for row, model in zip(rows, models, strict=True):
            if model in streams:
                yield next(streams[model])
                continue
            status, note = row.verdict
            if model:
                lack = f"the model {model} gives no {self.output.name}; choose another --target"
                note = combine([row.verdict, Verdict(status, lack)]).note
            on_progress(1)
            yield Explanation([], math.nan, math.nan, str(status), note, model=model)

    @cached_property
    def _for_pairs(self) -> Explainer:
        return Explainer(self.screener.for_pairs(), self._target, device=str(self._device))


def _explain_with(
    attributor: Attributor, rows: Sequence[Row], on_progress: Callable[[int], object]
) -> Iterator[Explanation]:
    records = [row.record for row in rows]
    counts = Counter(records)
    found = attributor.attribute(counts, lambda record: on_progress(counts[record]))
    all_shares = attributor.condition_shares(records, [row.cells for row in rows])
    for row, shares in zip(rows, all_shares, strict=True):
        own, (status, note) = found[row.record], row.verdict
        parts, model = attributor.parts(row.record, own), attributor.folder.name
        yield Explanation(
            parts, row.value, own.baseline, str(status), note, own.steps, model, shares
        )


def explain(
    smiles: Smiles,
    second: Smiles | None = None,
    *,
    model: str | os.PathLike[str] = AUTO,
    target: str | None = None,
    conditions: Conditions | None = None,
    include_out_of_domain: bool = False,
    repeat_units: RepeatUnits = False,
) -> list[Explanation]:
    """Return an explanation for each row. To explain in many calls, keep an `Explainer`.

    Args:
        smiles: A SMILES or an RDKit molecule, or a column of them.
        second: For pairs, the second role's molecules, row by row.
        model: As for `Explainer`, like `target`, `include_out_of_domain` and `repeat_units`.
        conditions: For a model with conditions, a mapping or data frame with their cells.

    Example:
        >>> [why] = explain("c1csc(-c2ccc(-c3cccs3)c3nsnc23)c1", target="lumo")
        >>> why.model, why.parts[0].elements[2]
        ('cep', 'S')
    """
    explainer = Explainer(
        model, target, include_out_of_domain=include_out_of_domain, repeat_units=repeat_units
    )
    return explainer.explain(smiles, second, conditions=conditions)
