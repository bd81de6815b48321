"""The Scharber model of a donor's cell with PCBM, as an output layer over HOMO and LUMO."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

TARGETS = ("pce", "homo", "lumo", "gap", "voc", "jsc")
FILL_FACTOR = 0.65
VOC_OFFSET = 4.6  # eV: Voc = -HOMO - 4.6
LUMO_EDGE = -4.0  # eV: a donor whose LUMO is lower gives no current
EDGE_WIDTH = 0.0125  # eV. A true step would flip on rounding, and has no gradient to attribute.
SPREADS_TO_CROSS = 2.0  # about one LUMO in ten is this many spreads too high, and one too low
SPREADS_TO_ERR = 3.0  # about what calibration multiplies a spread by
MIDDLE_HOMO, MIDDLE_GAP = -5.2, 2.5  # eV
NARROWEST_GAP = 0.8  # eV. The labels go no lower, so Jsc is held level below it.
KNOTS = np.concatenate((np.arange(0.9, 1.5, 0.1), np.arange(1.5, 4.1, 0.2)))  # eV


class Scharber(nn.Module):
    """This layer derives all of TARGETS from a HOMO and a gap."""

    inputs = 2

    def __init__(self) -> None:
        super().__init__()
        self.knots: Tensor
        self.slopes: Tensor
        self.register_buffer("knots", torch.tensor(KNOTS, dtype=torch.float32))
        self.has_edge: Tensor
        self.register_buffer("has_edge", torch.tensor([1.0, 0, 0, 0, 1, 1]), persistent=False)
        self.register_buffer("slopes", torch.zeros(len(KNOTS), 1))

    def adapt(self, labels: NDArray[np.float32]) -> None:
        """Fit Jsc as a function of the gap, which is the solar spectrum as the labels have it."""
        gap, jsc = labels[labels[:, 5] > 0][:, [3, 5]].T
        slopes, *_ = np.linalg.lstsq(np.maximum(KNOTS - gap[:, None], 0), jsc)
        self.slopes.copy_(torch.from_numpy(slopes[:, None]))

    def _levels(self, raw: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """HOMO, gap, and the LUMO's height above the edge.

        They are bounded, so that a molecule far out of domain gets possible numbers. The height is
        summed from small terms, since the edge magnifies its rounding.
        """
        homo = 3 * torch.tanh(0.1 * raw[:, :1])
        gap = 2.5 * torch.tanh(0.17 * raw[:, 1:] - 0.25)
        return (
            homo + MIDDLE_HOMO,
            gap + MIDDLE_GAP,
            homo + gap + (MIDDLE_HOMO + MIDDLE_GAP - LUMO_EDGE),
        )

    def _current(self, gap: Tensor) -> Tensor:
        return (F.relu(self.knots - gap.clamp(min=NARROWEST_GAP)) @ self.slopes).relu()

    def _cell(self, homo: Tensor, gap: Tensor, works: Tensor) -> Tensor:
        voc, jsc = F.relu(-homo - VOC_OFFSET), self._current(gap)
        pce = FILL_FACTOR * voc * jsc
        return torch.cat((pce * works, homo, homo + gap, gap, voc * works, jsc * works), dim=1)

    def forward(self, raw: Tensor) -> Tensor:
        """Return TARGETS for the network's two numbers."""
        homo, gap, above_edge = self._levels(raw)
        return self._cell(homo, gap, torch.sigmoid(above_edge / EDGE_WIDTH))

    def labels(self, homo: NDArray[np.float32], lumo: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return all six targets for these levels, with the sharp edge that real labels have."""
        low, high = (
            torch.tensor(level[:, None], device=self.knots.device) for level in (homo, lumo)
        )
        return self._cell(low, high - low, high >= LUMO_EDGE).cpu().numpy()

    def is_clear_of_edge(self, raw: Tensor) -> Tensor:
        """Elsewhere `widen` accounts for the error, and the spread's own layers need not."""
        return self._levels(raw)[2].abs() > 6 * EDGE_WIDTH

    def widen(self, raw: Tensor, spread: Tensor) -> Tensor:
        """Add the jump in PCE, Voc and Jsc where the LUMO may lie across the edge."""
        homo, gap, above_edge = self._levels(raw)
        slack = above_edge.abs() - SPREADS_TO_CROSS * spread[:, 2:3]
        crosses = torch.sigmoid(-slack / EDGE_WIDTH) / SPREADS_TO_ERR
        return spread + self._cell(homo, gap, crosses) * self.has_edge

    def errors(self, raw: Tensor, labels: Tensor) -> Tensor:
        """The label says on which side of the edges a molecule is, so no gradient crosses one.

        Voc and Jsc follow from the levels, and are only ever labelled with them.
        """
        homo, gap, above_edge = self._levels(raw)
        lumo, voc, jsc = homo + gap, -homo - VOC_OFFSET, self._current(gap)
        pce = labels[:, :1]
        per_volt = FILL_FACTOR * jsc.detach()
        if_working = (FILL_FACTOR * voc * jsc - pce).abs() + per_volt * F.relu(-above_edge)
        if_dead = per_volt * F.relu(torch.minimum(above_edge, voc))
        levels = (torch.cat((homo, lumo, gap), dim=1) - labels[:, 1:4]).abs()
        pce_error = torch.where(pce > 0, if_working, if_dead)
        return torch.cat((pce_error, levels, torch.zeros_like(levels[:, :2])), dim=1)
