import numpy as np
from numpy.typing import NDArray

def list_pi_systems(
    text: NDArray[np.uint8], offsets: NDArray[np.int64]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
