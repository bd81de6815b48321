"""What a training run returns."""

from dataclasses import dataclass
from pathlib import Path

from osc_train.evaluation.comparison import Comparison, describe


@dataclass(frozen=True)
class Training:
    """This is a finished run. It stands for its folder, and prints as its tables of errors."""

    path: Path
    errors: dict[str, Comparison]
    """The metrics by question, output and method: errors["new materials"]["pce"]["this model"]."""
    remarks: list[str]
    """What was made of the table, and anything else that the user should know."""

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return describe(self.errors)
