"""A PyTorch model into a draft folder, checked."""

import copy
from collections.abc import Mapping

import safetensors.torch
from torch import nn

from osc_export.checking import check
from osc_export.exportable import Exportable
from osc_export.folder import Draft
from osc_export.graph import export_graphs
from osc_screen import Screener
from osc_screen.model.folder import WEIGHTS
from osc_screen.model.inputs import Inputs
from osc_screen.model.manifest import Manifest


def export(
    model: Exportable,
    manifest: Manifest,
    draft: Draft,
    real: Inputs,
    other_files: Mapping[str, bytes] | None = None,
) -> Screener:
    """Write the graphs and the weights, check them on the `real` rows, and open the draft.

    The model itself stays on its device and in its mode.
    """
    model = copy.deepcopy(model)
    assert isinstance(model, nn.Module)
    model.cpu().eval()
    graphs = export_graphs(model, manifest)
    files = {name: graph.SerializeToString() for name, graph in graphs.items()}
    files[WEIGHTS] = safetensors.torch.save(model.state_dict())
    screener = draft.write(manifest, files | dict(other_files or {}))
    check(model, screener, real)
    return screener
