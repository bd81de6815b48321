"""The section of a design's report that shows which parts help, and which hurt."""

import math

from osc_screen.design.effects import PartEffect, PartEffects, SlotEffects
from osc_screen.report import plotting
from osc_screen.report.drawing import part_picture
from osc_screen.report.page import Cell, Picture, Section, Table

MOST_HELPFUL, MOST_HARMFUL = 10, 6
"""A chart shows so many of a long list's parts."""
MOST_DRAWN = 200


def parts_section(effects: PartEffects, unit: str) -> Section:
    """Return a chart and a table for each slot. `unit` is that of the ranked column."""
    slots = [slot for slot in effects.slots if _known(slot)]
    if not slots:
        return Section("Which parts help", "No list has two parts that the model can compare.")
    sizes = [abs(part.effect) for slot in slots for part in _known(slot)]
    largest = max(sizes) or 1.0
    decimals = max(2 - math.floor(math.log10(largest)), 0)
    quantity = f"change of {effects.by} ({unit})" if unit else f"change of {effects.by}"
    text = (
        f"Each part was swapped into each of the {effects.designs} best designs. Its bar is the "
        f"mean change of {effects.by} against the average part of its slot: blue helps, and "
        "orange hurts. Swaps that are out of domain do not count. All charts have one scale."
    )
    plots = [_chart(slot, effects.lowest, quantity, largest, decimals) for slot in slots]
    tables = {
        f"{slot.title} ({slot.column}): {len(slot.parts):,} parts, drawn": _table(
            slot, quantity, decimals
        )
        for slot in slots
    }
    return Section("Which parts help", text, plots=plots, folded_tables=tables)


def _known(slot: SlotEffects) -> list[PartEffect]:
    return [part for part in slot.parts if not math.isnan(part.effect)]


def _signed(value: float, decimals: int) -> str:
    return f"{round(value, decimals) + 0.0:+.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def _chart(
    slot: SlotEffects, lowest: bool, quantity: str, largest: float, decimals: int
) -> Picture:
    parts = _known(slot)
    left_out = len(parts) - MOST_HELPFUL - MOST_HARMFUL
    rows: list[PartEffect | None] = list(parts)
    if left_out > 1:
        rows[MOST_HELPFUL:-MOST_HARMFUL] = [None]
    axes = plotting.new_axes(quantity, "", (4.1, 1.0 + 0.22 * len(rows)))
    for place, part in enumerate(rows):
        if part:
            helps = (part.effect < 0) == lowest
            bar = axes.barh(place, part.effect, color=plotting.BLUE if helps else plotting.ORANGE)
            axes.bar_label(bar, [_signed(part.effect, decimals)], padding=2, size=8)
    names = [plotting.short(part.name, 26) if part else f"({left_out} more)" for part in rows]
    axes.set_yticks(range(len(rows)), names, size=8.5)
    axes.set(xlim=(-1.6 * largest, 1.6 * largest), ylim=(len(rows) - 0.4, -0.6))
    axes.set_title(plotting.short(slot.title, 30), size=11, weight="bold")
    axes.axvline(0, color="black", lw=0.8)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return plotting.picture(axes, f"Effects of each {slot.title}")


def _table(slot: SlotEffects, quantity: str, decimals: int) -> Table:
    rows: list[list[str | Cell]] = [["structure", "part", quantity, "swaps in domain"]]
    for place, part in enumerate(slot.parts):
        drawing = part_picture(part.smiles) if place < MOST_DRAWN else None
        is_known = not math.isnan(part.effect)
        rows.append(
            [
                Cell(part.name, picture=drawing) if drawing else part.smiles,
                part.name,
                Cell(_signed(part.effect, decimals), part.effect) if is_known else "",
                Cell(f"{part.trusted:.0%}", part.trusted),
            ]
        )
    return rows
