"""Writes a model folder, which appears under its name only once it is whole and checked."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from osc_screen import Screener, ScreenError
from osc_screen.model.folder import CARD, ENCODER, LEARNT, PAIR_HEAD, WEIGHTS, checksum
from osc_screen.model.manifest import MANIFEST, Manifest


def check_destination(path: Path) -> None:
    """Refuse a folder that holds anything, since a model can have cost days, or is unwritable."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        what = "a model" if (path / MANIFEST).exists() else "something else"
        raise ScreenError(f"{path} already holds {what}; remove it, or choose another -o")
    path.absolute().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=path.absolute().parent):
        pass


class Draft:
    """A draft is a model folder in the making."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def write(self, manifest: Manifest, files: Mapping[str, bytes]) -> Screener:
        """Write the files that have checksums, and return the model as users will run it."""
        assert {ENCODER, WEIGHTS} <= files.keys() <= {ENCODER, WEIGHTS, PAIR_HEAD, LEARNT}
        for name, content in files.items():
            (self.path / name).write_bytes(content)
        checksums = {name: checksum(content) for name, content in files.items()}
        replace(manifest, checksums=checksums).save(self.path)
        return Screener(self.path, device="cpu")

    def finish(self, manifest: Manifest, card: str) -> None:
        """Write the final manifest and the card."""
        manifest.save(self.path)
        (self.path / CARD).write_text(card, encoding="utf-8")


@contextlib.contextmanager
def drafting(path: Path) -> Iterator[Draft]:
    """Give a draft, which takes the path's place if the block ends without an error."""
    check_destination(path)
    path = path.resolve()
    scratch = Path(tempfile.mkdtemp(prefix=f".{path.name}-", dir=path.parent))
    try:
        draft = Draft(scratch / path.name)
        draft.path.mkdir()
        yield draft
        draft.path.replace(path)
    finally:
        shutil.rmtree(scratch)
