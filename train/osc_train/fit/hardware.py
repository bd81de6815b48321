"""The device and the number of threads that PyTorch works with."""

import contextlib
import re
from collections.abc import Iterator

import torch

from osc_screen.errors import ScreenError, WrongCall

NARROWEST_TO_SPLIT = 128
"""A narrower network's operations are over before a second thread has woken up to help."""
MOST_TASKS = 4
"""More threads would wait for the GIL, which each takes between two operations."""

_chosen: torch.device | None = None


def best_device() -> torch.device:
    """Return the device that `use_hardware` chose, or else a GPU if there is one."""
    return _chosen or torch.device("cuda" if torch.cuda.is_available() else "cpu")


def use_hardware(device: str = "auto", threads: int | None = None) -> torch.device:
    """Set the device and the threads for this process, and return the device.

    `device` is auto, cpu, cuda or cuda:N. Without `threads`, PyTorch keeps the number that it has,
    which at first is one for each core.
    """
    global _chosen
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise WrongCall(f"there is no device {device!r}; choose auto, cpu, cuda or cuda:N")
    if threads is not None and threads < 1:
        raise WrongCall("threads must be at least 1")
    if device.startswith("cuda") and (torch.device(device).index or 0) >= torch.cuda.device_count():
        raise ScreenError(f"PyTorch finds no GPU {device}; use --device cpu")
    if threads:
        torch.set_num_threads(threads)
    _chosen = None if device == "auto" else torch.device(device)
    return best_device()


@contextlib.contextmanager
def threads_for(width: int, device: torch.device) -> Iterator[int]:
    """Give each operation of a narrow network one thread, and yield how many tasks may run at once.

    A wide network's operations are split between all the threads, so its tasks take turns.
    """
    threads = torch.get_num_threads()
    if device.type != "cpu" or width >= NARROWEST_TO_SPLIT:
        yield 1
        return
    torch.set_num_threads(1)
    try:
        yield min(threads, MOST_TASKS)
    finally:
        torch.set_num_threads(threads)
