"""Recognizes the columns that osc-screen added to a table, which hold no labels."""

import re

import pyarrow as pa

from osc_screen.reading.quantities import QUANTITIES

_STATUSES = {"ok", "out_of_domain", "invalid", "too_large"}
_ADDED = re.compile(r"model|embedding(_\d+)?|nearest(_.*)?|sa_score")


def predicted_columns(records: pa.RecordBatch) -> set[str]:
    """Return those of a table's columns that osc-screen wrote, which are none for most tables.

    Its output has the input's columns, the predictions, their intervals, `status` and `note`.
    Screened again, such a table keeps the earlier ones under names that end in `_input`.
    """
    headers = records.schema.names
    if "status" not in headers or not set(records["status"].unique().to_pylist()) <= _STATUSES:
        return set()
    latest = _written(headers)
    # A label of the user's own keeps the name NAME_input, so the earlier prediction is numbered.
    earlier = {
        re.sub(r"_input(_2)?$", "", name): name
        for name in headers
        if name not in latest and f"{name}_2" not in headers
    }
    return latest | {earlier[name] for name in _written(list(earlier))}


def _written(names: list[str]) -> set[str]:
    if "status" not in names or "note" not in names:
        return set()
    outputs = set()
    for name in filter(None, names):
        for companion in (f"{name}_err", f"p_{name}"):
            if companion in names:
                outputs |= {name, companion}
    # An output without an interval lies between the others and the status.
    end = start = names.index("status")
    if outputs:
        start = min(map(names.index, outputs))
    else:
        while start and (names[start - 1] in QUANTITIES or _ADDED.fullmatch(names[start - 1])):
            start -= 1
    outputs.update(names[start:end])
    return outputs and outputs | {"status", "note", *filter(_ADDED.fullmatch, names)}
