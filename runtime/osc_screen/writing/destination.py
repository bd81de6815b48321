"""Where the bytes go. A file is built beside its final name, with a journal to resume it by."""

import contextlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from osc_screen.errors import ScreenError
from osc_screen.inference.runner import DeviceFailure

JOURNAL_SECONDS = 1.0

Progress = dict[str, Any]


class Destination:
    """This destination is a pipe or a device: what is written is gone, and cannot be resumed."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.resumed: Progress | None = None

    def reached(self, progress: Callable[[], Progress]) -> None:
        """Note that all written so far is whole. `progress` is called to describe it."""

    def publish(self, rewrite: Callable[[BinaryIO], None] | None = None) -> None:
        """Complete the output. `rewrite` writes it, if what was written only leads up to it."""
        if rewrite:
            rewrite(self.file)
        self.file.flush()


class PartialFile(Destination):
    """This destination is built as NAME.partial, with a journal NAME.resume that says how far."""

    def __init__(self, path: Path, run: Any, resume: bool) -> None:
        self.path, self._run = path, json.loads(json.dumps(run))
        self._partial = path.with_name(path.name + ".partial")
        self._journal = path.with_name(path.name + ".resume")
        self._scratch = path.with_name(path.name + ".partial2")
        super().__init__(self._partial.open("a+b"))
        self._reached: tuple[int, Callable[[], Progress]] | None = None
        self._saved_at = time.monotonic()
        try:
            if resume and self._journal.exists():
                size, self.resumed = self._read_journal()
                self._reached = size, self.resumed.copy
            else:
                self._journal.unlink(missing_ok=True)
        except ScreenError:
            self.file.close()
            raise
        self.file.truncate(self._reached[0] if self._reached else 0)
        self.file.seek(0, os.SEEK_END)

    def _read_journal(self) -> tuple[int, Progress]:
        try:
            journal = json.loads(self._journal.read_bytes())
            changed = [part for part in self._run if journal["run"].get(part) != self._run[part]]
        except ValueError, KeyError:
            changed = ["journal"]
        if not changed and self._partial.stat().st_size < journal["bytes"]:
            changed = ["partial output"]
        if changed:
            raise ScreenError(
                f"cannot resume {self.path.name}: the {' and '.join(changed)} changed; "
                "run without --resume to start again"
            )
        return journal["bytes"], journal["progress"]

    def reached(self, progress: Callable[[], Progress]) -> None:
        """Note that all written so far is whole, and save the journal if that is due."""
        self._reached = self.file.tell(), progress
        if time.monotonic() - self._saved_at > JOURNAL_SECONDS:
            self.save()

    def save(self) -> None:
        """Bring the partial file to the disk, and then write the journal."""
        if self._reached:
            size, progress = self._reached
            _sync(self.file)
            journal = {"run": self._run, "bytes": size, "progress": progress()}
            self._scratch.write_text(json.dumps(journal), encoding="utf-8")
            self._scratch.replace(self._journal)
        self._saved_at = time.monotonic()

    def publish(self, rewrite: Callable[[BinaryIO], None] | None = None) -> None:
        """Give the whole output its name."""
        if rewrite:
            self.save()
            with self._scratch.open("wb") as file:
                rewrite(file)
                _sync(file)
        else:
            _sync(self.file)
        # The journal goes first: without it a resumed run starts again, which is safe.
        self._journal.unlink(missing_ok=True)
        if sys.platform == "win32":  # which cannot rename an open file
            self.file.close()
        whole = self._scratch if rewrite else self._partial
        if self.path.exists():
            whole.chmod(self.path.stat().st_mode)
        whole.replace(self.path)
        self._reached = None

    def close(self, keep: bool) -> None:
        """Close the file, and either keep what is needed to resume or remove it."""
        with contextlib.suppress(OSError):  # on a full disk the last journal still holds
            if keep:
                self.save()
        with contextlib.suppress(OSError):
            self.file.close()
        self._scratch.unlink(missing_ok=True)
        if not (keep and self._journal.exists()):
            self._partial.unlink(missing_ok=True)
            self._journal.unlink(missing_ok=True)


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout  # slow to import

    lock = FileLock(path.with_name(path.name + ".lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise ScreenError(f"another run is writing {path}; give each run its own -o") from error
    try:
        yield
    finally:
        with contextlib.suppress(OSError):  # Windows removes it itself, and only once it is closed
            Path(lock.lock_file).unlink()
        lock.release()


@contextlib.contextmanager
def open_destination(path: Path | None, run: Any, resume: bool) -> Iterator[Destination]:
    """Open an output, or standard output for None. `run` is JSON that identifies the run.

    A run that is interrupted, fills the disk or loses its GPU keeps its work for --resume. One
    with bad input does not.
    """
    if path is None:
        yield Destination(sys.stdout.buffer)
    elif path.exists() and not path.is_file():
        with path.open("wb") as file:
            yield Destination(file)
    else:
        with _locked(path.resolve()):
            partial, keep = PartialFile(path.resolve(), run, resume), True
            try:
                yield partial
                keep = False
            except ScreenError as error:  # earlier runs' work outlives this one's mistake
                keep = partial.resumed is not None or isinstance(error, DeviceFailure)
                raise
            finally:
                partial.close(keep)


def write_whole(path: Path | None, content: bytes) -> None:
    """Write a file so that it appears under its name only when it is whole."""
    with open_destination(path, None, resume=False) as destination:
        destination.file.write(content)
        destination.publish()
