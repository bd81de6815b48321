import numpy as np
from numpy.typing import NDArray

MOLECULE_CONJUGATION_FEATURES: int
RING_CONJUGATION_FEATURES: int

def ring_conjugation(types: NDArray[np.uint64]) -> NDArray[np.float32]: ...
