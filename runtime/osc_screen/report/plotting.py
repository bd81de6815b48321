"""Makes Matplotlib figures in one style, without pyplot and its global state."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from osc_screen.model.manifest import Output
from osc_screen.report.page import Picture

BLUE, ORANGE, GREY = "#2b6cb0", "#dd6b20", "#8892a0"
_STYLE: Any = {
    "font.size": 10,
    "font.family": "sans-serif",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "text.parse_math": False,  # a user's $ is no formula
    "svg.fonttype": "none",
    "svg.hashsalt": "",
}


@contextmanager
def style() -> Iterator[None]:
    """Apply the pages' style to the figures that are made and saved within."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the viewer's fonts will draw it
        yield


def label(output: Output, prefix: str = "") -> str:
    """Return an output's name with its unit, for an axis."""
    name = f"{prefix}{output.column}"
    return f"{name} ({output.unit})" if output.unit else name


def short(text: str, most: int = 24) -> str:
    """Shorten a text, and take out the control characters that XML cannot hold."""
    text = "".join(c if c.isprintable() else " " for c in text)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def new_axes(x: str, y: str, size: tuple[float, float] = (4.2, 3.2)) -> Axes:
    """Return the labelled axes of a new figure, whose size is in inches."""
    axes = Figure(size, layout="constrained").add_subplot()
    axes.set(xlabel=short(x, 50), ylabel=short(y, 40))
    return axes


def saved(figure: Any, kind: str, dpi: int = 160) -> bytes:
    """Return a figure as the bytes of an `svg` or a `png` file."""
    file = io.BytesIO()
    figure.savefig(file, format=kind, dpi=dpi, metadata={"Date": None} if kind == "svg" else None)
    return file.getvalue()


def picture(axes: Axes, description: str) -> Picture:
    """Return the figure that these axes belong to, for a page."""
    return Picture(saved(axes.figure, "svg").decode(), description)
