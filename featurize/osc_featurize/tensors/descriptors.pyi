import numpy as np
from numpy.typing import NDArray

ATOM_FEATURES: int
RING_COMPOSITION_FEATURES: int
RING_DEGREES: int
LINK_FEATURES: int

def atom_features(types: NDArray[np.uint64]) -> NDArray[np.float32]: ...
def ring_features(types: NDArray[np.uint64]) -> NDArray[np.float32]: ...
def link_features(types: NDArray[np.uint64]) -> NDArray[np.float32]: ...
