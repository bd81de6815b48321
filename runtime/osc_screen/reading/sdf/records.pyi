from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

class Records(NamedTuple):
    columns: list[tuple[NDArray[np.int32], bytes]]
    fields: list[bytes]
    declined: list[tuple[int, bytes]]

def read_records(text: bytes, first_line: int, fields: list[bytes]) -> Records: ...
def field_names(text: bytes, fields: list[bytes]) -> list[bytes]: ...
