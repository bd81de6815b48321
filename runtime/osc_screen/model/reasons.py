"""Why a molecule is out of a model's domain, and how a reason and its detail make one code."""

from enum import IntEnum
from typing import Any

_DETAIL_BITS = 16


class Reason(IntEnum):
    """The reasons, in rising order of precedence."""

    NONE = 0
    FAR = 1
    ENVIRONMENT = 2
    BOND = 3
    INSOLUBLE = 4
    SIZE = 5
    ROLE = 6
    BROKEN_BACKBONE = 7
    CONJUGATION = 8
    NO_POLYMER = 9
    POLYMER = 10
    RADICAL = 11
    FRAGMENTS = 12
    ELEMENT = 13

    def code(self, detail: Any = 0) -> Any:
        """Return the code for this reason with a detail, such as an element, or an array of them.

        Of two codes, the larger has precedence.
        """
        return self.value << _DETAIL_BITS | detail


def reason_of(codes: Any) -> Any:
    """Return the number of the Reason in a code, or in each of an array of codes."""
    return codes >> _DETAIL_BITS


def detail_of(code: int) -> int:
    """Return the detail that a code holds beside its reason."""
    return code & (1 << _DETAIL_BITS) - 1
