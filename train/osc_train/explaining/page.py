"""The page of osc-explain."""

import math
from dataclasses import replace
from pathlib import Path

from rdkit import Chem

from osc_screen.reading.labels import counted
from osc_screen.report import plotting
from osc_screen.report.drawing import draw_svg
from osc_screen.report.page import Card, Picture, Section, write_page
from osc_train.explaining.explanation import Explanation
from osc_train.explaining.scale import Scale, signed
from osc_train.explaining.study import Study

TOP_PRECURSORS, TOP_FRAGMENTS = 6, 9
FRAGMENT_SIZE = 360, 120


def _card(scale: Scale, name: str, found: Explanation) -> Card:
    output = scale.output
    warning = found.note if found.is_ok else f"Out of domain: {found.note}"
    if not found.parts:
        return Card(name, [], warning=warning)
    facts = [
        (f"{output.column} by {found.model}", f"{output.show(found.prediction)} {output.unit}"),
        ("baseline", f"{output.show(found.baseline)} {output.unit}"),
    ]
    if len(found.parts) > 1:
        facts += [(f"from the {part.role}", signed(output, part.total)) for part in found.parts]
    elif found.conditions:
        facts.append(("from the molecule", signed(output, found.parts[0].total)))
    for condition, cell, share in found.conditions:
        facts.append((f"from {condition} = {cell or '(empty)'}", signed(output, share)))
    smiles = [part.smiles for part in found.parts]
    return Card(name, scale.pictures(found.parts), facts, smiles, warning)


def _outcome(study: Study, value: float) -> tuple[str, str]:
    output, source = study.output, "labelled" if study.is_labelled else "predicted"
    if math.isnan(value):
        return output.name, "no labels"
    if output.kind == "class":
        return f"{source} {output.name}", f"{value:.0%} of them"
    return f"mean {source} {output.name}", f"{output.show(value)} {output.unit}"


def _rankings(study: Study, scale: Scale) -> list[Section]:
    sections, output = [], study.output
    for role in dict.fromkeys(precursor.mean.role for precursor in study.precursors):
        ranked = [precursor for precursor in study.precursors if precursor.mean.role == role]
        if len(ranked) < 2:
            continue
        cards = [
            Card(
                f"{place}. {precursor.name or plotting.short(precursor.mean.smiles, 30)}",
                scale.pictures([precursor.mean]),
                [
                    ("mean attribution", signed(output, precursor.mean.total)),
                    ("pairs", f"{len(precursor.rows):,}"),
                    _outcome(study, precursor.outcome),
                ],
                [precursor.mean.smiles],
            )
            for place, precursor in enumerate(ranked[:TOP_PRECURSORS], start=1)
        ]
        text = f"Of {len(ranked):,}, those that raise {output.column} most. --ranking lists all."
        sections.append(Section(f"Ranking: {role}", text, scale.legend(), cards=cards))
    return sections


def _fragments(study: Study) -> Section:
    output = study.output
    cards = [
        Card(
            f"In the {role}",
            [Picture(draw_svg(_unsanitized(fragment.smiles), size=FRAGMENT_SIZE), fragment.smiles)],
            [
                ("attribution", signed(output, fragment.attribution)),
                ("stands out in", f"{fragment.precursors:,}"),
                ("pairs that hold it", f"{fragment.pairs:,}"),
                _outcome(study, fragment.outcome),
            ],
            [fragment.smarts],
        )
        for role in dict.fromkeys(fragment.role for fragment in study.fragments)
        for fragment in [f for f in study.fragments if f.role == role][:TOP_FRAGMENTS]
    ]
    text = f"Connected atoms whose mean attribution is above {study.threshold:.2g} each. " + (
        "--fragments lists all." if cards else "There are none."
    )
    return Section("Fragments", text, cards=cards)


def _unsanitized(smiles: str) -> Chem.Mol:
    """Read a fragment, which is a pattern: it has no hydrogens, and may hold part of a ring."""
    mol = Chem.MolFromSmiles(smiles, sanitize=False)
    for atom in mol.GetAtoms():
        atom.SetNoImplicit(True)
    mol.UpdatePropertyCache(strict=False)
    return mol


def _redesigns(study: Study, scale: Scale) -> Section:
    cards = []
    for name, before, after in study.first_redesigns:
        title = "After"
        if before.parts and after.parts:
            title += f": {signed(study.output, after.prediction - before.prediction)}"
        cards.append(replace(_card(scale, name, before), inset=_card(scale, title, after)))
    text = f"{study.redesigned:,} rows have the core. Each is shown before and after."
    text += _cut_off(len(cards), study.redesigned)
    return Section("Redesign", text, scale.legend(), cards=cards)


def _cut_off(shown: int, rows: int) -> str:
    return f" Only the first {shown} are shown; a CSV holds all." if shown < rows else ""


def write_explanations(path: Path, study: Study) -> None:
    """Write the page of a study that has gone through its rows."""
    drawn = [found for _, found in study.first_explained]
    scale = Scale.of(study.output, [*drawn, *(own.after for own in study.first_redesigns)])
    sections = [_redesigns(study, scale)] if study.redesigned else []
    if len(drawn) > 1 and len(drawn[0].parts) == 2:
        sections += [*_rankings(study, scale), _fragments(study)]
    if cards := [_card(scale, name, found) for name, found in study.first_explained]:
        text = _cut_off(len(cards), study.explained.total())
        sections.append(Section("Each row", text, scale.legend(), cards=cards))
    if rows := [(name, found.status, found.note) for name, found in study.first_unexplained]:
        text = f"{counted(study.unexplained, 'row')}.{_cut_off(len(rows), study.unexplained)}"
        sections.append(Section("Not explained", text, table=[("id", "status", "reason"), *rows]))
    lead = (
        f"Integrated gradients of {study.output.column}. Red atoms raise it and blue ones lower "
        "it, against a baseline: the same skeleton without any features. A side chain's label "
        "has the sum of its atoms. They show what the model relies on, which need not be the cause."
    )
    write_page(path, f"Why {study.output.column}? {study.plan.describe()}", lead, sections)
