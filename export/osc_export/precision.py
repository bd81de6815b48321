"""A model at a lower precision, with what that costs in error."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pyarrow.parquet as pq

from osc_export import comparing, probes
from osc_export.comparing import Floats
from osc_export.folder import drafting
from osc_export.quantizing import to_fp16, to_int8
from osc_featurize import featurize
from osc_featurize.tensors.layout import Tensors
from osc_screen import Screener, ScreenError
from osc_screen.model.folder import CARD, ENCODER, ModelFolder
from osc_screen.model.inputs import Inputs
from osc_screen.model.manifest import Precision
from osc_screen.predict.labelled import Say, inputs_of, labels_of, rows_of
from osc_screen.reading.labels import LabelledTable

MOST_ADDED_ERROR = 0.10
PROBES = 2000
FEWEST_IN_DOMAIN = 100
CALIBRATION_MOLECULES, CALIBRATION_BATCH = 2048, 16


def _without_a_table(folder: ModelFolder) -> tuple[Inputs, str]:
    """Take the model's training molecules if they lie beside it, and else the built-in ones."""
    manifest = folder.manifest
    if path := folder.own_table():
        table = pq.read_table(path)
        rows = np.random.default_rng(0).permutation(len(table))[:PROBES]
        columns = [column.to_pylist() for column in table.take(rows).columns]
        roles, names = len(manifest.inputs), [condition.name for condition in manifest.conditions]
        cells = dict(zip(names, columns[roles:], strict=False))
        return Inputs.of(columns[:roles], cells), "training"
    return probes.as_inputs(probes.oligomers(PROBES), manifest), "built-in"


def _usable(screener: Screener, inputs: Inputs, labels: Floats) -> tuple[Inputs, Floats]:
    """Keep the rows in the model's domain, or all that can be read if those are too few."""
    verdicts = screener.run(inputs).verdicts
    is_kept = verdicts.is_ok if verdicts.is_ok.sum() >= FEWEST_IN_DOMAIN else verdicts.is_read
    if not is_kept.any():
        raise ScreenError("no row of the table has a molecule; check its SMILES column")
    return rows_of(inputs, is_kept), labels[is_kept]


def _calibration_batches(inputs: Inputs, family: str) -> Iterator[Tensors]:
    """Take every second row, so that half of the rows that are compared set no scale."""
    columns = [column.to_list()[::2][:CALIBRATION_MOLECULES] for column in inputs.molecules]
    smiles = [text for column in columns for text in column]
    for start in range(0, len(smiles), CALIBRATION_BATCH):
        yield featurize(smiles[start : start + CALIBRATION_BATCH], family).tensors


def lower_precision(
    folder: ModelFolder,
    precision: Precision,
    path: Path,
    table: LabelledTable | None = None,
    say: Say = lambda _remark: None,
) -> str:
    """Write the model again at a lower precision, and return the report that its card ends with.

    The new model gets intervals of its own. It is refused if its errors are over a tenth larger.
    """
    manifest = folder.manifest
    if manifest.precision != "fp32":
        raise ScreenError(f"{folder.name} is {manifest.precision} already; use its original")
    if table:
        inputs, origin = inputs_of(table, manifest, say), "given"
        labels, _ = labels_of(table, manifest, (), say)
    else:
        inputs, origin = _without_a_table(folder)
        labels = np.full((len(inputs), len(manifest.outputs)), np.nan, np.float32)
    with drafting(path) as draft:
        original = Screener(folder.path, device="cpu")
        inputs, labels = _usable(original, inputs, labels)
        graph = onnx.load_from_string(folder.read(ENCODER))
        if precision == "fp16":
            graph = to_fp16(graph)
        else:
            graph = to_int8(graph, _calibration_batches(inputs, manifest.family))
        files = {name: folder.read(name) for name in manifest.checksums}
        files[ENCODER] = graph.SerializeToString()
        lowered = draft.write(replace(manifest, precision=precision), files)

        changes = comparing.compare(original, lowered, inputs, labels)
        report = (
            f"{precision} against float32, on {len(inputs):,} {origin} rows. The tolerance is how "
            f"far a row moved with its batch.\n\n{comparing.table(changes)}"
        )
        awkward = lowered.run(probes.as_inputs(list(probes.AWKWARD), manifest)).values
        is_sound = all(change.added_error <= MOST_ADDED_ERROR for change in changes)
        if not (is_sound and np.isfinite(awkward).all()):
            raise ScreenError(
                f"{precision} adds over {MOST_ADDED_ERROR:.0%} to this model's error, or "
                f"overflows, so nothing was written; keep a higher precision\n\n{report}"
            )
        card = folder.path / CARD
        before = card.read_text(encoding="utf-8") if card.exists() else ""
        outputs = [change.new_output for change in changes]
        draft.finish(
            replace(lowered.manifest, outputs=outputs), f"{before}\n## Precision\n\n{report}\n"
        )
    return report
