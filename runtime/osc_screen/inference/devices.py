"""Chooses the device. A GPU is used only after it has given the CPU's results."""

import re

from osc_featurize import Featurizer, Texts
from osc_screen.errors import ScreenError, WrongCall
from osc_screen.inference.cuda import open_cuda_session
from osc_screen.inference.driver import Gpu, GpuUnusable, list_gpus
from osc_screen.inference.gpu_runner import GpuRunner
from osc_screen.inference.notices import warn_once
from osc_screen.inference.runner import CpuRunner, Runner
from osc_screen.model.manifest import Manifest

# Atoms in a batch, by whether equal atoms are merged. Merging gains from larger batches until the
# cache is full; a network that keeps every atom holds far more for each.
CPU_ATOMS = {True: 300_000, False: 2_000}
GPU_ATOMS = {True: 400_000, False: 64_000}

TRIAL = ["c1csc(-c2ccc(-c3cccs3)c3nsnc23)c1"]
TOLERANCE = {"fp32": 1e-3, "fp16": 0.1, "int8": 0.1}


def gpu_number(device: str) -> int:
    """Return the number of the GPU that a device's name asks for, and refuse an unknown name."""
    match = re.fullmatch(r"auto|cpu|cuda(?::(\d+))?", device)
    if not match:
        raise WrongCall(f"unknown device {device!r}; choose auto, cpu, cuda or cuda:N")
    return int(match[1] or 0)


def open_runner(graph: bytes, device: str, manifest: Manifest) -> Runner:
    """Load a graph on `device`: auto, cpu, cuda or cuda:N.

    Under auto, a GPU that is there but does not work is named in a warning, and the CPU is used.
    """
    number = gpu_number(device)
    cpu = CpuRunner(graph, CPU_ATOMS[manifest.merge_atoms])
    if device == "cpu":
        return cpu
    name = "the GPU"
    try:
        gpus = list_gpus()
        if number < len(gpus):
            name = str(gpus[number])
            runner = _try_gpu(gpus[number], graph, cpu, manifest)
            runner.may_hand_over = device == "auto"
            return runner
    except GpuUnusable as problem:
        if device != "auto":
            raise ScreenError(
                f"{name} cannot be used because {problem}; use the device cpu"
            ) from problem
        warn_once(f"{name} is not used because {problem}; the CPU does the work")
        return cpu
    if device == "auto":
        return cpu
    if gpus:
        raise ScreenError(f"there is no GPU {number}; this machine's are 0 to {len(gpus) - 1}")
    raise ScreenError("no NVIDIA GPU with a working driver was found; use the device cpu")


def _try_gpu(gpu: Gpu, graph: bytes, cpu: CpuRunner, manifest: Manifest) -> GpuRunner:
    batch_atoms, tolerance = GPU_ATOMS[manifest.merge_atoms], TOLERANCE[manifest.precision]
    runner = GpuRunner(gpu, open_cuda_session(graph, gpu), cpu, batch_atoms, tolerance)
    trial = Featurizer(manifest.family, manifest.merge_atoms).batch(Texts.of(TRIAL))
    runner.try_out(trial.tensors)
    return runner
