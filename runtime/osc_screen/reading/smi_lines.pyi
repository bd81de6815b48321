from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

_Column = tuple[NDArray[np.int32], NDArray[np.uint8]]

def split_lines(
    text: bytes, first_line: int, lines: int, is_comment: Callable[[str], bool]
) -> tuple[_Column, _Column]: ...
