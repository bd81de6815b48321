"""The table of the best rows, and the cards of what all of them share."""

from collections.abc import Sequence
from typing import Any

from osc_featurize import Texts
from osc_featurize.repeat_units import as_repeat_units
from osc_screen.job.report_summary import Hit
from osc_screen.model.manifest import Manifest, Output
from osc_screen.predict.nearest import SIMILARITY, Neighbours, molecule_columns
from osc_screen.report.drawing import picture, pictures
from osc_screen.report.page import Card, Cell, Table
from osc_screen.report.shortlist import Shortlist, shown, shown_interval

Column = tuple[Cell, list[Cell]]
"""A header, and a cell for each row."""


def fixed_cards(shortlist: Shortlist) -> list[Card]:
    """Return a card for each molecule that every row has."""
    cards, first = [], shortlist.hits[0]
    for role in shortlist.fixed_roles:
        facts = [
            (
                output.name.removeprefix(shortlist.prefix(role)),
                f"{shown(output, first)} {shown_interval(output, first)} {output.unit}",
            )
            for output in shortlist.own_outputs(role)
        ]
        what = shortlist.roles[role] if len(shortlist.roles) > 1 else "molecule"
        name, title = shortlist.fixed_name(role), f"The {what.replace('_', ' ')} of every row"
        if name != shortlist.roles[role]:
            title += f": {name}"
        cards.append(Card(title, [picture(first.smiles[role])], facts, [first.smiles[role]]))
    return cards


def best_table(shortlist: Shortlist, manifest: Manifest, neighbours: Neighbours | None) -> Table:
    """Return the table. It leaves out what `fixed_cards` shows."""
    hits = shortlist.hits
    columns = [(Cell("#"), [Cell(str(rank), rank) for rank in range(1, len(hits) + 1)])]
    columns += [_structures(shortlist, role) for role in shortlist.varied_roles]
    columns.append((Cell("name"), [_name(shortlist, hit) for hit in hits]))
    columns += [_plain(c.name, hits) for c in manifest.conditions if c.name in hits[0].cells]
    shared = [output for role in shortlist.fixed_roles for output in shortlist.own_outputs(role)]
    columns += [_numbers(output, hits) for output in shortlist.outputs if output not in shared]
    columns += [_plain(name, hits) for name in _further_columns(manifest, hits[0])]
    if neighbours:
        columns.append(
            (Cell("nearest known", aside="similarity"), _nearest(manifest, neighbours, hits))
        )
    headers, cells = zip(*columns, strict=True)
    return [headers, *zip(*cells, strict=True)]


def _structures(shortlist: Shortlist, role: int) -> Column:
    header = shortlist.roles[role] if len(shortlist.roles) > 1 else "structure"
    drawn = {smiles: picture(smiles) for smiles in {hit.smiles[role] for hit in shortlist.hits}}
    return Cell(header.replace("_", " ")), [
        Cell(f"{rank} {shortlist.name(hit)}", picture=drawn[hit.smiles[role]])
        for rank, hit in enumerate(shortlist.hits, start=1)
    ]


def _name(shortlist: Shortlist, hit: Hit) -> Cell:
    name, note = shortlist.name(hit), hit.cells["note"]
    smiles = [hit.smiles[role] for role in shortlist.varied_roles]
    return Cell(
        name,
        aside=note if hit.is_ok and not shortlist.shared_note else "",
        warning="" if hit.is_ok else f"Out of domain: {note}",
        more=Card("SMILES", [], smiles=smiles) if smiles else None,
    )


def _numbers(output: Output, hits: Sequence[Hit]) -> Column:
    return Cell(output.column.replace("_", " "), aside=output.unit), [
        Cell(shown(output, hit), hit.cells[output.column], shown_interval(output, hit))
        for hit in hits
    ]


def _further_columns(manifest: Manifest, hit: Hit) -> list[str]:
    """Return the added columns that have no other place in the table, such as sa_score."""
    placed = {"model", "status", "note", *(condition.name for condition in manifest.conditions)}
    for output in manifest.outputs:
        placed |= {output.name, output.column, output.error_column}
    return [name for name in hit.cells if name not in placed and not name.startswith("nearest")]


def _plain(name: str, hits: Sequence[Hit]) -> Column:
    def cell(value: Any) -> Cell:
        if isinstance(value, float):
            return Cell(f"{value:.3g}", value)
        text = "" if value is None else str(value)
        try:
            return Cell(text, float(text))
        except ValueError:
            return Cell(text)

    return Cell(name.replace("_", " ")), [cell(hit.cells[name]) for hit in hits]


def _nearest(manifest: Manifest, neighbours: Neighbours, hits: Sequence[Hit]) -> list[Cell]:
    by_role = zip(*(hit.smiles for hit in hits), strict=True)
    columns = neighbours.columns([Texts.of(list(smiles)) for smiles in by_role])
    cells = []
    for row in range(len(hits)):
        found = {name: column[row].as_py() for name, column in columns.items()}
        if found[SIMILARITY] is None:
            cells.append(Cell())
            continue
        smiles = [found[name] for name in molecule_columns(manifest)]
        facts = [
            (output.name, f"{output.show(value)} {output.unit}")
            for output in manifest.outputs
            if (value := found.get(f"nearest_{output.name}")) is not None
        ]
        if found.get("nearest_doi"):
            facts.append(("DOI", found["nearest_doi"]))
        names = [own for name, own in found.items() if name.endswith("_name") and own]
        drawn = as_repeat_units(smiles) if neighbours.known.repeat_units else smiles
        card = Card("show", pictures(drawn), facts, smiles)
        cells.append(
            Cell(f"{found[SIMILARITY]:.2f}", found[SIMILARITY], " + ".join(names), more=card)
        )
    return cells
