"""Compares an exported model, as osc-screen runs it, with the PyTorch model that it came from."""

import numpy as np
import torch

from osc_export import probes
from osc_export.exportable import Exportable
from osc_featurize import featurize
from osc_screen import Screener, ScreenError
from osc_screen.model.conditions import encode_conditions
from osc_screen.model.folder import CONDITIONS, PAIR_INPUTS
from osc_screen.model.inputs import Inputs
from osc_screen.model.manifest import Manifest
from osc_screen.predict.labelled import rows_of

TOLERANCE = 1e-3
RELATIVE_TOLERANCE = 1e-4
"""For outputs so large that float32 cannot hold them to TOLERANCE."""


@torch.no_grad()
def _in_pytorch(model: Exportable, manifest: Manifest, inputs: Inputs) -> list[np.ndarray]:
    smiles = [text for column in inputs.molecules for text in column.to_list()]
    batch = featurize(smiles, manifest.family)
    tensors = {name: torch.from_numpy(tensor) for name, tensor in batch.tensors.items()}
    rows = torch.arange(len(batch)).reshape(len(inputs.molecules), -1)
    tensors.update(zip(PAIR_INPUTS, rows, strict=False))
    if manifest.conditions:
        cells = {name: column.to_list() for name, column in inputs.conditions.items()}
        tensors[CONDITIONS] = torch.from_numpy(encode_conditions(manifest.conditions, cells))
    return [output.numpy() for output in model.forward(tensors)]


def check(model: Exportable, screener: Screener, real: Inputs) -> None:
    """Raise ScreenError unless both agree on the real rows, and on awkward molecules.

    The awkward ones are tried together, and one by one.
    """
    awkward = probes.as_inputs(list(probes.AWKWARD), screener.manifest)
    alone = [rows_of(awkward, [row]) for row in range(len(awkward))]
    for inputs in (real, awkward, *alone):
        expected = _in_pytorch(model, screener.manifest, inputs)
        got = screener.run(inputs, embeddings=True)
        for theirs, ours in zip(expected, (got.values, got.spread, got.embedding), strict=True):
            assert ours is not None
            scale = np.abs(expected[0] if ours is got.spread else theirs).max(axis=0)
            scale = np.maximum(scale, np.abs(theirs).max(axis=0))
            agrees = np.abs(ours - theirs) <= TOLERANCE + RELATIVE_TOLERANCE * scale
            if not agrees.all():
                row = int(agrees.all(axis=1).argmin())
                difference = np.abs(ours - theirs)[row].max()
                raise ScreenError(
                    f"the ONNX export differs from PyTorch by {difference:.3g} "
                    f"on {inputs.molecules[0].to_list()[row]}, so no model was written; try other "
                    "versions of torch and onnxruntime"
                )
