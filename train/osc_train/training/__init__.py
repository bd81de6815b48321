"""What osc-train does: a table in, a model folder out."""

from osc_train.training.interface import train
from osc_train.training.outcome import Training

__all__ = ["Training", "train"]
