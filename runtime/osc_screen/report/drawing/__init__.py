"""Molecules as a chemist draws them: straight backbones, labelled side chains, and brackets.

Stereochemistry is not drawn, since the models ignore it.
"""

from osc_screen.report.drawing.canvas import HEIGHT, WIDTH, Colour, Shading, draw_png, draw_svg
from osc_screen.report.drawing.pictures import part_picture, picture, pictures, side_by_side

__all__ = [
    "HEIGHT",
    "WIDTH",
    "Colour",
    "Shading",
    "draw_png",
    "draw_svg",
    "part_picture",
    "picture",
    "pictures",
    "side_by_side",
]
