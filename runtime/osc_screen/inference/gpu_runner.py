"""Runs a graph on a GPU, compares it with the CPU, and decides what happens when it fails."""

import threading
from collections.abc import Sequence

import numpy as np

from osc_featurize.tensors.layout import Tensors
from osc_featurize.tensors.selecting import select_molecules
from osc_screen.inference.cuda import is_out_of_memory, reason_for
from osc_screen.inference.driver import Gpu, GpuUnusable
from osc_screen.inference.notices import warn_once
from osc_screen.inference.onnx_runtime import ort
from osc_screen.inference.runner import Arrays, CpuRunner, DeviceFailure, OutOfDeviceMemory

COMPARED_GROWTH = 2
"""A batch is compared with the CPU if it is over this many times the largest compared so far."""


class GpuRunner:
    """A plain CUDA session that runs one batch at a time, while other threads prepare the next.

    No result leaves it until a batch of about that size has given the CPU's results. If the GPU
    fails and `may_hand_over` is set, the CPU takes that batch and all later ones.
    """

    def __init__(
        self,
        gpu: Gpu,
        session: ort.InferenceSession,
        cpu: CpuRunner,
        batch_atoms: int,
        tolerance: float,
    ) -> None:
        self.device, self.batch_atoms = f"cuda:{gpu.number}", batch_atoms
        self.may_hand_over = False
        self._gpu, self._session, self._cpu, self._tolerance = gpu, session, cpu, tolerance
        self._largest_compared = 0
        self._lock = threading.Lock()

    def run(self, tensors: Tensors, outputs: Sequence[str]) -> Arrays:
        """Compute `outputs`, or raise OutOfDeviceMemory to ask for a smaller batch."""
        with self._lock:
            if self.device != self._cpu.device:
                try:
                    return self._run_on_gpu(tensors, outputs)
                except GpuUnusable as problem:
                    self._give_up(problem)
        return self._cpu.run(tensors, outputs)

    def try_out(self, tensors: Tensors) -> None:
        """Raise GpuUnusable unless the GPU gives the CPU's results for one molecule."""
        self._run_on_gpu(tensors, self._cpu.outputs)
        self._largest_compared = 0  # the first real batch is compared, however small it is

    def _run_on_gpu(self, tensors: Tensors, outputs: Sequence[str]) -> Arrays:
        try:
            results: Arrays = self._session.run(outputs, self._cpu.inputs_from(tensors))
        except Exception as error:  # ONNX Runtime's exceptions share no other base
            molecules = tensors["molecule_rings"].shape[1]
            if is_out_of_memory(error) and molecules > 1:
                raise OutOfDeviceMemory from error
            raise GpuUnusable(reason_for(error)) from error
        size = int(np.count_nonzero(tensors["group_atoms"]))
        if size > COMPARED_GROWTH * self._largest_compared:
            self._compare_with_cpu(results, tensors, outputs, size)
            self._largest_compared = size
        return results

    def _compare_with_cpu(
        self, results: Arrays, tensors: Tensors, outputs: Sequence[str], atom_count: int
    ) -> None:
        """Recompute evenly spaced rows, about one CPU batch of them, and compare `results`."""
        row_count = tensors["molecule_rings"].shape[1]
        sample_size = min(row_count, 2 + row_count * self._cpu.batch_atoms // atom_count)
        rows = np.linspace(0, row_count - 1, sample_size).round().astype(np.intp)
        cpu_results = self._cpu.run(select_molecules(tensors, rows), outputs)
        tolerance = self._tolerance
        for actual, expected in zip(results, cpu_results, strict=True):
            if not np.allclose(actual[rows], expected, tolerance / 10, tolerance, equal_nan=True):
                raise GpuUnusable("it gives other results than the CPU")

    def _give_up(self, problem: GpuUnusable) -> None:
        if not self.may_hand_over:
            raise DeviceFailure(
                f"{self._gpu} failed because {problem}; go on with the device cpu "
                "(for a run into a file: --resume --device cpu)"
            ) from problem
        warn_once(f"{self._gpu} failed because {problem}; the CPU takes over, and no row is lost")
        self.device, self.batch_atoms = self._cpu.device, self._cpu.batch_atoms
