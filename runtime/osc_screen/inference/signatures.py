"""The fused operators that an exported graph may hold, and the shapes that they take.

An operator's name and meaning are part of the model format: to change one, give it a new name.
"""

from typing import NamedTuple

DOMAIN = "osc_screen"
"""The operators' ONNX domain."""

WIDTH, HEADS = 32, 4
"""The fast networks' sizes. A network of other sizes is exported without fused operators."""

SCORE_LIMIT = 40.0
"""Attention scores are clamped to this, since shifting them by their maximum would cost a pass."""


class Argument(NamedTuple):
    """An input or output. An axis has a fixed size, or a name for one that may vary."""

    axes: tuple[str | int, ...]
    is_indices: bool = False
    """Indices are int32, and all else is float32."""


class Signature(NamedTuple):
    """An operator's inputs and its one output. Axes of the same name have the same size."""

    inputs: tuple[Argument, ...]
    output: Argument


def _states(rows: str) -> Argument:
    return Argument((rows, WIDTH))


_TABLE = Argument(("slots", "targets"), is_indices=True)
_FOR_EACH_LINK = Argument(("links",), is_indices=True)
_SQUARE, _BIAS = Argument((WIDTH, WIDTH)), Argument((WIDTH,))

SIGNATURES = {
    "table_sum": Signature((_states("sources"), _TABLE), _states("targets")),
    "table_max": Signature((_states("sources"), _TABLE), _states("targets")),
    "gine_messages": Signature(
        (_states("sources"), _states("kinds"), _TABLE, _TABLE), _states("targets")
    ),
    "lean_ring_layer": Signature(
        (
            *(_states("targets"), _states("sources"), _states("kinds"), _states("links")),
            *(_FOR_EACH_LINK, _FOR_EACH_LINK, _FOR_EACH_LINK, _TABLE),
            *(_SQUARE, Argument((2 * WIDTH, WIDTH)), _BIAS, _SQUARE, _BIAS),
        ),
        _states("targets"),
    ),
}
