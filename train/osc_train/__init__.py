"""Train a model on your own table, and measure a model's errors.

Example:
    >>> import osc_train
    >>> model = osc_train.train("measured.csv", "my-model")  # doctest: +SKIP
    >>> print(osc_train.evaluate("later.csv", model))  # doctest: +SKIP
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from osc_train.evaluation.interface import Scores, evaluate
    from osc_train.training import Training, train

__all__ = ["Scores", "Training", "evaluate", "train"]

# By default PyTorch's threads spin while they wait for each other, which makes training ten times
# slower beside one busy process. OpenMP reads this once, when PyTorch is first imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def __getattr__(name: str) -> Any:
    """Import the interface only when it is used, since its libraries take seconds to load."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "training" if name in ("train", "Training") else "evaluation.interface"
    return getattr(importlib.import_module(f"{__name__}.{module}"), name)
