"""How a network tells the exporter which of its functions to keep whole, as fused operators.

A fused operator is one node in the graph. The file also holds its definition in standard ONNX,
traced from the same function, so any runtime can run it. On a CPU, osc-screen has faster kernels.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, cast

import torch
from torch import Tensor

from osc_screen.inference.signatures import DOMAIN, HEADS, SIGNATURES, Argument, Signature

Definitions = dict[str, Callable[..., Tensor]]

_in_use: ContextVar[Definitions | None] = ContextVar("fused operators in use", default=None)


def fused[Function: Callable[..., Tensor]](function: Function) -> Function:
    """Mark the function that defines the operator of its name. Outside an export, nothing changes.

    The operator's inputs are the positional arguments. A call that does not fit the operator's
    signature is exported like any other code.
    """
    name = function.__name__
    signature = SIGNATURES[name]

    @functools.wraps(function)
    def call(*inputs: Tensor, **settings: Any) -> Tensor:
        in_use = _in_use.get()
        if in_use is None or settings.get("heads", HEADS) != HEADS:
            return function(*inputs, **settings)
        shape = _output_shape(signature, inputs)
        if shape is None:
            return function(*inputs, **settings)
        in_use[name] = functools.partial(function, **settings)
        return torch.onnx.ops.symbolic(
            f"{DOMAIN}::{name}", inputs, dtype=torch.float32, shape=shape, version=1
        )

    return cast(Function, call)


def _type_of(argument: Argument) -> torch.dtype:
    return torch.int32 if argument.is_indices else torch.float32


def _output_shape(signature: Signature, inputs: Sequence[Tensor]) -> list[int] | None:
    """Return None if the inputs do not have the signature's types and fixed sizes."""
    sizes: dict[str | int, int] = {}
    for argument, tensor in zip(signature.inputs, inputs, strict=True):
        if tensor.dtype != _type_of(argument):
            return None
        for axis, size in zip(argument.axes, tensor.shape, strict=True):
            if isinstance(axis, int) and size != axis:
                return None
            sizes[axis] = size
    return [axis if isinstance(axis, int) else sizes[axis] for axis in signature.output.axes]


@contextlib.contextmanager
def fusing() -> Iterator[Definitions]:
    """Make marked functions trace as single nodes, and collect those that do, by name."""
    in_use: Definitions = {}
    token = _in_use.set(in_use)
    try:
        yield in_use
    finally:
        _in_use.reset(token)


def example_inputs(name: str) -> tuple[dict[str, Tensor], list[list[str]]]:
    """Return inputs to trace an operator's definition with, and the names of their free axes."""
    sizes: dict[str | int, int] = {}
    example, free_axes = {}, []
    for number, argument in enumerate(SIGNATURES[name].inputs):
        shape = [
            axis if isinstance(axis, int) else sizes.setdefault(axis, 5 + 2 * len(sizes))
            for axis in argument.axes
        ]
        example[f"input_{number}"] = torch.zeros(shape, dtype=_type_of(argument))
        free_axes.append([axis for axis in argument.axes if isinstance(axis, str)])
    return example, free_axes
