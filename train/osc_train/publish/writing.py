"""Writes a model folder: the graphs, the weights, the manifest, the card and the learnt keys."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from osc_export.folder import drafting
from osc_export.saving import export
from osc_screen import Screener
from osc_screen.model.folder import LEARNT, checksum, training_table
from osc_screen.model.manifest import Manifest, Output
from osc_screen.reading.source import unique_names
from osc_screen.writing.destination import write_whole
from osc_train.data.dataset import Dataset
from osc_train.networks.model import Model
from osc_train.publish.card import Story, write_card

CHECKED_EXAMPLES = 200


class Assessment(NamedTuple):
    """These are a model's outputs with their intervals and errors, and how those were measured."""

    outputs: Sequence[Output]
    method: str


def _as_parquet(data: Dataset) -> bytes:
    """The columns are the molecules, the conditions as they were typed, and the labels."""
    rows = data.train
    columns = [*rows.smiles.T, *(() if rows.cells is None else rows.cells.T), *rows.labels.T]
    names = [*data.inputs, *(condition.name for condition in data.conditions), *data.targets]
    table = pa.table([pa.array(c, from_pandas=True) for c in columns], unique_names(names))
    stream = pa.BufferOutputStream()
    pq.write_table(table, stream, compression="zstd")
    return bytes(stream.getvalue())


def write_folder(
    model: Model,
    manifest: Manifest,
    data: Dataset,
    story: Story,
    path: Path,
    learnt_keys: bytes | None,
    assess: Callable[[Screener], Assessment],
) -> Manifest:
    """Export and check the model, assess it as users will run it, and only then give it its name.

    The table of training rows is written beside the folder.
    """
    table, path = _as_parquet(data), path.resolve()
    manifest = replace(manifest, training_checksum=checksum(table))
    checked = (data.valid or data.train).sample(CHECKED_EXAMPLES).inputs(data.conditions)
    with drafting(path) as draft:
        files = {} if learnt_keys is None else {LEARNT: learnt_keys}
        screener = export(model, manifest, draft, checked, files)
        assessment = assess(screener)
        manifest = replace(screener.manifest, outputs=list(assessment.outputs))
        draft.finish(manifest, write_card(path.name, manifest, story, assessment.method))
        write_whole(path.with_name(training_table(path.name, manifest.training_checksum)), table)
    return manifest
