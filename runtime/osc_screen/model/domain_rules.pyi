from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from osc_featurize import Batch
from osc_screen.model.domain import Domain

class DomainCheck:
    def __init__(self, domains: Sequence[Domain]) -> None: ...
    def codes(self, batch: Batch) -> NDArray[np.int32]: ...
    def novelty(self, batch: Batch) -> NDArray[np.float64]: ...
