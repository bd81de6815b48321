"""The laws of a solar cell, as the last layers of a network for donor and acceptor pairs."""

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from osc_export.precision_marks import Float32

FIGURES = ("pce", "voc", "jsc", "ff")
LEVELS = ("homo", "lumo", "optical_gap")
TARGETS = (
    *FIGURES,
    *(f"{role}_{level}" for role in ("donor", "acceptor") for level in LEVELS),
    "homo_offset",
    "lumo_offset",
)

SOLAR_CURRENT = {
    0.7: 59.5, 1.0: 48.2, 1.1: 44.2, 1.2: 39.9, 1.3: 35.8, 1.4: 32.9, 1.5: 29.0, 1.6: 25.5,
    1.7: 22.5, 1.8: 19.6, 2.0: 14.6, 2.2: 10.6, 2.5: 6.2, 2.8: 3.0, 3.2: 1.0, 4.0: 0.0,
}  # fmt: skip
"""The mA/cm² that AM1.5G sunlight gives if each photon above a gap, in eV, yields one electron."""

LEAST_VOLTAGE_LOSS = 0.3
"""In volts below the optical gap. Radiative recombination alone costs about this much."""

HIGHEST_FILL_FACTOR = 0.85
USUAL_LEVELS, LEVEL_SCALE = (-5.5, -3.7, 1.8), 0.4  # eV


def solar_current(gap: ArrayLike) -> NDArray[np.float64]:
    """Return the highest Jsc, in mA/cm², that an absorber with this optical gap can give."""
    return np.asarray(np.interp(np.asarray(gap), list(SOLAR_CURRENT), list(SOLAR_CURRENT.values())))


class CellRoles(Float32):
    """Gives each role its own half of a pair's vector, which begins with the molecule's levels.

    A material's levels therefore do not depend on its partner.
    """

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.hidden = nn.Sequential(
            nn.Linear(inputs, 128), nn.SiLU(), nn.Linear(128, 128), nn.SiLU()
        )
        self.first, self.second = (nn.Linear(128, width // 2) for _ in range(2))

    def forward(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """Return each molecule's vector as a donor and as an acceptor."""
        hidden = self.hidden(vectors)
        donor, acceptor = self.first(hidden), self.second(hidden)
        blank = torch.zeros_like(donor)
        return torch.cat((donor, blank), dim=1), torch.cat((blank, acceptor), dim=1)


class CellLaws(nn.Module):
    """Derives TARGETS from the two materials' levels and from three learnt numbers."""

    inputs = 3

    def __init__(self) -> None:
        super().__init__()
        gaps, currents = np.array(list(SOLAR_CURRENT.items())).T
        slopes = np.diff(currents) / np.diff(gaps)
        self.knots: Tensor
        self.bends: Tensor
        self.usual_levels: Tensor
        for name, values in (
            ("knots", gaps[1:]),
            ("bends", np.diff(slopes, append=0)[:, None]),
            ("usual_levels", USUAL_LEVELS),
        ):
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32), persistent=False)

    def forward(self, raw: Tensor, pairs: Tensor) -> Tensor:
        """Take the head's three numbers, and the pairs' vectors from CellRoles."""
        half = pairs.shape[1] // 2
        donor, acceptor = (
            pairs[:, start : start + len(LEVELS)] * LEVEL_SCALE + self.usual_levels
            for start in (0, half)
        )
        gap = torch.minimum(donor[:, 2:], acceptor[:, 2:])
        # Measured Voc rises by about half a volt for each eV between these two levels.
        voc = 0.5 * (acceptor[:, 1:2] - donor[:, :1]) + 0.1 * raw[:, :1]
        voc = torch.minimum(voc, gap - LEAST_VOLTAGE_LOSS).relu()
        current = F.relu(self.knots - gap.clamp(min=min(SOLAR_CURRENT))) @ self.bends
        jsc = current.relu() * raw[:, 1:2].sigmoid()
        ff = HIGHEST_FILL_FACTOR * raw[:, 2:].sigmoid()
        offsets = donor[:, :2] - acceptor[:, :2]
        return torch.cat((voc * jsc * ff, voc, jsc, ff, donor, acceptor, offsets), dim=1)
