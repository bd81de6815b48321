"""Writes one HTML file that needs nothing else. The template escapes every text."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import jinja2

from osc_screen.version import VERSION
from osc_screen.writing.destination import write_whole


class Picture(NamedTuple):
    """A picture is an SVG drawing or plot, with the words that stand in for it."""

    svg: str
    description: str
    is_narrow: bool = False
    """Two narrow pictures stand side by side."""

    @property
    def address(self) -> str:
        """This is the picture as a data URL."""
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg.encode()).decode()}"


@dataclass(frozen=True)
class Card:
    """A card shows one molecule or pair, with some facts beneath it."""

    title: str
    pictures: Sequence[Picture]
    facts: Sequence[tuple[str, str]] = ()
    smiles: Sequence[str] = ()
    warning: str = ""
    inset: Card | None = None


@dataclass(frozen=True)
class Cell:
    """A cell of a table holds more than a text. Where a text is enough, a table takes that."""

    text: str = ""
    number: float | None = None
    """What the column is sorted by, in place of the text."""
    aside: str = ""
    """Small print beneath the text, such as an interval or a unit."""
    picture: Picture | None = None
    more: Card | None = None
    """A card that opens on a click."""
    warning: str = ""


Table = Sequence[Sequence[str | Cell]]
"""Rows of cells, with the header first."""


@dataclass(frozen=True)
class Section:
    """A section shows those of its fields that it has, in this order."""

    title: str
    text: str = ""
    legend: Picture | None = None
    headline_cards: Sequence[Card] = ()
    plots: Sequence[Picture] = ()
    table: Table = ()
    folded_tables: Mapping[str, Table] = field(default_factory=dict)
    """Tables that open on a click, by their titles."""
    cards: Sequence[Card] = ()


def write_page(path: Path, title: str, lead: str, sections: Sequence[Section]) -> None:
    """Write a page. It can run no script but its own, which sorts tables and saves figures."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    script = files(__package__).joinpath("page.js").read_text(encoding="utf-8")
    text = environment.get_template("page.html").render(
        title=title,
        lead=lead,
        sections=sections,
        version=VERSION,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    write_whole(path, text.encode(errors="replace"))
