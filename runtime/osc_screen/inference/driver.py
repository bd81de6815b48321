"""NVIDIA's driver, which says at once which GPUs there are."""

import ctypes
import sys
from typing import NamedTuple

NO_GPU_ERRORS = (34, 100)
"""What the driver answers if it is only a stub for linking, and if no GPU is visible."""


class GpuUnusable(Exception):
    """A GPU cannot be used. The argument is the reason, as a clause for a longer sentence."""


class Gpu(NamedTuple):
    """One of this machine's GPUs."""

    number: int
    name: str
    cuda_major: int
    """The newest major version of CUDA that its driver supports."""

    def __str__(self) -> str:
        return f"GPU {self.number} ({self.name})"


def load_driver() -> ctypes.CDLL:
    """Load the driver's library, or raise OSError."""
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")


def list_gpus() -> list[Gpu]:
    """Return the visible GPUs, or raise GpuUnusable if there is a driver that does not start."""
    try:
        driver = load_driver()
    except OSError:
        return []
    count, version = ctypes.c_int(), ctypes.c_int()
    error = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    if error in NO_GPU_ERRORS:
        return []
    if error:
        raise GpuUnusable(f"its driver fails with CUDA error {error} (check it with nvidia-smi)")
    driver.cuDriverGetVersion(ctypes.byref(version))
    gpus = []
    for number in range(count.value):
        handle, name = ctypes.c_int(), ctypes.create_string_buffer(256)
        driver.cuDeviceGet(ctypes.byref(handle), number)
        driver.cuDeviceGetName(name, len(name), handle)
        gpus.append(Gpu(number, name.value.decode(), version.value // 1000))
    return gpus
