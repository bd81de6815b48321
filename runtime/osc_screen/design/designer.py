"""The Python interface: a space and a model, and the best designs by that model."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from osc_featurize.fragments.library import Choices
from osc_screen.design.effects import MOST_DESIGNS, PartEffects, part_effects
from osc_screen.design.feeds import Listing, Searching
from osc_screen.design.models import commonest_model, model_for, second_sides_role
from osc_screen.design.space import Space
from osc_screen.design.units import Designs, Setup
from osc_screen.errors import ScreenError, WrongCall
from osc_screen.job.plan import Plan, make_plan
from osc_screen.job.request import Request
from osc_screen.job.run import Outcome, run
from osc_screen.job.tasks import Position
from osc_screen.model.conditions import require_condition
from osc_screen.model.inputs import holds_repeat_units
from osc_screen.parallel import ordered_map
from osc_screen.predict.predictions import Floats
from osc_screen.predict.selection import Range, Selection
from osc_screen.screener import Screener

BUDGET = 5_000_000
BUDGET_FOR_EFFECTS = 20_000


class Designer:
    """A designer scores the designs of a space with a model, and finds the best of them.

    Args:
        space: The cores and parts, and the partners for a pair model.
        screener: The model. By default a bundled space gets its own, pairs get `blend`, and other
            molecules each go to the bundled model that can vouch for them.
        conditions: For a model with conditions, the values to cross every design with.

    Example:
        >>> designer = Designer(Space("imine-cages", partners=["NCCN"]))
        >>> designer.best(3).column_names[:4]
        ['smiles', 'id', 'core', 'part_1']
    """

    def __init__(
        self,
        space: Space,
        screener: Screener | None = None,
        *,
        conditions: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.space, self.screener = space, model_for(space, screener or Screener())
        manifest = self.screener.manifest
        settings = {
            require_condition(manifest.conditions, name).name: _cells(cells)
            for name, cells in (conditions or {}).items()
        }
        sides_by_role, role = [0], ""
        if manifest.is_pair:
            second = second_sides_role(space, manifest)
            sides_by_role, role = [1 - second, second], manifest.inputs[second]
        self.setup = Setup(space, sides_by_role, role, settings)

    def best(
        self,
        top: int,
        *,
        by: str | None = None,
        lowest: bool | None = None,
        ranges: Mapping[str, tuple[float, float]] | None = None,
        new: bool = False,
        diverse: bool = False,
        budget: int = BUDGET,
        seed: int = 0,
    ) -> pa.Table:
        """Return the best `top` distinct designs, best first, with their parts and `sa_score`.

        Args:
            top: How many rows to keep.
            by: The column to rank by. By default it is the model's first output.
            lowest: Whether lower is better. By default the model says.
            ranges: The lowest and highest value allowed, by column.
            new: Leave out molecules that the model learnt from.
            diverse: Trade a little score for rows that differ from each other.
            budget: A space of at most this many designs is scored whole. A larger one is
                searched, and at most this many are scored.
            seed: Another seed gives another search.
        """
        if top < 1 or budget < 1:
            raise WrongCall("top and budget must be at least 1")
        selection = Selection(top, by or "", lowest, _ranges(ranges), new=new, diverse=diverse)
        request = Request(output=Path(os.devnull), selection=selection)
        return run(self.plan(request, budget, seed)).best

    def stream(
        self, *, ranges: Mapping[str, tuple[float, float]] | None = None, new: bool = False
    ) -> Iterator[pa.RecordBatch]:
        """Yield every design with its predictions, in flat memory. The options are `best`'s."""
        plan = self.plan(Request(selection=Selection(ranges=_ranges(ranges), new=new)))
        work = replace(plan.work, text=None)
        [units] = plan.feed.rounds(work)
        return (result.rows for result in ordered_map(work, units, work.screener.threads))

    def effects(
        self, best: pa.Table, *, by: str | None = None, lowest: bool | None = None
    ) -> PartEffects:
        """Return what each part does to the column `by`, when swapped into the designs `best`.

        `best` is a table that `best` returned, and `by` and `lowest` are as there.
        """
        screener = self.screener
        if "model" in best.column_names and len(best):
            screener = screener.for_pairs(best["model"][0].as_py())
            best = best.filter(pc.equal(best["model"], best["model"][0]))
        selection = Selection(1, by or "", lowest).completed(screener.manifest)
        setup = self._setup_for(selection)

        def score(choices: Choices) -> Floats:
            predictions, _ = Designs(Position(0, 0), 0, setup, choices).screen(screener, False)
            values = np.where(predictions.has_prediction, predictions.column(selection.by), np.nan)
            best_of = np.fmin if selection.lowest else np.fmax
            return np.asarray(best_of.reduce(values.reshape(len(choices), -1), axis=1))

        choices = self.space.choices_of(best, setup.partner_role)
        return part_effects(
            self.space, choices, score, selection.by, bool(selection.lowest), setup.partner_role
        )

    def effects_of_run(self, plan: Plan, outcome: Outcome) -> PartEffects | None:
        """Return the parts' effects for a run's report, or None if it has no best designs."""
        selection, best = plan.work.selection, outcome.best
        if best is None:  # the run ranked nothing, so a short search finds designs to start from
            ranking = replace(selection, top=MOST_DESIGNS)
            request = Request(output=Path(os.devnull), selection=ranking)
            with contextlib.suppress(ScreenError):  # no design has a number to rank by
                best = run(self.plan(request, BUDGET_FOR_EFFECTS)).best
        if not best:
            return None
        return self.effects(best, by=selection.by, lowest=selection.lowest)

    def plan(self, request: Request, budget: int = BUDGET, seed: int = 0) -> Plan:
        """Plan a screening job of the whole space, or of a search if it exceeds the budget."""
        if request.repeat_units and self.space.sides[-1].is_designed:
            raise WrongCall("--repeat-units is for partners; give a designed polymer two bare *")
        holds_repeat_units(request.repeat_units, [self.setup.partner_role])  # refuses another role
        selection = replace(request.selection, distinct=bool(request.selection.top))
        screener, setup = self.screener, self._setup_for(selection)
        feed = Listing(setup, selection, [])
        if selection.top and self.space.size > budget:
            remarks = []
            if screener.is_auto:
                screener = screener.for_pairs(commonest_model(self.space, screener, selection))
                remarks.append(f"a search ranks by one model, and {screener.name} fits the most")
            feed = Searching(setup, selection, remarks, budget, seed)
        return make_plan(replace(request, selection=selection), screener, feed)

    def _setup_for(self, selection: Selection) -> Setup:
        is_needed = not set(self.setup.sa_score_names).isdisjoint(selection.columns)
        return replace(self.setup, needs_all_sa_scores=is_needed)


def _ranges(ranges: Mapping[str, tuple[float, float]] | None) -> tuple[Range, ...]:
    return tuple(Range(name, low, high) for name, (low, high) in (ranges or {}).items())


def _cells(cells: Sequence[str]) -> list[str]:
    return [str(cell) for cell in ([cells] if np.isscalar(cells) else cells)]
