"""The CPU's kernels against the PyTorch functions that define them."""

import numpy as np
import onnx
import pytest
import torch

from osc_screen.inference import custom_operators
from osc_screen.inference.runner import CpuRunner
from osc_screen.inference.signatures import DOMAIN, HEADS, SIGNATURES, WIDTH
from osc_train.networks import attention, convolution, tables

DEFINITIONS = {
    "table_sum": tables.table_sum,
    "table_max": tables.table_max,
    "gine_messages": lambda *inputs: convolution.gine_messages(
        *inputs, conv=convolution.Convolution("gine", WIDTH, 1).conv
    ),
    "lean_ring_layer": lambda *inputs: attention.lean_ring_layer(
        *inputs, heads=HEADS, attend=attention.Attend()
    ),
}
SIZES = {"sources": 9, "kinds": 5, "targets": 101}
"""There are more targets than two of the ring layer's tiles hold."""
LINK_TARGETS = 6


@pytest.fixture(params=[4, 8, 16])
def each_processor(request):
    custom_operators.choose_kernels(request.param)
    yield
    custom_operators.choose_kernels()


def run_kernel(name, inputs):
    """The graph has no definition of the operator, so only a kernel can run it."""
    named = {f"input_{number}": array for number, array in enumerate(inputs)}
    declared = [
        onnx.helper.make_tensor_value_info(
            key, onnx.helper.np_dtype_to_tensor_dtype(array.dtype), [None] * array.ndim
        )
        for key, array in named.items()
    ]
    output = onnx.helper.make_tensor_value_info("output", onnx.TensorProto.FLOAT, None)
    node = onnx.helper.make_node(name, list(named), ["output"], domain=DOMAIN)
    opsets = [onnx.helper.make_opsetid("", 20), onnx.helper.make_opsetid(DOMAIN, 1)]
    graph = onnx.helper.make_graph([node], name, declared, [output])
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10)
    return CpuRunner(model.SerializeToString(), 1).run(named, ["output"])[0]


def random_inputs(name, slots):
    """Return inputs, and for each array of indices the first that is out of range.

    Tables have empty slots anywhere, and one column with nothing in it.
    """
    rng = np.random.default_rng(slots)
    is_filled = rng.random((slots, SIZES["targets"])) < 0.6
    is_filled[:, 3] = False
    sizes = SIZES | {"links": is_filled.sum()}
    inputs = {
        number: rng.normal(0, 0.3, [sizes.get(a, a) for a in argument.axes]).astype(np.float32)
        for number, argument in enumerate(SIGNATURES[name].inputs)
        if not argument.is_indices
    }
    if name == "lean_ring_layer":
        table = np.zeros(is_filled.shape, np.int32)
        table[is_filled] = 1 + np.arange(sizes["links"])
        limits = {4: sizes["sources"], 5: sizes["kinds"]}
        inputs |= {at: rng.integers(0, n, sizes["links"], np.int32) for at, n in limits.items()}
        inputs |= {LINK_TARGETS: is_filled.nonzero()[1].astype(np.int32), 7: table}
        limits[7] = sizes["links"] + 1
    else:
        limits = {len(inputs) + at: len(array) + 1 for at, array in inputs.items()}
        for at, limit in limits.items():
            inputs[at] = rng.integers(1, limit, is_filled.shape, np.int32) * is_filled
    return [inputs[at] for at in sorted(inputs)], limits


def assert_agreement(name, inputs, tolerance):
    expected = DEFINITIONS[name](*map(torch.from_numpy, inputs)).numpy()
    np.testing.assert_allclose(run_kernel(name, inputs), expected, atol=tolerance)


@pytest.mark.usefixtures("each_processor")
@pytest.mark.parametrize("slots", [1, 3, 13])
@pytest.mark.parametrize("name", SIGNATURES)
def test_a_kernel_gives_what_its_definition_gives(name, slots):
    assert_agreement(name, random_inputs(name, slots)[0], 1e-5)


@pytest.mark.usefixtures("each_processor")
@pytest.mark.parametrize("factor", [100, 1000])
def test_the_ring_layer_follows_scores_up_to_their_limit_and_beyond(factor):
    inputs, _ = random_inputs("lean_ring_layer", 5)
    inputs[8] *= factor  # the query's matrix
    assert_agreement("lean_ring_layer", inputs, 1e-4)


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_kernel_refuses_to_read_outside_its_inputs(name):
    for number, argument in enumerate(SIGNATURES[name].inputs):
        inputs, limits = random_inputs(name, 13)
        if not argument.is_indices:
            inputs[number] = inputs[number][..., 1:].copy()
            with pytest.raises(Exception, match="wrong size"):
                run_kernel(name, inputs)
        for index in (-1, limits[number]) if number in limits else ():
            inputs[number].flat[-1] = index
            with pytest.raises(Exception, match="out of range"):
                run_kernel(name, inputs)
