"""Opens a session with ONNX Runtime's CUDA provider, and makes sure that it is the one in use."""

import contextlib
import io
import re

from osc_screen.inference.driver import Gpu, GpuUnusable
from osc_screen.inference.onnx_runtime import FATAL_SEVERITY, ort, session_options

PROVIDER = "CUDAExecutionProvider"


def open_cuda_session(graph: bytes, gpu: Gpu) -> ort.InferenceSession:
    """Load the graph onto a GPU, or raise GpuUnusable."""
    if PROVIDER not in ort.get_available_providers():
        raise GpuUnusable("this ONNX Runtime has no CUDA (onnxruntime-gpu has, on x86-64)")
    needed = int(ort.cuda_version.partition(".")[0])
    if gpu.cuda_major < needed:
        raise GpuUnusable(
            f"its driver supports CUDA {gpu.cuda_major} and ONNX Runtime needs {needed} "
            "(update the driver)"
        )
    # ONNX Runtime prints its failures and goes on with the CPU, so we look first and ask after.
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        ort.preload_dlls()
    if missing := re.search(r"Failed to load (\S+):", printed.getvalue()):
        raise GpuUnusable(
            f"NVIDIA's library {missing[1]} is missing (install the extra: pip install '.[cuda]')"
        )
    # TF32 keeps three digits, and results must be within 0.001 of the CPU's.
    providers = [(PROVIDER, {"device_id": gpu.number, "use_tf32": 0})]
    # The provider writes to ONNX Runtime's process-wide logger, which session options do not cover.
    ort.set_default_logger_severity(FATAL_SEVERITY)
    try:
        session = ort.InferenceSession(graph, session_options(), providers, enable_fallback=False)
    except Exception as error:  # ONNX Runtime's exceptions share no other base
        raise GpuUnusable(reason_for(error)) from error
    if PROVIDER not in session.get_providers():
        raise GpuUnusable("ONNX Runtime could not start CUDA (check the driver with nvidia-smi)")
    return session


def is_out_of_memory(error: Exception) -> bool:
    """Tell whether an error of ONNX Runtime's means that the GPU's memory is full."""
    signs = "out of memory|Failed to allocate|ALLOC_FAILED|Available memory of"
    return re.search(signs, str(error)) is not None


def reason_for(error: Exception) -> str:
    """Say in one clause what an error of ONNX Runtime's, often many lines of C++, comes to."""
    text = " ".join(str(error).split())
    if is_out_of_memory(error):
        return "it has too little free memory"
    if re.search("no kernel image|NoKernelImage", text):
        return "ONNX Runtime has no code for this generation of card"
    failure = re.search(r"(CUDA|CUBLAS|CUDNN) failure \d+: [^;]+", text)
    return f"ONNX Runtime reports {failure[0].strip() if failure else text[:300]!r}"
