"""From a PyTorch model to ONNX graphs in which every size is free."""

import logging
import warnings
from collections.abc import Callable, Mapping, Sequence

import onnx
import torch
from torch import Tensor, nn

from osc_export.exportable import Exportable
from osc_export.fusing import example_inputs, fusing
from osc_export.precision_marks import FLOAT32_PREFIX, Float32
from osc_featurize import featurize
from osc_featurize.tensors import layout
from osc_screen.inference.signatures import DOMAIN
from osc_screen.model.folder import CONDITIONS, ENCODER, OUTPUTS, PAIR_HEAD, PAIR_INPUTS, ROLES
from osc_screen.model.manifest import Manifest

Function = Callable[[Mapping[str, Tensor]], tuple[Tensor, ...]]

_DEFINITIONS: dict[str, onnx.FunctionProto] = {}
"""The fused operators' definitions are the same for every model, so each is traced once."""


class _Positional(nn.Module):
    def __init__(self, model: Exportable | None, function: Function, names: list[str]) -> None:
        super().__init__()
        self.model, self.function, self.names = model, function, names

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        return self.function(dict(zip(self.names, tensors, strict=True)))


def export_graphs(model: Exportable, manifest: Manifest) -> dict[str, onnx.ModelProto]:
    """Return the graphs by file name. Every tensor of the family is an input, read or not."""
    tensors = featurize(["c1ccccc1-c1ccccc1"], manifest.family).tensors
    # The exporter fixes a size that is 0 or 1 in the example, and may tie two that are equal.
    sizes = {axis: 17 + 2 * rank for rank, axis in enumerate(layout.sizes_of(tensors))}
    example = {name: torch.from_numpy(a) for name, a in layout.pad(tensors, sizes).items()}
    axes = [layout.LAYOUT[name].axes for name in example]
    if not manifest.has_head:
        return {ENCODER: _export(model, model.forward, example, axes, OUTPUTS)}
    roles = [vectors.detach() for vectors in model.encode_roles(example)]
    rows = dict(zip(PAIR_INPUTS, roles, strict=False))
    if manifest.conditions:
        rows[CONDITIONS] = torch.zeros(len(roles[0]), 2 * len(manifest.conditions))
    return {
        ENCODER: _export(model, model.encode_roles, example, axes, ROLES[: len(roles)]),
        PAIR_HEAD: _export(
            model, lambda v: model.join_roles(**v), rows, [["pairs"]] * len(rows), OUTPUTS
        ),
    }


def _export(
    model: Exportable,
    function: Function,
    example: Mapping[str, Tensor],
    axes: Sequence[Sequence[str]],
    outputs: Sequence[str],
) -> onnx.ModelProto:
    """Trace a function of the model, and add the definitions of the fused operators in it."""
    with fusing() as operators:
        proto = _trace(model, function, example, axes, outputs)
    for name, definition in operators.items():
        if name not in _DEFINITIONS:
            _DEFINITIONS[name] = _trace_definition(name, definition)
        proto.functions.append(_DEFINITIONS[name])
    return proto


def _trace_definition(name: str, definition: Callable[..., Tensor]) -> onnx.FunctionProto:
    example, axes = example_inputs(name)
    traced = _trace(None, lambda inputs: (definition(*inputs.values()),), example, axes, ["output"])
    return _as_function(name, traced)


def _as_function(name: str, traced: onnx.ModelProto) -> onnx.FunctionProto:
    """Turn the graph of an operator's definition into an ONNX function."""
    graph = traced.graph
    constants = [
        onnx.helper.make_node("Constant", [], [tensor.name], value=tensor)
        for tensor in graph.initializer
    ]
    inputs, outputs = ([value.name for value in side] for side in (graph.input, graph.output))
    nodes = [*constants, *graph.node]
    return onnx.helper.make_function(DOMAIN, name, inputs, outputs, nodes, traced.opset_import)


def _trace(
    model: Exportable | None,
    function: Function,
    example: Mapping[str, Tensor],
    axes: Sequence[Sequence[str]],
    outputs: Sequence[str],
) -> onnx.ModelProto:
    free = {axis: torch.export.Dim(axis) for names in axes for axis in names}
    shapes = tuple({at: free[axis] for at, axis in enumerate(names)} for names in axes)
    module = _Positional(model, function, list(example)).eval()
    log = logging.getLogger("torch.onnx")
    level = log.level
    log.setLevel(logging.ERROR)  # it reports every optional package that is not installed
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                module,
                tuple(example.values()),
                input_names=list(example),
                output_names=outputs,
                dynamic_shapes=(shapes,),
                opset_version=20,
                dynamo=True,
                verbose=False,
            )
    finally:
        log.setLevel(level)
    assert program is not None
    proto: onnx.ModelProto = program.model_proto
    _name_nodes(proto.graph, module)
    return proto


def _name_nodes(graph: onnx.GraphProto, module: nn.Module) -> None:
    """Marks the float32 parts, and drops the exporter's notes, which hold local file paths."""
    marked = [repr(name) for name, part in module.named_modules() if isinstance(part, Float32)]
    for number, node in enumerate(graph.node):
        notes = {note.key: note.value for note in node.metadata_props}
        scopes = notes.get("pkg.torch.onnx.name_scopes", "")
        prefix = FLOAT32_PREFIX if any(name in scopes for name in marked) else ""
        node.name = f"{prefix}{node.op_type}_{number}"
    for item in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        item.ClearField("metadata_props")
