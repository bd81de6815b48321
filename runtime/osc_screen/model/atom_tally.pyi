from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from osc_featurize import Batch
from osc_screen.model.atom_rules import AtomRules

class AtomTally:
    def __init__(self, rules: Sequence[AtomRules]) -> None: ...
    def count(self, batch: Batch) -> NDArray[Any]: ...
