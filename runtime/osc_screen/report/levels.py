"""The energy-level diagram: a bar from HOMO to LUMO for each of the best, beside their partner."""

from typing import NamedTuple

from osc_screen.job.report_summary import Hit
from osc_screen.report import plotting
from osc_screen.report.page import Picture
from osc_screen.report.shortlist import Shortlist

MOST_BARS = 13
LONGEST_NAME = 11
_PALE = {plotting.BLUE: "#c9dcf2", plotting.ORANGE: "#f9d9c0"}


class _Bar(NamedTuple):
    label: str
    homo: float
    lumo: float
    colour: str
    is_fixed: bool


def _bar(shortlist: Shortlist, hit: Hit, role: int, label: str) -> list[_Bar]:
    """Return the one bar of a row's molecule, or none if the model gives no levels for it."""
    values = {output.name.lower(): hit.cells[output.column] for output in shortlist.outputs}
    homo, lumo = (values.get(f"{shortlist.prefix(role)}{level}") for level in ("homo", "lumo"))
    if homo is None or lumo is None:
        return []
    colour = plotting.ORANGE if role == 0 and len(shortlist.roles) > 1 else plotting.BLUE
    return [_Bar(label, homo, lumo, colour, role in shortlist.fixed_roles)]


def _bars(shortlist: Shortlist) -> list[_Bar]:
    bars = []
    for role in shortlist.fixed_roles:
        name = plotting.short(shortlist.fixed_name(role), LONGEST_NAME)
        bars += _bar(shortlist, shortlist.hits[0], role, f"\n{name}")
    seen = set()
    for rank, hit in enumerate(shortlist.hits, start=1):
        if tuple(hit.smiles) in seen or len(bars) + len(shortlist.varied_roles) > MOST_BARS:
            continue
        seen.add(tuple(hit.smiles))
        for role in shortlist.varied_roles:
            name = hit.names[role] if len(hit.names) == len(shortlist.roles) else ""
            name = plotting.short(name) if len(name) <= LONGEST_NAME else ""
            bars += _bar(shortlist, hit, role, f"#{rank}\n{name}")
    return bars


def level_diagram(shortlist: Shortlist) -> Picture | None:
    """Return the diagram, or None for a model that gives no HOMO and LUMO."""
    bars = _bars(shortlist)
    if not bars:
        return None
    axes = plotting.new_axes("", "energy (eV)", (1.6 + 0.85 * len(bars), 3.6))
    for place, bar in enumerate(bars):
        edges = (place - 0.36, place + 0.36)
        axes.fill_between(edges, bar.homo, bar.lumo, color=_PALE[bar.colour], lw=0, zorder=2)
        axes.hlines([bar.homo, bar.lumo], *edges, color=bar.colour, lw=2.5, zorder=3)
        if bar.is_fixed:
            for level in (bar.homo, bar.lumo):
                axes.axhline(level, color=bar.colour, lw=0.8, ls="--", zorder=2.5)
        for level, shift, side in ((bar.lumo, 3, "bottom"), (bar.homo, -4, "top")):
            axes.annotate(
                f"{level:.2f}".replace("-", "\N{MINUS SIGN}"),
                (place, level),
                (0, shift),
                textcoords="offset points",
                ha="center",
                va=side,
                size=9,
                bbox={"facecolor": "white", "pad": 0.5, "linewidth": 0},
            )
    axes.set_xticks(range(len(bars)), [bar.label for bar in bars], size=9)
    axes.tick_params(axis="x", length=0)
    axes.spines["bottom"].set_visible(False)
    axes.margins(x=0.02, y=0.12)
    if len(shortlist.roles) > 1:
        for role, colour in zip(shortlist.roles, (plotting.ORANGE, plotting.BLUE), strict=True):
            axes.plot([], color=colour, lw=2.5, label=plotting.short(role))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
    return plotting.picture(axes, "Energy levels of the best")
