"""The state of each of a run's fits, kept so that an interrupted run can go on."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import safetensors.torch
from torch import Tensor

from osc_screen.errors import ScreenError
from osc_train.fit.fingerprint import fingerprint

SECONDS_BETWEEN = 10.0
MOST_TIME_SAVING = 0.03

State = dict[str, Tensor]


def with_prefix(prefix: str, state: State) -> State:
    """Put the prefix before every name, so that several states can share a file."""
    return {f"{prefix}.{name}": tensor for name, tensor in state.items()}


def under(prefix: str, state: State) -> State:
    """Return the part of a state that `with_prefix` gave this prefix."""
    start = f"{prefix}."
    return {name.removeprefix(start): t for name, t in state.items() if name.startswith(start)}


@dataclass
class Checkpoint:
    """A file holds the state of one fit. Without a path nothing is kept."""

    path: Path | None = None
    _due: float = field(default_factory=lambda: time.monotonic() + SECONDS_BETWEEN, init=False)

    def __truediv__(self, name: str) -> Checkpoint:
        """Return the checkpoint of a named part of this fit."""
        return Checkpoint(self.path and self.path.with_name(f"{name}.{self.path.name}"))

    @property
    def is_due(self) -> bool:
        """Tell whether it is time to save again."""
        return self.path is not None and time.monotonic() >= self._due

    def load(self) -> State | None:
        """Return the saved state, if there is one."""
        if self.path is None or not self.path.exists():
            return None
        try:
            return safetensors.torch.load(self.path.read_bytes())
        except safetensors.SafetensorError as error:
            raise ScreenError(f"{self.path} is damaged; remove it, and resume again") from error

    def save(self, state: State) -> None:
        """Replace the saved state in one step, so that a kill leaves a whole file."""
        if self.path:
            started, scratch = time.monotonic(), self.path.with_name(f"partial.{self.path.name}")
            scratch.write_bytes(safetensors.torch.save({k: v.clone() for k, v in state.items()}))
            scratch.replace(self.path)
            spent = time.monotonic() - started
            self._due = time.monotonic() + max(SECONDS_BETWEEN, spent / MOST_TIME_SAVING)


class Checkpoints:
    """A folder holds the checkpoints of one run, and is removed once the run has finished."""

    @classmethod
    def beside(cls, output: Path, identity: Iterable[object], resume: bool) -> Self:
        """Keep the checkpoints in OUTPUT.resume."""
        output = output.resolve()
        return cls(output.with_name(f"{output.name}.resume"), identity, resume)

    def __init__(self, folder: Path, identity: Iterable[object], resume: bool) -> None:
        """`identity` is all that the run depends on, as `fingerprint` takes it."""
        self._folder, self.root = folder, Checkpoint(folder / "checkpoint")
        record, wanted = folder / "run.checkpoint", fingerprint(*identity).encode()
        self.resumed = resume and record.exists()
        if self.resumed and record.read_bytes() != wanted:
            raise ScreenError(
                f"cannot resume from {folder}: the data, the options or the program changed; "
                "run without --resume to start again"
            )
        if not self.resumed:
            self._remove()
            folder.mkdir(parents=True, exist_ok=True)
            record.write_bytes(wanted)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:
            self._remove()

    def _remove(self) -> None:
        """Whatever else the folder holds stays."""
        for path in self._folder.glob("*.checkpoint"):
            path.unlink()
        if self._folder.is_dir() and not any(self._folder.iterdir()):
            self._folder.rmdir()
