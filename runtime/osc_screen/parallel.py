"""An object pool and an ordered parallel map, for worker threads."""

import contextlib
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

SPARE_TASKS = 3
"""Keep the threads busy while the caller waits for a disk."""


class Pool[Item]:
    """A pool holds things that serve one thread at a time, and makes more as they are needed."""

    def __init__(self, make: Callable[[], Item]) -> None:
        self._make = make
        self._free: dict[int, Item] = {}
        self._last_used = threading.local()
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def borrow(self) -> Iterator[Item]:
        """Lend an item: if possible this thread's last, whose memory is in this core's cache."""
        with self._lock:
            item = self._free.pop(getattr(self._last_used, "key", 0), None)
            if item is None and self._free:
                _, item = self._free.popitem()
        if item is None:
            item = self._make()
        self._last_used.key = id(item)
        try:
            yield item
        finally:
            with self._lock:
                self._free[id(item)] = item


def ordered_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result]:
    """Do as `map` does, on several threads. It reads little ahead, so memory stays flat."""
    if threads == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(function, items, buffersize=2 * threads + SPARE_TASKS)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
