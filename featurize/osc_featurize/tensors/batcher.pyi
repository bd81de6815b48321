from typing import Any

import numpy as np
from numpy.typing import NDArray

from osc_featurize.tensors.builder import Builder
from osc_featurize.tensors.layout import Tensors

class Batcher:
    def __init__(self, builder: Builder) -> None: ...
    def read(
        self, text: NDArray[np.uint8], offsets: NDArray[np.int64], max_atoms: float
    ) -> tuple[Tensors, list[NDArray[np.uint64]], NDArray[Any], dict[int, str]]: ...
