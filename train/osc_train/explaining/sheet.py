"""Puts explained molecules, their captions and the legend into one picture, for a paper."""

import io
import math
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import imread

from osc_screen.model.manifest import Output
from osc_screen.report import plotting
from osc_screen.report.drawing import HEIGHT, WIDTH, draw_png, draw_svg
from osc_train.explaining.explanation import Explanation, Part
from osc_train.explaining.scale import Scale, signed

LINE, LEGEND = 16, 60
"""The heights of a caption's line and of the legend, in points."""
PIXELS_PER_POINT = 3
SVG = "http://www.w3.org/2000/svg"


class _Panel(NamedTuple):
    part: Part
    left: int
    top: int


def sheet(output: Output, named: Sequence[tuple[str, Explanation]], kind: str) -> bytes:
    """Return the picture of these rows as the bytes of an `svg` or a `png` file."""
    scale = Scale.of(output, (explanation for _, explanation in named))
    parts = [part for _, explanation in named for part in explanation.parts]
    captions = [
        _caption(output, name, found, part) for name, found in named for part in found.parts
    ]
    has_pairs = len(parts) > len(named)
    columns = min(len(parts), 2 if len(parts) <= 4 or has_pairs else 3)
    row_height = HEIGHT + LINE * max(map(len, captions)) + LINE // 2
    width, height = columns * WIDTH, math.ceil(len(parts) / columns) * row_height + LEGEND
    panels = [
        _Panel(part, at % columns * WIDTH, at // columns * row_height)
        for at, part in enumerate(parts)
    ]
    with plotting.style():
        figure = Figure((width / 72, height / 72))
        scale.add_legend(figure, (0.5 - 150 / width, 40 / height, 300 / width, 12 / height))
        for (part, left, top), lines in zip(panels, captions, strict=True):
            bottom = height - top - HEIGHT
            text = "\n".join(plotting.short(line, 70) for line in lines)
            figure.text(
                (left + WIDTH / 2) / width, bottom / height, text, ha="center", va="top", size=12
            )
            if kind == "png":
                drawing = draw_png(part.mol, scale.shading(part), PIXELS_PER_POINT)
                pixels = (imread(io.BytesIO(drawing)) * 255).astype(np.uint8)
                figure.figimage(pixels, left * PIXELS_PER_POINT, bottom * PIXELS_PER_POINT)
        content = plotting.saved(figure, kind, 72 * PIXELS_PER_POINT)
    return content if kind == "png" else _with_drawings(content, panels, scale)


def _with_drawings(svg: bytes, panels: list[_Panel], scale: Scale) -> bytes:
    root = ElementTree.fromstring(svg)
    for part, left, top in panels:
        group = ElementTree.SubElement(root, f"{{{SVG}}}g", transform=f"translate({left} {top})")
        group.extend(ElementTree.fromstring(draw_svg(part.mol, scale.shading(part)).encode()))
    for element in root.iter():  # so that the tags need no prefix
        element.tag = element.tag.removeprefix(f"{{{SVG}}}")
    root.set("xmlns", SVG)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _caption(output: Output, name: str, explanation: Explanation, part: Part) -> list[str]:
    title = plotting.short(name, 36)
    if len(explanation.parts) > 1:
        title += f", {part.role} ({signed(output, part.total)})"
    value = f"{output.column} {output.show(explanation.prediction)} {output.unit}".strip()
    if not explanation.is_ok:
        value += ", out of domain"
    shares = explanation.conditions if part is explanation.parts[-1] else []
    return [
        title,
        value,
        *(f"{s.name} = {s.cell}: {signed(output, s.attribution)}" for s in shares),
    ]
