"""Explains a command's rows in one pass, and keeps the little that pictures and rankings need."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import chain, islice
from typing import NamedTuple

from tqdm import tqdm

from osc_screen.errors import ScreenError
from osc_screen.job.failures import nothing_read
from osc_screen.model.inputs import Inputs
from osc_train.explaining.entries import Entries, Entry, Input, outcome_of
from osc_train.explaining.explainer import Explainer
from osc_train.explaining.explanation import Explanation
from osc_train.explaining.fragments import THRESHOLD, Fragment, find_fragments
from osc_train.explaining.ranking import Precursor, Ranking
from osc_train.explaining.redesign import Replacement
from osc_train.explaining.rows import Row

MOST_KEPT = 120
"""So many rows are kept for a page to draw or list."""


class Named(NamedTuple):
    """This is an explanation with its row's name."""

    name: str
    found: Explanation


class Redesign(NamedTuple):
    """This is a row before and after its core was replaced."""

    name: str
    before: Explanation
    after: Explanation


class Study:
    """A study goes through its rows once, in `named`. Its other attributes are complete after that.

    With `is_ranked` it also averages each molecule's attributions over its rows.
    """

    def __init__(
        self, opened: Input, explainer: Explainer, replacement: Replacement | None, is_ranked: bool
    ) -> None:
        self.plan, self.output, self._explainer = opened.plan, explainer.output, explainer
        self._replacement, self._ranking = replacement, Ranking() if is_ranked else None
        self._replaced = lru_cache(4096)(replacement) if replacement else None
        entries = Entries(opened, self.output, with_labels=is_ranked)
        self._entries, self.label_remarks = iter(entries), entries.remarks
        self.first_explained: list[Named] = []
        self.first_unexplained: list[Named] = []
        self.first_redesigns: list[Redesign] = []
        self.explained: Counter[str] = Counter()
        """The number of rows that each model explained, without redesigns."""
        self.unexplained = self.redesigned = 0
        self.doubts: Counter[str] = Counter()
        """The number of rows of each status that are not both ok and explained."""
        self.first_doubts: dict[str, list[Named]] = defaultdict(list)
        self.worst_miss, self.is_labelled = 0.0, False

    def has_more_rows_than(self, count: int) -> bool:
        """Look ahead, before anything is explained."""
        first = list(islice(self._entries, count + 1))
        self._entries = chain(first, self._entries)
        return len(first) > count

    def named(self, show_progress: bool = True) -> Iterator[Named]:
        """Yield each row, and after it its redesign. At the end, refuse a run of no use."""
        is_read = False
        with tqdm(unit=" rows", disable=None if show_progress else True, leave=False) as bar:
            while entries := list(islice(self._entries, self._explainer.rows_at_once)):
                is_read |= any(entry.row.verdict.status.is_read for entry in entries)
                yield from self._explain(entries, bar)
        if not self.explained and not self.unexplained:
            raise ScreenError(self.plan.feed.why_empty())
        if not is_read:
            raise nothing_read(self.plan.describe(), self.first_unexplained[0].found.note)
        if self._replacement and not self.redesigned:
            raise ScreenError(
                f"--core changes no molecule of {self.plan.describe()}: it needs one with "
                + self._replacement.describe()
            )

    def _explain(self, entries: list[Entry], bar: tqdm) -> Iterator[Named]:
        changed = self._redesigned_rows([entry.row for entry in entries])
        rows = []
        for at, entry in enumerate(entries):
            rows += [entry.row, changed[at]] if at in changed else [entry.row]
        explanations = self._explainer.explain_rows(rows, bar.update)
        for at, entry in enumerate(entries):
            named = Named(entry.name, next(explanations))
            self._count(entry, named)
            yield named
            if at in changed:
                after = Named(f"{entry.name} (redesigned)", next(explanations))
                self._count_redesign(named, after)
                yield after

    def _redesigned_rows(self, rows: list[Row]) -> dict[int, Row]:
        """Screen the rows that have the core with the new one, and return them by their place."""
        if not self._replaced:
            return {}
        records = {}
        for at, row in enumerate(rows):
            if row.verdict.status.is_read:
                record = tuple(self._replaced(smiles) or smiles for smiles in row.record)
                if record != row.record:
                    records[at] = record
        if not records:
            return {}
        conditions = self._explainer.screener.manifest.conditions
        cells = {c.name: [rows[at].cells[n] for at in records] for n, c in enumerate(conditions)}
        inputs = Inputs.of(list(zip(*records.values(), strict=True)), cells)
        return dict(zip(records, self._explainer.screen(inputs), strict=True))

    def _count(self, entry: Entry, named: Named) -> None:
        found = named.found
        if found.parts:
            self.explained[found.model] += 1
            _keep(self.first_explained, named)
        else:
            self.unexplained += 1
            _keep(self.first_unexplained, named)
        self._note(named)
        self.is_labelled |= entry.label is not None
        if self._ranking:
            outcome = outcome_of(entry, found.prediction, self.output)
            self._ranking.add(found, outcome, entry.molecule_names)

    def _count_redesign(self, before: Named, after: Named) -> None:
        self.redesigned += 1
        self._note(after)
        if len(self.first_redesigns) < MOST_KEPT // 2:
            self.first_redesigns.append(Redesign(before.name, before.found, after.found))

    def _note(self, named: Named) -> None:
        found = named.found
        if found.parts:
            self.worst_miss = max(self.worst_miss, abs(found.miss))
        if not (found.parts and found.is_ok):
            self.doubts[found.status] += 1
            _keep(self.first_doubts[found.status], named)

    @property
    def threshold(self) -> float:
        """A fragment's atoms are above this, by the spread of the model with the most rows."""
        models = [name for name, _ in self.explained.most_common(1)]
        return THRESHOLD * (self._explainer.attributors[models[0]].spread if models else 1)

    @cached_property
    def precursors(self) -> list[Precursor]:
        """These are the molecules by their mean attribution, or none if it is not ranked."""
        return self._ranking.precursors() if self._ranking else []

    @cached_property
    def fragments(self) -> list[Fragment]:
        """These are the fragments that stand out in `precursors`."""
        outcomes = self._ranking.outcomes if self._ranking else []
        return find_fragments(self.precursors, outcomes, self.threshold)


def _keep(kept: list[Named], named: Named) -> None:
    if len(kept) < MOST_KEPT:
        kept.append(named)
