"""What the page of --report holds, seen before it becomes HTML."""

import math
from xml.etree import ElementTree

import pytest

from generate import ROOT, read_csv
from osc_export.probes import oligomers
from osc_screen.design.effects import PartEffect, PartEffects, SlotEffects
from osc_screen.job.report_summary import Hit
from osc_screen.model.manifest import Output
from osc_screen.report import plotting
from osc_screen.report.best_table import fixed_cards
from osc_screen.report.levels import level_diagram
from osc_screen.report.page import Picture
from osc_screen.report.parts import parts_section
from osc_screen.report.shortlist import Shortlist


@pytest.fixture
def sections(monkeypatch):
    """Collect the page's sections by title. A drawing holds only its SMILES, to save time."""
    found = {}

    def keep(_path, _title, _lead, own):
        found.update({section.title: section for section in own})

    monkeypatch.setattr("osc_screen.report.screen.write_page", keep)
    monkeypatch.setattr("osc_screen.report.best_table.picture", lambda text: Picture("", text))
    monkeypatch.setattr("osc_screen.report.screen.FEWEST_IN_A_DISTRIBUTION", math.inf)
    return found


def columns(section):
    return {header.text: cells for header, *cells in zip(*section.table, strict=True)}


def texts(picture):
    found = ElementTree.fromstring(picture.svg.encode()).iter("{http://www.w3.org/2000/svg}text")
    return [(element.text or "").replace("\N{MINUS SIGN}", "-") for element in found]


@pytest.mark.parametrize("options", [["--top", 130], ["--top", 30, "--diverse"]])
def test_the_table_has_the_rows_that_were_written(screen, tmp_path, sections, options):
    (tmp_path / "a.smi").write_text("\n".join(oligomers(200)))
    result = screen("a.smi", *options, "--include-out-of-domain", "--report", "a.html")
    rows, shown = read_csv(result.stdout)[:100], columns(sections["The best"])
    assert len(rows) == min(options[1], 100)
    assert [cell.text for cell in shown["name"]] == [row["id"] for row in rows]
    assert [cell.picture.description for cell in shown["structure"]] == [r["smiles"] for r in rows]
    assert [cell.number for cell in shown["pce"]] == pytest.approx(
        [float(row["pce"]) for row in rows], abs=1e-3
    )


@pytest.mark.parametrize("options", [[], ["--top", 3]])
def test_each_model_has_a_table_of_its_own(screen, sections, options):
    files = [ROOT / f"examples/{name}.smi" for name in ("molecules", "acceptors")]
    rows = read_csv(screen(*files, "--model", "auto", *options, "--report", "a.html").stdout)
    for model in ("cep", "acceptor"):
        shown = columns(sections[f"The best: {model}"])
        own = sorted((float(row["pce"]) for row in rows if row["model"] == model), reverse=True)
        assert [cell.number for cell in shown["pce"]] == pytest.approx(own[:20], abs=0.01)
        assert ("voc" in shown) == (model == "cep")
        assert f"Energy levels: {model}" in sections


@pytest.mark.parametrize("options", [[], ["--top", 5]])
def test_a_fixed_partner_is_shown_once(screen, sections, options):
    acceptors = ROOT / "examples/acceptors.smi"
    given = ["--model", "blend", "--with", "PM6", "--include-out-of-domain", *options]
    screen(acceptors, *given, "--report", "a.html")
    [card], shown = sections["The best"].headline_cards, columns(sections["The best"])
    assert card.title == "The donor of every row: PM6"
    assert "acceptor" in shown
    assert not [header for header in shown if header.startswith("donor")]
    assert all(f" {cell.text}\n" in acceptors.read_text() for cell in shown["name"])


@pytest.mark.parametrize("options", [[], ["--top", 5]])
def test_capped_units_are_drawn_as_the_polymers_that_they_were_read_as(screen, sections, options):
    given = ["-m", "Cc1cc(CCCCCC)c(C)s1", "--repeat-units", "--include-out-of-domain", *options]
    screen(*given, "--report", "a.html")
    [cell] = columns(sections["The best"])["structure"]
    assert cell.picture.description == "*c1cc(CCCCCC)c(*)s1"


def test_the_energy_levels_of_the_best_stand_beside_the_partners():
    names = [f"{role}_{level}" for role in ("donor", "acceptor") for level in ("homo", "lumo")]
    hits = [
        Hit(0, ["P3HT", name], ["*c1ccc(*)s1", smiles], dict(zip(names, levels, strict=True)))
        for name, smiles, levels in (
            ("first", "c1ccoc1", (-5.11, -3.01, -5.72, -4.02)),
            ("second", "c1ccsc1", (-5.11, -3.01, -5.63, -3.93)),
        )
    ]
    shortlist = Shortlist(["donor", "acceptor"], [Output(name, "eV") for name in names], hits)
    with plotting.style():
        written = texts(level_diagram(shortlist))
    expected = "P3HT first second -3.01 -5.11 -4.02 -5.72 -3.93 -5.63".split()
    assert [text for text in written if text in expected] == expected
    [card] = fixed_cards(shortlist)
    assert [(name, text.split()[0]) for name, text in card.facts] == [
        ("homo", "-5.11"),
        ("lumo", "-3.01"),
    ]


@pytest.mark.parametrize(("lowest", "colour"), [(False, plotting.BLUE), (True, plotting.ORANGE)])
def test_a_slots_chart_shows_its_best_and_worst_parts(lowest, colour):
    parts = [PartEffect(f"part {n}", "*C[*:2]", 3 - n / 10, 1) for n in range(30)]
    parts.append(PartEffect("unknown", "*[H]", math.nan, 0))
    effects = PartEffects("pce", lowest, 20, [SlotEffects("part_1", "end group", parts)])
    with plotting.style():
        section = parts_section(effects, "%")
    [chart], [table] = section.plots, section.folded_tables.values()
    assert {"part 0", "+3.00", "(14 more)", "part 29", "+0.10"} <= set(texts(chart))
    assert chart.svg.count(f"fill: {colour}") == 16
    assert [row[1] for row in table[1:]] == [part.name for part in parts]
