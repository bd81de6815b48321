"""What the rest of the program needs from a device, and how a CPU provides it."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from osc_featurize.tensors.layout import Tensors
from osc_screen.errors import ScreenError
from osc_screen.inference.onnx_runtime import cpu_session_options, ort
from osc_screen.parallel import Pool

PROVIDER = "CPUExecutionProvider"
MOST_BYTES_COPIED = 16 << 20

Arrays = list[NDArray[np.float32]]


class OutOfDeviceMemory(MemoryError):
    """A batch of several molecules does not fit on the device, though a smaller one may."""


class DeviceFailure(ScreenError):
    """The device failed in mid-run. The rows that it gave until then are worth keeping."""


class Runner(Protocol):
    """A graph that is loaded on a device."""

    device: str
    batch_atoms: int
    """How many atoms a batch should have."""

    def run(self, tensors: Tensors, outputs: Sequence[str]) -> Arrays:
        """Compute the named outputs for a batch. Many threads may call this at once."""


class CpuRunner:
    """Runs a graph on the calling thread."""

    device = "cpu"

    def __init__(self, graph: bytes, batch_atoms: int) -> None:
        self.batch_atoms = batch_atoms
        # Sessions that share no memory run faster side by side, but each holds the weights again.
        open_session = partial(ort.InferenceSession, graph, cpu_session_options(), [PROVIDER])
        self._sessions = Pool(open_session)
        with self._sessions.borrow() as session:
            self.input_widths = {tensor.name: tensor.shape[-1] for tensor in session.get_inputs()}
            self.outputs = [tensor.name for tensor in session.get_outputs()]
        self._shared = session if len(graph) > MOST_BYTES_COPIED else None

    def inputs_from(self, tensors: Tensors) -> Tensors:
        """Pick the tensors that the graph takes, since a batch may hold newer ones too."""
        return {name: tensors[name] for name in self.input_widths}

    def run(self, tensors: Tensors, outputs: Sequence[str]) -> Arrays:
        """Compute the named outputs for a batch."""
        inputs = self.inputs_from(tensors)
        with nullcontext(self._shared) if self._shared else self._sessions.borrow() as session:
            results: Arrays = session.run(outputs, inputs)
        return results
