"""The same work on a Dask cluster. Workers read their own parts from a shared file system."""

import contextlib
import logging
import pickle
import tempfile
import threading
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from osc_screen.errors import ScreenError
from osc_screen.job.plan import Plan
from osc_screen.job.tasks import Unit, molecule_units
from osc_screen.job.work import Result, Work

UNITS_A_TASK = 8
TASKS_A_THREAD = 3
FEWEST_TASKS = 8
"""So many are submitted even without workers, since an adaptive cluster grows by its queue."""
CONNECT_SECONDS = 20
POLL_SECONDS = 1.0

Part = Callable[[], Iterable[Unit]]
_LOADING = threading.Lock()
_log = logging.getLogger(__name__)


@lru_cache(maxsize=2)
def _load_work(path: Path) -> Work:
    work: Work = pickle.loads(path.read_bytes())
    return work


def _write_pickle(value: object, directory: Path) -> Path:
    """Write a task's argument to the shared `directory`, so that it bypasses the scheduler."""
    path = directory / uuid.uuid4().hex
    path.write_bytes(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    return path


def _run_part(work_path: Path, part_path: Path) -> Path:
    """Screen a part into a file, since a whole input's results would not fit in memory."""
    with _LOADING:  # each worker loads the model once
        work = _load_work(work_path)
    part: Part = pickle.loads(part_path.read_bytes())
    path = part_path.with_name(uuid.uuid4().hex)
    with path.open("wb") as file:
        for unit in filter(work.is_due, part()):
            pickle.dump(work(unit), file, pickle.HIGHEST_PROTOCOL)
    return path


def _shipped(units: Iterator[Unit], work: Work) -> Iterator[Part]:
    due = filter(work.is_due, units)
    while some := list(islice(due, UNITS_A_TASK)):
        yield partial(list, some)


def _parts(plan: Plan, units: Iterator[Unit], threads: Callable[[], int]) -> Iterator[Part]:
    """Cut the work into parts. `threads` gives the cluster's size at the moment."""
    # A pair model's molecules are encoded here, each once.
    if plan.work.screener.manifest.is_pair or not plan.sources:
        yield from _shipped(units, plan.work)
        return
    for file, source in enumerate(plan.sources):
        if file < plan.work.done.file:
            continue
        if (spans := source.spans()) is not None:
            yield from (partial(molecule_units, file, source, span) for span in spans)
        elif source.stream.is_file and len(plan.sources) >= max(threads(), FEWEST_TASKS):
            yield partial(molecule_units, file, source)
        else:  # a pipe, or too few archives to keep every worker busy
            yield from _shipped(molecule_units(file, source), plan.work)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise ScreenError(
            "--scheduler needs Dask; install the extra: pip install '.[dask]'"
        ) from error
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ScreenError(f"no Dask scheduler answers at {address}; check the address") from error


@contextlib.contextmanager
def _noticing_loss(client: Any, address: str) -> Iterator[None]:
    """Turn whatever Dask raises once its scheduler is gone into a failure that can be resumed."""
    try:
        yield
    except Exception as error:
        if client.status == "running" and not isinstance(error, CancelledError):
            raise
        raise OSError(
            f"lost the Dask scheduler at {address}; start it again, then use --resume"
        ) from error


def _collect(future: Any) -> Iterator[Result]:
    from distributed import KilledWorker

    try:
        path: Path = future.result()
    except KilledWorker as error:
        raise OSError(
            "workers keep dying on one part; see their logs, then use --resume"
        ) from error
    except FileNotFoundError as error:
        raise ScreenError(
            "a worker cannot reach the output's folder; put it on a file system that all share"
        ) from error
    with path.open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)
    path.unlink()


class _Workers:
    """Follows the size of a cluster, and says so when the run waits for it to have a worker."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._is_waiting = False

    def threads(self) -> int:
        """Return how many threads the workers have now."""
        return sum(self._client.nthreads().values())

    def wait_briefly(self, future: Any) -> bool:
        """Wait a moment for a task, and tell whether it has ended."""
        with contextlib.suppress(TimeoutError):
            future.exception(timeout=POLL_SECONDS)
        is_waiting = not future.done() and not self.threads()
        if is_waiting and not self._is_waiting:
            _log.warning(f"waiting for a worker to join the Dask cluster at {self._address}")
        elif self._is_waiting and not is_waiting:
            _log.warning("a worker has joined, and the run goes on")
        self._is_waiting = is_waiting
        return bool(future.done())


def run_on_cluster(plan: Plan, units: Iterator[Unit]) -> Generator[Result]:
    """Yield the units' results in order, keeping a few tasks in hand for each worker thread."""
    address, output = plan.request.scheduler, plan.request.output
    assert address
    beside = output.absolute().parent if output and not output.is_char_device() else Path.cwd()
    with (
        tempfile.TemporaryDirectory(
            prefix=".osc-screen-", dir=beside, ignore_cleanup_errors=True
        ) as folder,
        _connect(address) as client,
        _noticing_loss(client, address),
    ):
        workers = _Workers(client, address)
        parts = _parts(plan, units, workers.threads)
        work_path = _write_pickle(plan.work, Path(folder))
        pending: deque[tuple[Any, Path]] = deque()
        while True:
            wanted = max(TASKS_A_THREAD * workers.threads(), FEWEST_TASKS)
            for part in islice(parts, max(wanted - len(pending), 0)):
                part_path = _write_pickle(part, Path(folder))
                future = client.submit(_run_part, work_path, part_path, pure=False)
                pending.append((future, part_path))
            if not pending:
                return
            future, part_path = pending[0]
            if workers.wait_briefly(future):
                yield from _collect(future)
                part_path.unlink()
                pending.popleft()
