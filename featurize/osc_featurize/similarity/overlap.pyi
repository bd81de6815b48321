from typing import Any

from numpy.typing import NDArray

def add_overlaps(
    shared: NDArray[Any],
    rows: NDArray[Any],
    starts: NDArray[Any],
    stops: NDArray[Any],
    counts: NDArray[Any],
    holders: NDArray[Any],
    held: NDArray[Any],
) -> None: ...
