"""Finds a model by name or path, and reads its files only if their checksums hold."""

import hashlib
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from osc_featurize.similarity.keys import Keys
from osc_screen.errors import ScreenError
from osc_screen.model.learnt import pack_learnt
from osc_screen.model.manifest import MANIFEST, Manifest

BUNDLED = Path(__file__).parent.parent / "models"
ENCODER = "model.onnx"
PAIR_HEAD = "pair_head.onnx"
LEARNT = "learnt_keys.bin"
WEIGHTS = "weights.safetensors"
CARD = "README.md"

# What the graphs call their tensors. Where the head is a graph of its own, the encoder gives one of
# ROLES for each input, and the head takes them as PAIR_INPUTS, and perhaps CONDITIONS.
OUTPUTS = ("values", "spread", "embedding")
ROLES = ("as_first", "as_second")
PAIR_INPUTS = ("first", "second")
CONDITIONS = "conditions"


def bundled_names() -> list[str]:
    """Return the names of the models that come with the package."""
    return sorted(path.parent.name for path in BUNDLED.glob(f"*/{MANIFEST}"))


def checksum(content: bytes) -> str:
    """Return the checksum that a manifest records for a file with this content."""
    return hashlib.sha256(content).hexdigest()


def training_table(name: str, content_checksum: str) -> str:
    """Return the file name of a model's table of training molecules.

    It lies beside the folder, so that passing a model on does not pass its data on.
    By its checksum it replaces no other model's, and serves copies of this one under any name.
    """
    return f"{name}.training-{content_checksum[:8]}.parquet"


@dataclass(frozen=True)
class ModelFolder:
    """A model folder holds a manifest, ONNX graphs, weights and a card."""

    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, model: str | os.PathLike[str]) -> Self:
        """Open a bundled model or a folder. A folder with a bundled model's name is `./name`."""
        path = BUNDLED / model if model in bundled_names() else Path(model).absolute()
        if not (path / MANIFEST).is_file():
            raise ScreenError(
                f"{os.fspath(model)!r} is neither a folder with a {MANIFEST} "
                f"nor a bundled model ({', '.join(bundled_names())})"
            )
        return cls(path, Manifest.load(path))

    @property
    def name(self) -> str:
        """A model is called by the name of its folder."""
        return self.path.name

    @property
    def is_bundled(self) -> bool:
        """Does the model come with the package?"""
        return self.path.parent == BUNDLED

    @property
    def locator(self) -> str:
        """This opens the model in another process, or a bundled one on another machine."""
        return self.name if self.is_bundled else str(self.path)

    def training_tables(self) -> list[Path]:
        """Return the files beside the folder that are named like its training table."""
        wanted = self.manifest.training_checksum
        return (
            sorted(self.path.resolve().parent.glob(training_table("*", wanted))) if wanted else []
        )

    def own_table(self) -> Path | None:
        """Return the table of training molecules, if it lies unchanged beside the folder."""
        for path in self.training_tables():
            if checksum(path.read_bytes()) == self.manifest.training_checksum:
                return path
        return None

    def learnt_keys(self) -> Keys:
        """Return the sorted keys of the molecules and the whole rows that the model learnt from.

        A folder of format 1 or 2 has none, so they are taken from its training table.
        """
        return self._learnt_keys

    @cached_property
    def _learnt_keys(self) -> Keys:
        if LEARNT in self.manifest.checksums:
            return np.frombuffer(self.read(LEARNT), "<u8")
        if path := self.own_table():
            import pyarrow.parquet as pq  # slow to import

            columns = pq.read_table(path).columns[: len(self.manifest.inputs)]
            return np.frombuffer(pack_learnt(columns), "<u8")
        raise ScreenError(
            f"{self.name} has no record of the molecules that it learnt from, so it cannot tell "
            "which are new; train it again, or compare with a table by --nearest-in TABLE"
        )

    def read(self, name: str) -> bytes:
        """Return the content of one of the folder's files, if its checksum holds."""
        path = self.path / name
        content = path.read_bytes() if path.is_file() else b""
        if checksum(content) != self.manifest.checksums.get(name):
            raise ScreenError(f"{path} is missing, damaged or changed; copy the model again")
        return content
