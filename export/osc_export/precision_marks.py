"""How a network tells the exporter which of its parts must keep their precision."""

from typing import Any

import torch
from torch import Tensor, nn

FLOAT32_PREFIX = "float32/"
"""Starts the name of every ONNX node that came from such a part."""


class Float32(nn.Module):
    """A module that computes in float32 in a model of any precision, and in mixed training."""

    def __call__(self, *arguments: Any) -> Any:
        """Run the module in float32, whatever the precision around it."""
        devices = [name for name in ("cuda", "cpu") if torch.is_autocast_enabled(name)]
        if not devices:
            return super().__call__(*arguments)
        with torch.autocast(devices[0], enabled=False):
            return super().__call__(*map(_as_float32, arguments))


def _as_float32(argument: Any) -> Any:
    if isinstance(argument, list):
        return list(map(_as_float32, argument))
    is_float = isinstance(argument, Tensor) and argument.is_floating_point()
    return argument.float() if is_float else argument
