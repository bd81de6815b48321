"""How long and how fast a network learns."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import torch

Optimizer = Literal["adam", "muon"]
WARM_UP = 0.05
FEWEST_IN_CYCLE = 4


@dataclass(frozen=True)
class Schedule:
    """A schedule says how long and how fast a network learns."""

    epochs: int
    batch_size: int
    rate: float
    optimizer: Optimizer = "muon"
    weight_decay: float = 0.0
    """Of the matrices that Muon trains."""

    def rates(self, steps: int) -> Iterator[float]:
        """Yield each step's learning rate: up for the first 5%, then down along a cosine."""
        # Muon is no PyTorch optimizer, so the scheduler drives a stand-in and we read its rate.
        stand_in = torch.optim.SGD([torch.zeros(1)])
        cycle = max(steps, FEWEST_IN_CYCLE)
        scheduler = torch.optim.lr_scheduler.OneCycleLR(
            stand_in, self.rate, cycle, pct_start=max(WARM_UP, 2 / cycle), cycle_momentum=False
        )
        for _ in range(steps):
            yield float(scheduler.get_last_lr()[0])
            stand_in.step()
            scheduler.step()


def muon_schedule(examples: int) -> Schedule:
    """Return the schedule that suits a small network and this many examples."""
    batch_size = min(max(2 ** round(math.log2(examples / 128 + 1)), 32), 256)
    return Schedule(60, batch_size, 6e-4 * batch_size**0.5, "muon", 0.05)
