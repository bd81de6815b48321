"""A short name for everything that a training run depends on, its code included."""

import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

import osc_featurize
from osc_train.data.examples import Examples

_TRAIN = Path(__file__).parent.parent
CODE = (
    Path(osc_featurize.__file__).parent,
    *(_TRAIN / name for name in ("data", "networks", "families", "fit")),
)
"""The folders whose source decides what a network learns."""
SOURCE_SUFFIXES = (".py", ".pyx", ".pxd")


def fingerprint(*parts: object) -> str:
    """Return 16 hexadecimal digits that change whenever a part or the training code does.

    A part is some `Examples`, an array, a path to a file or a folder (whose content counts), a
    list of parts, or anything else with a lasting `repr`.
    """
    return _digest([_code_digest(), *parts])[:16]


@cache
def _code_digest() -> str:
    files = [path for folder in CODE for path in sorted(folder.rglob("*"))]
    return _digest([path for path in files if path.suffix in SOURCE_SUFFIXES])


def _digest(part: object) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(part):
        digest.update(len(piece).to_bytes(8, "little") + piece)
    return digest.hexdigest()


def _pieces(part: object) -> Iterator[bytes]:
    if isinstance(part, Examples):
        yield from _pieces(list(vars(part).values()))
    elif isinstance(part, list | tuple):
        for item in part:
            yield from _pieces(item)
    elif isinstance(part, np.ndarray):
        yield repr((part.shape, part.dtype)).encode()
        yield "\n".join(map(str, part.flat)).encode() if part.dtype == object else part.tobytes()
    elif isinstance(part, Path) and part.is_dir():
        yield from _pieces([path for path in sorted(part.iterdir()) if path.name != "__pycache__"])
    elif isinstance(part, Path):
        yield part.read_bytes()
    else:
        yield repr(part).encode()
