"""A graph with fused operators is plain ONNX, and gives the same results without our kernels."""

import copy
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch

from osc_export.graph import export_graphs
from osc_export.probes import AWKWARD, oligomers
from osc_export.quantizing import to_fp16, to_int8
from osc_featurize import CURRENT_FAMILY, featurize
from osc_screen.inference import custom_operators, notices
from osc_screen.inference.onnx_runtime import cpu_session_options, ort
from osc_screen.inference.runner import PROVIDER, CpuRunner
from osc_screen.inference.signatures import DOMAIN, SIGNATURES
from osc_screen.model.folder import ENCODER, ModelFolder
from osc_train.fit.presets import fast_ringformer
from osc_train.networks.model import Model

TENSORS = featurize([*AWKWARD, *oligomers(30), "*c1ccc(*)s1", ""], CURRENT_FAMILY).tensors


@pytest.fixture(scope="module")
def exported():
    """A graph, and PyTorch's embeddings."""
    torch.manual_seed(0)
    architecture = fast_ringformer(layers=1)
    encoder = replace(architecture.encoder, conjugation=True)
    model = Model(replace(architecture, encoder=encoder)).eval()
    manifest = replace(ModelFolder.open("cep").manifest, family=CURRENT_FAMILY)
    with torch.no_grad():
        *_, expected = model({name: torch.from_numpy(array) for name, array in TENSORS.items()})
    return export_graphs(model, manifest)[ENCODER], expected.numpy()


def with_kernels(graph):
    return CpuRunner(graph.SerializeToString(), 1).run(TENSORS, ["embedding"])[0]


def test_any_runtime_can_run_the_file(exported):
    graph, expected = exported
    onnx.checker.check_model(graph, full_check=True)
    assert {function.name for function in graph.functions} == set(SIGNATURES)
    assert {node.domain for function in graph.functions for node in function.node} == {""}
    bare = ort.InferenceSession(graph.SerializeToString(), providers=[PROVIDER])
    np.testing.assert_allclose(bare.run(["embedding"], TENSORS)[0], expected, atol=1e-4)


def test_the_cpu_uses_its_kernels(exported, tmp_path):
    graph, expected = exported
    np.testing.assert_allclose(with_kernels(graph), expected, atol=1e-4)
    options = cpu_session_options()
    options.optimized_model_filepath = str(tmp_path / "as_run.onnx")
    ort.InferenceSession(graph.SerializeToString(), options, [PROVIDER])
    as_run = onnx.load(tmp_path / "as_run.onnx").graph.node
    assert {node.op_type for node in as_run if node.domain == DOMAIN} == set(SIGNATURES)


def test_without_the_kernels_it_warns_and_goes_on(exported, monkeypatch, tmp_path, caplog):
    graph, expected = exported
    notices.warn_once.cache_clear()
    monkeypatch.setattr(custom_operators, "__file__", str(tmp_path / "missing.so"))
    np.testing.assert_allclose(with_kernels(graph), expected, atol=1e-4)
    assert "results are the same, but slower" in caplog.text


def test_it_can_be_given_a_lower_precision(exported):
    graph, expected = exported
    scale = np.abs(expected).max()
    half, quantized = to_fp16(copy.deepcopy(graph)), to_int8(copy.deepcopy(graph), [TENSORS])
    np.testing.assert_allclose(with_kernels(half), expected, atol=0.01 * scale)
    np.testing.assert_allclose(with_kernels(quantized), expected, atol=0.15 * scale)
    bare = ort.InferenceSession(half.SerializeToString(), providers=[PROVIDER])
    np.testing.assert_allclose(bare.run(["embedding"], TENSORS)[0], expected, atol=0.01 * scale)
