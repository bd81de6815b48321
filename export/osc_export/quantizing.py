"""Rewrites a float32 graph for a lower precision. The parts marked as float32 stay so."""

import contextlib
import copy
import io
import logging
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import onnx

import osc_screen.inference.onnx_runtime  # noqa: F401  (before any of its subpackages)
from osc_export.precision_marks import FLOAT32_PREFIX
from osc_featurize.tensors.layout import Tensors
from osc_screen.inference.signatures import DOMAIN


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """These tools print, and advise through the root logger."""
    logging.disable(logging.WARNING)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)


def to_fp16(graph: onnx.ModelProto) -> onnx.ModelProto:
    """Convert a graph to float16. Its inputs and outputs keep their types."""
    from onnxruntime.transformers.onnx_model import OnnxModel

    kept = [
        node.name
        for node in graph.graph.node
        if node.name.startswith(FLOAT32_PREFIX) or node.domain == DOMAIN  # a fused operator
    ]
    inputs = copy.deepcopy(list(graph.graph.input))
    model = OnnxModel(graph)
    with _quietly():
        model.convert_float_to_float16(
            use_symbolic_shape_infer=False, keep_io_types=True, node_block_list=kept
        )
        model.topological_sort()
    converted: onnx.ModelProto = model.model
    del converted.graph.input[:]  # the unused ones were pruned
    converted.graph.input.extend(inputs)
    return converted


class _Calibration:
    def __init__(self, batches: Iterable[Tensors]) -> None:
        self._batches = iter(batches)

    def get_next(self) -> Tensors | None:
        return next(self._batches, None)


def to_int8(graph: onnx.ModelProto, batches: Iterable[Tensors]) -> onnx.ModelProto:
    """Quantize statically: scales taken from each batch would make a row depend on its others."""
    from onnxruntime import quantization

    weights = {tensor.name for tensor in graph.graph.initializer}
    layers = [
        node.name
        for node in graph.graph.node
        if node.op_type == "Gemm" and node.input[1] in weights
        if not node.name.startswith(FLOAT32_PREFIX)
    ]
    with tempfile.TemporaryDirectory() as folder, _quietly():
        path = Path(folder, "int8.onnx")
        quantization.quantize_static(
            graph,
            path,
            _Calibration(batches),
            nodes_to_quantize=layers,
            op_types_to_quantize=["Gemm"],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # or sums overflow on processors without VNNI
            extra_options={"OpTypesToExcludeOutputQuantization": ["Gemm"]},
        )
        return onnx.load(path)
