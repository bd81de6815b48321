import ctypes
import re

import numpy as np
import pytest

from osc_export.probes import AWKWARD, oligomers
from osc_screen import Screener, ScreenError
from osc_screen.inference import cuda, devices, driver, notices
from osc_screen.inference.driver import Gpu, GpuUnusable, list_gpus
from osc_screen.inference.onnx_runtime import ort, session_options
from osc_screen.inference.runner import CpuRunner, DeviceFailure

SMILES = [*oligomers(1500), *AWKWARD, "", "C1CC"]
CARD = Gpu(0, "Test Card", 99)
LOST = "cuda_call.cc:123 bool CudaCall()\nCUDA failure 719: unspecified launch failure ; GPU=0 ; x"
needs_gpu = pytest.mark.skipif(not list_gpus(), reason="no GPU")
needs_no_gpu = pytest.mark.skipif(bool(list_gpus()), reason="there is a GPU")


class PretendGpu:
    """A CPU session in the place of a CUDA one. `fault` sees each batch's results first."""

    def __init__(self):
        self.fault = lambda results: None
        self.batch_sizes = []

    def open(self, graph, _gpu):
        self.session = ort.InferenceSession(graph, session_options(), ["CPUExecutionProvider"])
        return self

    def run(self, outputs, inputs):
        results = self.session.run(outputs, inputs)
        self.fault(results)
        self.batch_sizes.append(len(results[0]))
        return results

    def fail_when(self, applies, message):
        def fault(results):
            if applies(len(results[0])):
                raise RuntimeError(message)

        self.fault = fault


@pytest.fixture(autouse=True)
def _forget_warnings():
    notices.warn_once.cache_clear()


@pytest.fixture
def gpu(monkeypatch):
    pretend = PretendGpu()
    monkeypatch.setattr(devices, "list_gpus", lambda: [CARD])
    monkeypatch.setattr(devices, "open_cuda_session", pretend.open)
    monkeypatch.setitem(devices.GPU_ATOMS, True, 4000)
    return pretend


def assert_same(screener, cep, smiles=SMILES):
    ours, expected = screener.predict(smiles), cep.predict(smiles)
    assert ours["status"] == expected["status"]
    np.testing.assert_allclose(ours["homo"], expected["homo"], atol=1e-3, rtol=0)


def test_a_gpu_that_works_is_used_in_silence(gpu, cep, caplog):
    screener = Screener("cep", "auto", threads=3)
    assert_same(screener, cep)
    assert screener.device == "cuda:0"
    assert sum(gpu.batch_sizes) >= len(SMILES)
    assert not caplog.messages


def test_low_memory_halves_the_batch(gpu, cep):
    gpu.fail_when(lambda rows: rows > 40, "Failed to allocate memory for requested buffer")
    screener = Screener("cep", "cuda", threads=2)
    assert_same(screener, cep)
    assert screener.device == "cuda:0"
    assert max(gpu.batch_sizes) > 10


def test_memory_that_runs_out_for_good_is_a_failure(gpu, cep):
    strict, lenient = Screener("cep", "cuda"), Screener("cep", "auto")
    gpu.fail_when(lambda rows: True, "CUDA failure 2: out of memory")
    with pytest.raises(DeviceFailure, match="too little free memory"):
        strict.predict(SMILES)
    assert_same(lenient, cep)


def test_a_gpu_that_is_wrong_only_on_real_batches_gives_no_row(gpu, cep, caplog):
    def spoil(results):
        results[0][20:] += 0.01

    gpu.fault = spoil
    with pytest.raises(DeviceFailure, match="other results than the CPU"):
        Screener("cep", "cuda").predict(SMILES)
    screener = Screener("cep", "auto", threads=3)
    assert screener.device == "cuda:0"
    assert_same(screener, cep, SMILES[:3])
    assert_same(screener, cep)
    assert screener.device == "cpu"
    assert "other results than the CPU" in caplog.text


def test_a_large_gpu_batch_is_compared_on_a_sample_that_includes_its_last_row(gpu, monkeypatch):
    monkeypatch.setitem(devices.CPU_ATOMS, True, 200)
    cpu_row_counts, run_on_cpu = [], CpuRunner.run

    def count_rows(runner, tensors, outputs):
        cpu_row_counts.append(tensors["molecule_rings"].shape[1])
        return run_on_cpu(runner, tensors, outputs)

    def corrupt_last_row(results):
        results[0][-1] += 0.01

    monkeypatch.setattr(CpuRunner, "run", count_rows)
    Screener("cep", "cuda", threads=1).predict(SMILES)
    assert max(cpu_row_counts) < max(gpu.batch_sizes) / 5
    screener = Screener("cep", "cuda", threads=1)
    gpu.fault = corrupt_last_row
    with pytest.raises(DeviceFailure, match="other results than the CPU"):
        screener.predict(SMILES)


def test_under_auto_the_cpu_takes_over_in_mid_run(gpu, cep, caplog):
    gpu.fail_when(lambda _: len(gpu.batch_sizes) > 4, LOST)
    screener = Screener("cep", "auto", threads=3)
    assert_same(screener, cep)
    assert (screener.device, len(gpu.batch_sizes)) == ("cpu", 5)
    assert caplog.messages == [
        "GPU 0 (Test Card) failed because ONNX Runtime reports 'CUDA failure 719: unspecified "
        "launch failure'; the CPU takes over, and no row is lost"
    ]


@pytest.mark.usefixtures("small_blocks")
def test_under_cuda_a_failure_is_one_sentence_and_the_cpu_resumes(gpu, screen, tmp_path):
    (tmp_path / "in.smi").write_text("\n".join(SMILES[:300]))
    words = "in.smi", "--threads", 1, "-o", "out.csv"
    gpu.fail_when(lambda _: len(gpu.batch_sizes) > 10, LOST)
    [message] = screen(*words, "--device", "cuda", status=1).stderr.splitlines()
    assert re.fullmatch(r"Error: GPU 0 \(Test Card\) failed .* --resume --device cpu\)", message)
    assert "resumed after" in screen(*words, "--resume", "--device", "cpu").stderr
    assert (tmp_path / "out.csv").read_text() == screen("in.smi").stdout


def test_a_gpu_that_is_not_used_is_named_once_with_the_reason(gpu, caplog):
    gpu.fail_when(lambda _: True, "cudaErrorNoKernelImageForDevice: no kernel image is available")
    assert Screener("cep", "auto").device == Screener("cep", "auto").device == "cpu"
    [message] = caplog.messages
    assert message.startswith("GPU 0 (Test Card) is not used because ONNX Runtime has no code")
    with pytest.raises(ScreenError, match=r"Test Card.*generation of card; use the device cpu"):
        Screener("cep", "cuda")
    with pytest.raises(ScreenError, match="no GPU 3"):
        Screener("cep", "cuda:3")


class PretendDriver:
    def __init__(self, error):
        self.cuInit = lambda _flags: error
        self.cuDeviceGetCount = lambda count: self._store(count, 2)
        self.cuDriverGetVersion = lambda version: self._store(version, 12040)
        self.cuDeviceGet = self._store
        self.cuDeviceGetName = lambda name, _size, handle: ctypes.memmove(
            name, b"Card %d" % handle.value, 6
        )

    def _store(self, reference, value):
        ctypes.cast(reference, ctypes.POINTER(ctypes.c_int))[0] = value
        return 0


def test_the_driver_names_the_cards_or_its_fault(monkeypatch, caplog):
    monkeypatch.setattr(driver, "load_driver", lambda: PretendDriver(0))
    assert list_gpus() == [Gpu(0, "Card 0", 12), Gpu(1, "Card 1", 12)]
    monkeypatch.setattr(driver, "load_driver", lambda: PretendDriver(100))
    assert Screener("cep", "auto").device == "cpu"
    assert not caplog.messages
    monkeypatch.setattr(driver, "load_driver", lambda: PretendDriver(803))
    assert Screener("cep", "auto").device == "cpu"
    assert "its driver fails with CUDA error 803" in caplog.text


@pytest.mark.skipif(cuda.PROVIDER not in ort.get_available_providers(), reason="built without CUDA")
def test_an_old_driver_is_named_as_the_reason():
    with pytest.raises(GpuUnusable, match="driver supports CUDA 11 and ONNX Runtime needs"):
        cuda.open_cuda_session(b"", Gpu(0, "Test Card", 11))


@needs_no_gpu
def test_without_a_gpu_auto_is_the_cpu_and_cuda_fails(caplog):
    assert Screener("cep", "auto").device == "cpu"
    assert not caplog.messages
    with pytest.raises(ScreenError, match="no NVIDIA GPU"):
        Screener("cep", "cuda")
    with pytest.raises(ScreenError, match="unknown device 'gpu'"):
        Screener("cep", "gpu")


@needs_no_gpu
def test_cuda_that_does_not_start_is_never_silently_the_cpu(monkeypatch, caplog, capfd):
    monkeypatch.setattr(devices, "list_gpus", lambda: [CARD])
    with pytest.raises(ScreenError, match="cannot be used because"):
        Screener("cep", "cuda")
    assert Screener("cep", "auto").device == "cpu"
    assert "GPU 0 (Test Card) is not used because" in caplog.text
    assert capfd.readouterr() == ("", "")


@needs_gpu
def test_a_gpu_agrees_with_the_cpu(cep):
    on_gpu = Screener("cep", "cuda")
    assert on_gpu.device == "cuda:0"
    for smiles in (SMILES, SMILES[::-1], SMILES[:1], SMILES[1:2], []):
        assert_same(on_gpu, cep, smiles)
    blocks, linkers = ["O=Cc1cc(C=O)cc(C=O)c1"], ["NCCN", "NC1CCCCC1N", "Nc1ccc(N)cc1"]
    grids = (Screener("cage", device).grid(blocks, linkers) for device in ("cuda", "cpu"))
    np.testing.assert_allclose(*(grid["p_collapsed"] for grid in grids), atol=1e-3)
