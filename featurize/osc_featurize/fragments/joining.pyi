import numpy as np
from numpy.typing import NDArray

def join_pieces(
    choices: NDArray[np.int32],
    text: NDArray[np.uint8],
    pieces: NDArray[np.int64],
    first_pieces: NDArray[np.int64],
    first_spellings: NDArray[np.int64],
    hosts: int,
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...
