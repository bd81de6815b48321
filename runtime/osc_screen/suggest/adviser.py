"""Judges a model's rows as experiments: which may be tried, which were done, and which to do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from osc_featurize import Texts, featurize
from osc_screen import arrow
from osc_screen.errors import ScreenError, WrongCall
from osc_screen.model.inputs import Inputs
from osc_screen.model.learnt import experiment_keys, is_among, keys_of
from osc_screen.model.reasons import Reason, reason_of
from osc_screen.predict.encoded import Rows
from osc_screen.predict.predictions import Floats, Predictions
from osc_screen.predict.status import Flags
from osc_screen.screener import Screener
from osc_screen.suggest.choosing import Suggestions, choose, places
from osc_screen.suggest.likeness import Likeness

SHORTLIST = 20_000
"""The choice is made among about so many rows."""
NOVELTIES = (Reason.NONE, Reason.FAR, Reason.ENVIRONMENT, Reason.BOND)
"""These reasons say only that a molecule is new. Any other reason takes precedence over them."""
CHOSEN_FOR = "chosen_for"
NOVEL_MARK = ", and new to the model"


@dataclass(frozen=True)
class Adviser:
    """An adviser picks `count` experiments that aim at the highest, or lowest, column `by`."""

    screener: Screener
    by: str
    lowest: bool
    count: int = 1

    def __post_init__(self) -> None:
        outputs = self.screener.folder.manifest.outputs  # auto has no one folder, and is refused
        usable = [own.column for own in outputs if own.interval or own.kind == "class"]
        if self.by not in usable:
            choices = f"choose from {', '.join(usable)}" if usable else "train on more devices"
            raise WrongCall(f"--suggest needs an output with an interval, not {self.by}; {choices}")
        self.screener.folder.learnt_keys()  # refuses a model that cannot tell what was done

    @property
    def shortlist_size(self) -> int:
        """So many rows leave enough to choose from, even if all that was done is among them."""
        done = min(len(self.screener.folder.learnt_keys()), SHORTLIST)
        return max(SHORTLIST, 10 * self.count) + done

    def ranking(
        self, predictions: Predictions, smiles_of: Callable[[Rows], Sequence[pa.Array]]
    ) -> Floats:
        """Return a stand-in for `by` that brings out the shortlist, with NaN to bar a row.

        It is a row's place among these rows, so the shortlist has both the most promising and the
        most uncertain of every part of a run.
        """
        allowed = predictions.has_prediction.copy()
        doubted = np.flatnonzero(predictions.verdicts.is_out_of_domain & ~allowed)
        # A cage is out of domain if its groups cannot react, which no experiment would change.
        if len(doubted) and not self.screener.manifest.reactions:
            allowed[doubted] = self._are_only_new(smiles_of(doubted))
        ranking = np.full(len(predictions), np.nan, np.float32)
        ranking[allowed] = places(*(own[allowed] for own in self._scores(predictions)))
        return ranking if self.lowest else -ranking

    def choose(self, shortlist: Inputs) -> Suggestions:
        """Choose among rows that `ranking` allows, given with a full column for each condition."""
        vectors = self._condition_vectors(shortlist)
        roles = []
        for column in shortlist.molecules:
            distinct, rows = arrow.distinct(column)
            roles.append(keys_of(distinct)[rows])
        keys = experiment_keys(roles, vectors)
        rows = np.sort(np.unique(keys, return_index=True)[1])
        rows = rows[~is_among(keys[rows], self.screener.folder.learnt_keys())]
        if not len(rows):
            raise ScreenError(
                f"nothing is left to suggest: {self.screener.name} has learnt from every row that "
                "qualifies; give other molecules, or other conditions with --set"
            )
        predictions = self.screener.run(shortlist).take(rows)
        taken = [arrow.from_texts(own).take(arrow.numbers(rows)) for own in shortlist.molecules]
        likeness = Likeness([Texts.of(column) for column in taken], vectors[rows])
        chosen, reasons = choose(*self._scores(predictions), likeness, self.count)
        marks = np.where(predictions.verdicts.is_ok[chosen], "", NOVEL_MARK).tolist()
        return Suggestions(rows[chosen], [a + b for a, b in zip(reasons, marks, strict=True)])

    def _scores(self, predictions: Predictions) -> tuple[Floats, Floats]:
        """Return scores of which higher is better, and their half-widths, even out of domain."""
        outputs = predictions.manifest.outputs
        at = [output.column for output in outputs].index(self.by)
        values, interval = predictions.values[:, at], outputs[at].interval
        if interval:
            errors = interval.half_width(predictions.spread[:, at])
        else:  # a probability, whose doubt is the standard deviation of the outcome
            errors = np.sqrt((values * (1 - values)).clip(min=0))
        return -values if self.lowest else values, errors

    def _are_only_new(self, smiles: Sequence[pa.Array]) -> Flags:
        """A condition is out of domain only by being new, so the molecules alone decide."""
        manifest = self.screener.manifest
        by_role = []
        for domain, column in zip(manifest.domains, smiles, strict=True):
            distinct, rows = arrow.distinct(Texts.of(column))
            reasons = reason_of(domain.check(featurize(distinct, manifest.family)))
            by_role.append(np.isin(reasons, NOVELTIES)[rows])
        return np.asarray(np.all(by_role, axis=0))

    def _condition_vectors(self, inputs: Inputs) -> NDArray[np.float32]:
        """Encode the conditions as the model does, but keep unseen categories apart."""
        columns = [np.empty((len(inputs.molecules[0]), 0), np.float32)]
        for condition in self.screener.manifest.conditions:
            distinct, rows = arrow.distinct(inputs.conditions[condition.name])
            vectors, reasons = condition.judge([own.decode(errors="replace") for own in distinct])
            unseen = np.flatnonzero(np.array(reasons, bool) & np.isnan(vectors[:, 0]))
            vectors[unseen, 1] = len(condition.categories) + unseen
            columns.append(vectors[rows])
        return np.hstack(columns)
