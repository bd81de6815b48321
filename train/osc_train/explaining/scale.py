"""Draws molecules with red and blue atoms on one scale, for a page or for a paper."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from osc_screen.model.manifest import Output
from osc_screen.report import plotting
from osc_screen.report.drawing import (
    Colour,
    Shading,
    side_by_side,
)
from osc_screen.report.page import Picture
from osc_train.explaining.explanation import Explanation, Part

COLOURS = LinearSegmentedColormap.from_list("", ["#3f7fd0", "#ffffff", "#e5484d"], N=255)
"""Light enough at both ends for black bonds to show."""
SATURATED = 0.98
"""The share of atoms that the scale spans, so that a few large values do not bleach the rest."""


def signed(output: Output, value: float) -> str:
    """Write an attribution with its sign and its unit."""
    text = f"{output.show(value)} {output.unit}".strip()
    return text if text.startswith("-") else f"+{text}"


@dataclass(frozen=True)
class Scale:
    """A scale turns attributions into colours, from blue at `-limit` to red at `limit`."""

    output: Output
    limit: float

    @classmethod
    def of(cls, output: Output, explanations: Iterable[Explanation]) -> Self:
        """Return the scale that suits the atoms of these rows."""
        values = np.concatenate([[0], *(part.atoms for e in explanations for part in e.parts)])
        limit = np.quantile(np.abs(values), SATURATED, method="higher")
        return cls(output, float(f"{limit:.2g}") or 1.0)

    def _colour(self, value: float) -> Colour:
        red, green, blue, _ = COLOURS(0.5 + value / self.limit / 2)
        return red, green, blue

    def _number(self, value: float) -> str:
        """Write a value to the decimal place of the limit's second digit."""
        decimals = max(1 - math.floor(math.log10(self.limit)), 0)
        return f"{round(value, decimals) + 0.0:+.{decimals}f}"

    def shading(self, part: Part) -> Shading:
        """Return what colours a molecule's atoms and labels on this scale."""
        return Shading(part.atoms, self._colour, self._number)

    def pictures(self, parts: Sequence[Part]) -> list[Picture]:
        """Draw a molecule, or a pair, for a card."""
        return side_by_side([part.mol for part in parts], list(map(self.shading, parts)))

    def add_legend(self, figure: Figure, box: tuple[float, float, float, float]) -> None:
        """Draw the colour bar into a box that is given in shares of the figure."""
        figure.colorbar(
            ScalarMappable(Normalize(-self.limit, self.limit), COLOURS),
            figure.add_axes(box),
            orientation="horizontal",
            extend="both",
            ticks=[-self.limit, 0, self.limit],
            label=plotting.short(plotting.label(self.output, "an atom's share of "), 60),
        )

    def legend(self) -> Picture:
        """Return the colour bar, for a page."""
        with plotting.style():
            figure = Figure((4.2, 0.8))
            self.add_legend(figure, (0.05, 0.65, 0.9, 0.25))
            return Picture(plotting.saved(figure, "svg").decode(), "Blue lowers, and red raises")
