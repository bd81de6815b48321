"""Decides what each column of a table is: a target, a condition, or neither."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr

from osc_screen.errors import ScreenError, WrongCall
from osc_screen.model.conditions import Condition
from osc_screen.reading.columns import find_column
from osc_screen.reading.labels import LabelledTable
from osc_screen.reading.quantities import quantity_of

LEAST_SHARE_VARIED = 0.05
"""A column is a condition if it varies for molecules that have this share of the rows."""
RESULT_CORRELATION = 0.95
MOST_WORDS = 4

_KINDS_BY_HEADER = {
    "an id": r"c?id|#|(s\.? ?)?no\.?|entry|index|(column_|unnamed: )\d+|.*[_ ](id|no\.?|#)"
    r"|(batch|sample|device|cell|run|pixel|replicate|experiment)([_ ]?(number|code))?|inch.*key",
    "a name": r".*name|title|label|compound|molecule|donor|acceptor",
    "a date": r"(.*[_ ])?(date|year|timestamp)([_ ].*)?",
    "a reference": r"(.*[_ ])?(doi|ref\.?|references?|source|url|citation|paper|journal|authors?)",
    "free text": r"(.*[_ ])?(notes?|comments?|remarks?|descriptions?|observations?)",
}
_DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?([ T].*)?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?")
_REFERENCE = re.compile(r"(doi:\s*)?10\.\d{4,}/.*|https?://.*")
_RESULT = re.compile(
    r"(?<![a-z])(pce|v_?oc|j_?sc|jcal\w*|ff|eqe|homo|lumo|gap|eg|eloss|mobility|rs|rsh|rms|t80"
    r"|roughness|efficiency|std|stdev|sd|err|error)(?![a-z])"
)


class Columns(NamedTuple):
    """This is what was made of a table's columns."""

    targets: dict[str, str]
    """Each output's name, and its column's."""
    conditions: list[str]
    skipped: dict[str, str]
    """Each column that is not used, and why."""


def choose_columns(
    table: LabelledTable,
    materials: NDArray[np.intp],
    targets: Sequence[str] = (),
    conditions: Sequence[str] | None = None,
    inherited: Sequence[str] = (),
) -> Columns:
    """Choose the targets and the conditions that the user did not name.

    `materials` has the same number for all rows of the same molecules. `inherited` are the
    conditions of the model that is fine-tuned, which stay conditions.
    """
    headers = table.records.schema.names
    free = [h for at, h in enumerate(headers) if at not in table.smiles_columns]
    named = [*(conditions or ()), *filter(table.has, inherited)]
    taken = list(dict.fromkeys(_header(table, name) for name in named))
    skipped = dict.fromkeys(table.predicted_columns, "a prediction of osc-screen")
    for header in free:
        if kind := _kind_of_label(header, table.cells(header)):
            skipped.setdefault(header, kind)
    candidates = [h for h in free if h not in skipped and h not in taken and h.lower() != "split"]
    chosen = _named_targets(table, targets) if targets else _usual_targets(table, candidates)
    if both := [name for name in taken if name in chosen.values() or name not in free]:
        raise WrongCall(f"{both[0]!r} is a target or a molecule, so leave it out of --conditions")

    labels = [table.labels(column)[0] for column in chosen.values()]
    for header in candidates:
        if header in chosen.values():
            continue
        reason = _why_no_condition(header, table.cells(header), materials, labels)
        if reason or conditions is not None:
            skipped[header] = reason or "not among --conditions"
        else:
            taken.append(header)
    used = {*taken, *chosen.values()}
    return Columns(chosen, taken, {h: skipped[h] for h in free if h in skipped and h not in used})


def _header(table: LabelledTable, name: str) -> str:
    headers: list[str] = table.records.schema.names
    return headers[find_column(table.name, headers, name)]


def _kind_of_label(header: str, cells: list[str]) -> str:
    """Say whether a column only labels its rows, as ids and dates do; else return nothing."""
    for kind, pattern in _KINDS_BY_HEADER.items():
        if re.fullmatch(pattern, header.strip(), re.IGNORECASE):
            return kind
    filled = [cell.strip() for cell in cells[:1000] if cell.strip()]
    if not filled:
        return "empty"
    for kind, form in (("a date", _DATE), ("a reference", _REFERENCE)):
        if 2 * sum(bool(form.fullmatch(cell)) for cell in filled) > len(filled):
            return kind
    is_wordy = np.mean([len(cell.split()) for cell in filled]) > MOST_WORDS
    return "free text" if is_wordy and 3 * len(set(filled)) > len(filled) else ""


def _named_targets(table: LabelledTable, targets: Sequence[str]) -> dict[str, str]:
    """A known property gets its usual name, unless the user gave another or two would share it."""
    named = table.columns_for(targets)
    usual = [quantity_of(name) for name in named]
    found = {}
    for target, quantity, (name, column) in zip(targets, usual, named.items(), strict=True):
        is_renamed = target.strip() != name
        own = quantity if quantity and not is_renamed and usual.count(quantity) == 1 else name
        found[own] = _header(table, column)
    return found


def _usual_targets(table: LabelledTable, candidates: list[str]) -> dict[str, str]:
    """Take the columns of known properties, or if there are none, every column of numbers."""

    def has_numbers(header: str) -> bool:
        values, unread = table.labels(header)
        known = values[~np.isnan(values)]
        return len(known) > len(unread) and bool(np.ptp(known))

    known: dict[str, str] = {}
    for header in candidates:
        quantity = quantity_of(header.removesuffix("_input"))
        if quantity and quantity not in known and has_numbers(header):
            known[quantity] = header
    if targets := known or {header: header for header in filter(has_numbers, candidates)}:
        return targets
    if table.predicted_columns:
        raise ScreenError(f"{table.name} holds only predictions of osc-screen, and no labels")
    raise ScreenError(f"{table.name} has no column of numbers that vary; name one with --targets")


def _why_no_condition(
    header: str, cells: list[str], materials: NDArray[np.intp], labels: list[NDArray[np.float32]]
) -> str:
    """Return why a column is no condition, or nothing if it is one."""
    condition = Condition.learn(header, cells)
    numbers, categories = condition.encode(cells).T
    has_number = ~np.isnan(numbers)
    values = np.column_stack((materials, np.nan_to_num(numbers, nan=np.inf), categories))
    values_by_material = np.bincount(np.unique(values, axis=0)[:, 0].astype(np.intp))
    share_varied = (values_by_material[materials] > 1).mean()
    if len(np.unique(values[:, 1:], axis=0)) == 1:
        return "the same in every row"
    if quantity_of(header) or _RESULT.search(header.lower()):
        return "a result, but no target" if has_number.any() else "a result without numbers"
    if condition.kind == "molecule" and (share_varied or (categories < 0).any()):
        return ""
    if share_varied < LEAST_SHARE_VARIED:
        return "does not vary for the same molecules"
    is_a_count = has_number.all() and (np.diff(numbers) == 1).all()
    if is_a_count or len(condition.categories) > 0.8 * len(cells):
        return "an id"
    for column in labels:
        rows = has_number & ~np.isnan(column)
        if len(np.unique(numbers[rows])) > 10 and np.ptp(column[rows]):
            correlation = spearmanr(numbers[rows], column[rows]).statistic
            if abs(correlation) > RESULT_CORRELATION:
                return "follows a target so closely that it looks like a result"
    return ""
