"""The part of a domain that concerns single atoms, in the form in which it is looked up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]

NO_KEYS: Keys = np.empty(0, np.uint64)


class AtomRules(NamedTuple):
    """These are the elements, bonds and environments that a domain knows."""

    elements: Sequence[int] = ()
    bonds: Sequence[int] | None = None
    """Each is the code that `domain.bonds_of` gives. None allows all."""
    strict_radius: int | None = None
    strict_keys: Keys = NO_KEYS
    novelty_keys: Keys = NO_KEYS
    other_role_keys: Keys = NO_KEYS
    role_keys: Keys = NO_KEYS
    role_weights: Sequence[int] = ()
