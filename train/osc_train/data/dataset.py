"""From a user's table to examples in three splits."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from osc_featurize import Featurizer, Texts
from osc_screen.errors import ScreenError
from osc_screen.model.conditions import Condition, encode_conditions
from osc_screen.reading.columns import role_name
from osc_screen.reading.labels import LabelledTable, counted, describe_unread
from osc_screen.reading.quantities import QUANTITIES
from osc_screen.reading.source import unique_names
from osc_train.data.columns import Columns, choose_columns
from osc_train.data.conditions import describe_condition, learn_conditions
from osc_train.data.examples import Examples, Floats
from osc_train.data.replicates import material_numbers, merge_replicates
from osc_train.data.splits import FOLDS, material_folds, split_materials

__all__ = ["FOLDS", "Dataset", "prepare"]

FEWEST_EXAMPLES = 10
FEWEST_TO_SPLIT = 1000
"""A table of fewer distinct molecules or pairs is cross-validated."""
FEWEST_TO_CHOOSE = 150
RESERVED = ("status", "note", "embedding", "model")
_SPLITS = ("train", "valid", "test")


@dataclass(frozen=True)
class Dataset:
    """A dataset holds a table's usable examples, split for training and testing."""

    inputs: list[str]
    targets: list[str]
    train: Examples
    valid: Examples
    test: Examples
    classifies: bool
    remarks: list[str]
    """What was left out or decided, for the user to know."""
    folds: NDArray[np.intp] | None = None
    """If cross-validation stands in for `valid` and `test`: each training example's fold."""
    conditions: list[Condition] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)
    is_valid_given: bool = True
    """Did the table itself hold the validation rows out?"""

    @property
    def choosing(self) -> Examples:
        """These validation rows choose the weights. If there are few, the last weights are kept."""
        return self.valid[self._chooses()]

    @property
    def calibrating(self) -> Examples:
        """The other validation rows calibrate the intervals."""
        return self.valid[~self._chooses()]

    def _chooses(self) -> NDArray[np.bool_]:
        is_enough = len(self.valid) >= FEWEST_TO_CHOOSE
        return np.asarray((np.arange(len(self.valid)) % 3 == 0) & is_enough)


def prepare(
    table: LabelledTable,
    targets: Sequence[str] = (),
    seed: int = 0,
    conditions: Sequence[str] | None = None,
    earlier: Sequence[Condition] = (),
) -> Dataset:
    """Choose a table's columns, read and check its labels, average replicates, and split it.

    `targets` are given as COLUMN or COLUMN=NAME. Without `targets` or `conditions`, they are chosen
    from the columns. `earlier` are the conditions of the model that is fine-tuned.
    """
    molecules, (readable, complaints) = Examples.of(table.smiles), _readable_rows(table)
    materials = len(readable) + np.arange(len(readable))  # an unreadable row is like no other
    materials[readable] = material_numbers(molecules[readable])
    inherited = [condition.name for condition in earlier]
    columns = choose_columns(table, materials, targets, conditions, inherited)
    remarks: list[str] = []
    labels = _read_labels(table, columns.targets, remarks)
    remarks += complaints
    usable = readable & ~np.isnan(labels).all(axis=1)
    if len(bare := table.numbers[readable & ~usable]):
        count = counted(len(bare), "row")
        remarks.append(f"left out {count} without a label, such as record {bare[0]}")
    examples, learnt = replace(molecules, labels=labels)[usable], list[Condition]()
    if columns.conditions or earlier:
        cells = {
            name: np.array(table.cells(name), object)[usable].tolist()
            for name in columns.conditions
        }
        learnt = learn_conditions(cells, earlier)
        cells = {own.name: cells.get(own.name, [""] * len(examples)) for own in learnt}
        typed = np.array(list(cells.values()), object).T
        examples = replace(examples, conditions=encode_conditions(learnt, cells), cells=typed)
    remarks[:0] = _describe(table, columns, learnt)

    given = table.splits()
    splits = np.array([_SPLITS.index(name) for name in given or ["train"] * len(usable)], np.intp)
    examples, splits = merge_replicates(examples, splits[usable])
    if len(examples) < FEWEST_EXAMPLES:
        count = counted(len(examples), "usable example")
        problem = f"{table.name} has {count}, and training needs {FEWEST_EXAMPLES}"
        raise ScreenError("\n".join([problem, *remarks]))
    if repeats := int(usable.sum()) - len(examples):
        same = "molecule and conditions" if learnt else "molecule"
        remarks.append(f"merged {counted(repeats, 'row')} with earlier ones of the same {same}")
    if not (splits == 0).any():
        raise ScreenError(f"the split column of {table.name} leaves no rows to train on")
    folds = _split(examples, splits, given, seed, remarks)
    train, valid, test = (examples[splits == at] for at in range(len(_SPLITS)))

    names = list(columns.targets)
    _check_variety(names, train.labels)
    roles = [role_name(table.records.schema.names[at]) for at in table.smiles_columns]
    inputs = unique_names(roles) if len(roles) == 2 else ["smiles"]
    units = {name: QUANTITIES[name].unit for name in names if name in QUANTITIES}
    classifies, has_valid = _classifies(names, labels), "valid" in (given or ())
    return Dataset(
        inputs, names, train, valid, test, classifies, remarks, folds, learnt, units, has_valid
    )


def _describe(table: LabelledTable, columns: Columns, conditions: list[Condition]) -> list[str]:
    """Say what was made of every column."""
    headers = table.records.schema.names
    lists = {
        "molecules": [headers[at] for at in table.smiles_columns],
        "targets": [c if c == name else f"{c} as {name}" for name, c in columns.targets.items()],
        "conditions": list(map(describe_condition, conditions)),
        "splits": [header for header in headers if header.lower() == "split"],
        "not used": [f"{header} [{reason}]" for header, reason in columns.skipped.items()],
    }
    return [f"{kind}: {'; '.join(items)}" for kind, items in lists.items() if items]


def _read_labels(table: LabelledTable, targets: dict[str, str], remarks: list[str]) -> Floats:
    columns = []
    for name, column in targets.items():
        if name in RESERVED or name.removesuffix("_err") in targets.keys() - {name}:
            raise ScreenError(
                f'an output cannot be called {name}; rename it: --targets "{column}=new"'
            )
        values, unread = table.labels(column, name)
        table.refuse_absurd(column, values, name)
        if unread:
            remarks.append(describe_unread(column, unread))
        columns.append(values)
    return np.column_stack(columns)


def _readable_rows(table: LabelledTable) -> tuple[NDArray[np.bool_], list[str]]:
    """Find the rows whose molecules can be read, and report each of the others once."""
    problems: dict[int, str] = {}
    for column in table.smiles:
        start = 0
        for batch in Featurizer(merge=True).batches(Texts.of(column), 100_000):
            for row in np.flatnonzero(~batch.valid).tolist():
                problems.setdefault(start + row, str(batch.problem(row)))
            start += len(batch)
    readable = np.ones(len(table.records), np.bool_)
    readable[list(problems)] = False
    if not problems:
        return readable, []
    first = "; ".join(f"record {table.numbers[r]}: {problems[r]}" for r in sorted(problems)[:3])
    count = counted(len(problems), "row")
    return readable, [f"left out {count} whose SMILES cannot be read ({first})"]


def _split(
    examples: Examples,
    splits: NDArray[np.intp],
    given: list[str] | None,
    seed: int,
    remarks: list[str],
) -> NDArray[np.intp] | None:
    """Complete `splits` in place, or return the folds of a table that is too small to split."""
    if not given and material_numbers(examples).max() + 1 < FEWEST_TO_SPLIT:
        folds, by = material_folds(examples, seed)
        if folds.any():
            remarks.append(f"split into {len(np.unique(folds))} folds by {by}")
        return folds
    if not given:
        splits[:], by = split_materials(examples, (0.6, 0.2, 0.2), seed)
        remarks.append(f"split into train, valid and test by {by}")
    elif "valid" not in given:
        rows = splits == 0
        splits[rows], by = split_materials(examples[rows], (0.8, 0.2), seed)
        remarks.append(f"split into train and valid by {by}")
    return None


def _check_variety(names: list[str], labels: Floats) -> None:
    for name, column in zip(names, labels.T, strict=True):
        known = column[~np.isnan(column)]
        if not len(known) or not np.ptp(known):
            what = f"only the value {known[0]:g}" if len(known) else "no number"
            raise ScreenError(
                f"the training rows have {what} for {name}; leave it out of --targets"
            )


def _classifies(names: list[str], labels: Floats) -> bool:
    is_class = [set(column[~np.isnan(column)].tolist()) == {0, 1} for column in labels.T]
    if any(is_class) and not all(is_class):
        classes = ", ".join(name for name, yes in zip(names, is_class, strict=True) if yes)
        raise ScreenError(
            f"a model learns classes ({classes}) or values, not both; choose with --targets"
        )
    return all(is_class)
