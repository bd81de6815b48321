from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

class Column: ...

def text_column(
    offsets: NDArray[np.int32], data: NDArray[np.uint8], present: NDArray[np.bool_] | None
) -> Column: ...
def number_columns(
    values: NDArray[np.float32], present: NDArray[np.bool_] | None, decimals: NDArray[np.int8]
) -> Column: ...
def join_lines(columns: Sequence[Column], groups: NDArray[np.int8], delimiter: str) -> bytes: ...
