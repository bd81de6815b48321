"""The hidden file beside a finished shard, by which --resume knows that it is done."""

import contextlib
import json
from pathlib import Path
from typing import Any


def write_receipt(output: Path, run: Any, content: dict[str, Any]) -> None:
    """Record that this run wrote the output. `run` identifies its inputs, model and options."""
    if output.is_file():
        receipt = {"run": _identity(output, run), "content": content}
        _path(output).write_text(json.dumps(receipt), encoding="utf-8")


def read_receipt(output: Path, run: Any) -> dict[str, Any] | None:
    """Return what was recorded, if the same run wrote the output and it has not changed since."""
    with contextlib.suppress(OSError, ValueError):
        receipt = json.loads(_path(output).read_bytes())
        if receipt["run"] == _identity(output, run):
            return dict(receipt["content"])
    return None


def _path(output: Path) -> Path:
    return output.with_name(f".{output.name}.done")


def _identity(output: Path, run: Any) -> str:
    return json.dumps([run, output.stat().st_size, output.stat().st_mtime_ns])
