"""Draws a depiction with RDKit, and adds its labels, its brackets and its attributions."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem.Draw import rdMolDraw2D
from rdkit.Geometry import Point2D

from osc_screen.report.drawing.backbone import BOND, Points, unit
from osc_screen.report.drawing.depiction import Depiction, Group, depict
from osc_screen.report.drawing.labels import (
    FONT,
    LINE_HEIGHT,
    Box,
    Request,
    half_size,
    place_labels,
)

WIDTH, HEIGHT = 480, 280
"""The usual size of a drawing, in points."""
POINTS_PER_UNIT = 13
"""A small molecule is drawn no larger than this."""
BRACKET_HEIGHT, BRACKET_SERIF = 1.05, 0.35
DARKER = {9: (0.0, 0.55, 0.55), 16: (0.72, 0.55, 0.0), 17: (0.0, 0.55, 0.0)}
"""RDKit's colours for fluorine, sulfur and chlorine are too pale to read."""
BLACK = (0.0, 0.0, 0.0)
_FROM_THE_LEFT = 1
_INVISIBLE = 118
"""The element that is drawn in white, to mark the corners of a drawing."""

Colour = tuple[float, float, float]
Size = tuple[int, int]


class Shading(NamedTuple):
    """A shading gives each atom a value to be coloured by. A label shows its atoms' sum."""

    values: NDArray[np.float64]
    colour: Callable[[float], Colour]
    text: Callable[[float], str]


def draw_svg(
    mol: Chem.Mol,
    shading: Shading | None = None,
    size: Size | None = (WIDTH, HEIGHT),
    brackets: bool = True,
) -> str:
    """Return a drawing as SVG text.

    Args:
        mol: The molecule. With `brackets`, one that has two `*` ends is drawn as a polymer.
        shading: Values by which the atoms are coloured.
        size: The width and height in points, or None for as much as the molecule needs.
    """
    return str(_Drawing(depict(mol, brackets), shading).on(rdMolDraw2D.MolDraw2DSVG, size, 1))


def draw_png(mol: Chem.Mol, shading: Shading | None = None, pixels_per_point: int = 1) -> bytes:
    """Return a drawing of the usual size as a PNG file's bytes."""
    drawing = _Drawing(depict(mol), shading)
    return bytes(drawing.on(rdMolDraw2D.MolDraw2DCairo, (WIDTH, HEIGHT), pixels_per_point))


def label_boxes(depiction: Depiction, lines: Sequence[Sequence[str]]) -> list[Box]:
    """Return where each group's label stands, given its lines of text."""
    points, stubs = depiction.points, {group.stub for group in depiction.groups}
    obstacles = [point for atom, point in enumerate(points) if atom not in stubs]
    for bond in depiction.mol.GetBonds():
        start, stop = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
        if start not in stubs and stop not in stubs:
            obstacles.append((points[start] + points[stop]) / 2)
    for corners, _ in _brackets(depiction):
        obstacles += corners
    requests = []
    for group, own_lines in zip(depiction.groups, lines, strict=True):
        anchor = points[group.anchor]
        tip = anchor - 1j if group.stub is None else points[group.stub]
        requests.append(Request(anchor, tip, own_lines))
    return place_labels(requests, np.array(obstacles))


def _brackets(depiction: Depiction) -> list[tuple[list[complex], complex]]:
    """Return the four corners of each bracket, and the tip of the bond that it crosses."""
    found = []
    for end, side in zip(depiction.ends, (-1, 1), strict=False):
        [neighbour] = depiction.mol.GetAtomWithIdx(end).GetNeighbors()
        start = depiction.points[neighbour.GetIdx()]
        outwards = unit(depiction.points[end] - start)
        middle = start + 0.85 * BOND * outwards
        facing = side if outwards.real * side > 0.45 else outwards
        top, bottom = (middle + up * BRACKET_HEIGHT * facing * side for up in (1j, -1j))
        serif = -BRACKET_SERIF * facing
        found.append(([top + serif, top, bottom, bottom + serif], start + 1.35 * BOND * outwards))
    return found


def _at(point: complex) -> Point2D:
    return Point2D(point.real, point.imag)


class _Drawing:
    def __init__(self, depiction: Depiction, shading: Shading | None) -> None:
        self._depiction, self._shading = depiction, shading
        self._lines = [self._text_of(group) for group in depiction.groups]
        self._boxes = label_boxes(depiction, self._lines)
        self._brackets = _brackets(depiction)
        self._points = depiction.points.copy()
        for group, box in zip(depiction.groups, self._boxes, strict=True):
            if group.stub is not None:
                self._points[group.stub] = box.tip
        for end, (_, tip) in zip(depiction.ends, self._brackets, strict=True):
            self._points[end] = tip

    def _text_of(self, group: Group) -> list[str]:
        if self._shading is None:
            return [group.name]
        total = self._shading.text(self._shading.values[group.atoms].sum())
        return [group.name, f"far side {total}" if group.stub is None else total]

    def _corners(self) -> Points:
        """Return the lower left and the upper right corner of all that is drawn."""
        marks = [*self._points, *(corner for corners, _ in self._brackets for corner in corners)]
        extents = [mark + way * (1 + 1j) for mark in marks for way in (-1.1, 1.1)]
        extents += [box.centre + way * box.half for box in self._boxes for way in (-1.1, 1.1)]
        x, y = np.real(extents), np.imag(extents)
        return np.array([complex(x.min(), y.min()), complex(x.max(), y.max())])

    def _framed(self, corners: Points) -> Chem.Mol:
        """Return the molecule with two invisible atoms at the corners, which RDKit fits in."""
        mol = Chem.RWMol(self._depiction.mol)
        for _ in corners:
            mol.GetAtomWithIdx(mol.AddAtom(Chem.Atom(_INVISIBLE))).SetProp("_displayLabel", ".")
        stubs = [group.stub for group in self._depiction.groups if group.stub is not None]
        for blank in (*stubs, *self._depiction.ends):
            mol.GetAtomWithIdx(blank).SetProp("_displayLabel", "")
        points = np.concatenate((self._points, corners))
        conformer = Chem.Conformer(len(points))
        conformer.Set3D(False)
        conformer.SetPositions(np.column_stack((points.real, points.imag, np.zeros(len(points)))))
        mol.RemoveAllConformers()
        mol.AddConformer(conformer)
        mol.UpdatePropertyCache(strict=False)
        Chem.GetSymmSSSR(mol)
        return mol

    def on(self, canvas: Any, size: Size | None, zoom: int) -> Any:
        """Draw on a new canvas of this kind, and return what it holds."""
        low, high = corners = self._corners()
        needed = (high - low) * POINTS_PER_UNIT
        width, height = size or (round(needed.real), round(needed.imag))
        drawer = canvas(width * zoom, height * zoom)
        options = drawer.drawOptions()
        options.prepareMolsBeforeDrawing = options.includeMetadata = False
        options.fixedBondLength, options.bondLineWidth = POINTS_PER_UNIT * zoom, 1.1 * zoom
        options.baseFontSize, options.minFontSize, options.maxFontSize = FONT, 1, 1000
        options.padding, options.flagCloseContactsDist = 0.0, -1
        options.updateAtomPalette(DARKER)
        colours = {}
        if self._shading:  # the elements' own colours would be taken for attributions
            options.useBWAtomPalette()
            options.atomHighlightsAreCircles, options.highlightRadius = True, 0.62
            stubs = {group.stub for group in self._depiction.groups}
            for atom, value in enumerate(self._shading.values[self._depiction.sources]):
                if atom not in stubs and value:
                    colours[atom] = self._shading.colour(value)
        options.updateAtomPalette({_INVISIBLE: (1.0, 1.0, 1.0)})
        drawer.DrawMolecule(
            self._framed(corners),
            highlightAtoms=list(colours),
            highlightBonds=[],
            highlightAtomColors=colours,
        )
        scale = drawer.GetDrawCoords(_at(1)).x - drawer.GetDrawCoords(_at(0)).x
        drawer.SetFontSize(FONT * scale)
        self._add_labels(drawer)
        self._add_brackets(drawer)
        drawer.FinishDrawing()
        return drawer.GetDrawingText()

    def _add_labels(self, drawer: Any) -> None:
        for group, lines, box in zip(self._depiction.groups, self._lines, self._boxes, strict=True):
            if self._shading:
                drawer.SetColour(self._shading.colour(self._shading.values[group.atoms].sum()))
                drawer.SetFillPolys(True)
                drawer.DrawRect(_at(box.centre - box.half), _at(box.centre + box.half))
            drawer.SetColour(BLACK)
            for number, line in enumerate(lines):
                rise = FONT * (LINE_HEIGHT * ((len(lines) - 1) / 2 - number) + 0.08)
                # RDKit aligns a text by the middle of its first letter.
                start = box.centre - half_size([line]).real + 0.45 * FONT
                drawer.DrawString(line, _at(start + 1j * rise), _FROM_THE_LEFT)

    def _add_brackets(self, drawer: Any) -> None:
        drawer.SetColour(BLACK)
        drawer.SetFillPolys(False)
        for corners, _ in self._brackets:
            for start, stop in pairwise(corners):
                drawer.DrawLine(_at(start), _at(stop))
        if self._brackets:
            (_, _, bottom, serif), _ = self._brackets[-1]
            drawer.DrawString("n", _at(bottom + 0.5 * unit(bottom - serif) - 0.1j), _FROM_THE_LEFT)
