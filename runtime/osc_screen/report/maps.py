"""The plots of a whole run: distributions, HOMO against LUMO, and the heat map of a grid."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.ticker import EngFormatter, MaxNLocator

from osc_screen.job.histogram import Histogram
from osc_screen.job.report_summary import MOST_NAMED, Hit
from osc_screen.model.manifest import Output
from osc_screen.report import plotting
from osc_screen.report.page import Picture


def distribution(output: Output, counts: Histogram) -> Picture:
    """Plot how many rows have each value of an output."""
    (edges,), (rows,) = counts.coarsened(4 * counts.sums.sum() ** 0.5).dense()
    axes = plotting.new_axes(plotting.label(output), "rows", (3.0, 2.1))
    axes.stairs(rows, edges, fill=True, color=plotting.BLUE)
    axes.yaxis.set(major_locator=MaxNLocator(5, integer=True), major_formatter=EngFormatter(sep=""))
    return plotting.picture(axes, f"Distribution of {output.column}")


def level_map(outputs: Sequence[Output], counts: Histogram, hits: Sequence[Hit]) -> Picture:
    """Plot where all the rows' HOMO and LUMO lie, and mark the best rows."""
    by_name = {output.name.lower(): output for output in outputs}
    homo, lumo = by_name["homo"], by_name["lumo"]
    axes = plotting.new_axes(plotting.label(homo), plotting.label(lumo), (5.2, 4.0))
    (x, y), (rows,) = counts.coarsened(8 * counts.sums.sum() ** 0.25).dense()
    scale = LogNorm(0.3, max(rows.max(), 10))
    mesh = axes.pcolormesh(x, y, rows.T, norm=scale, cmap="Blues", rasterized=True)
    axes.figure.colorbar(mesh, label="rows", format=EngFormatter(sep=""))
    if hits:
        across, up = ([hit.cells[output.column] for hit in hits] for output in (homo, lumo))
        axes.scatter(across, up, s=22, c=plotting.ORANGE, edgecolors="white", label="the best")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), frameon=False)
    return plotting.picture(axes, "HOMO against LUMO")


def heat_map(
    roles: Sequence[str], counts: Histogram, sides: Sequence[dict[str, str]], column: str
) -> Picture:
    """Plot a column's value for every pair of a grid. `sides` has the molecules' names."""
    (first, second), (pairs, sums) = counts.dense()
    axes = plotting.new_axes(roles[1], roles[0], (6.4, 5.4))
    means = np.ma.masked_where(pairs == 0, sums / np.maximum(pairs, 1))
    mesh = axes.pcolormesh(second + 0.5, first + 0.5, means, cmap="viridis", rasterized=True)
    axes.figure.colorbar(mesh, label=plotting.short(column))
    for axis, edges, names, rotation in zip(
        (axes.yaxis, axes.xaxis), (first, second), sides, (0, 90), strict=True
    ):
        if edges[-1] <= MOST_NAMED:
            places = edges[:-1].astype(int)
            labels = [plotting.short(names[str(place)], 22) for place in places]
            axis.set_ticks(places + 1, labels, size=8, rotation=rotation)
    axes.invert_yaxis()
    return plotting.picture(axes, f"{column} of every pair")
