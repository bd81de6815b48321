"""Every kind of page, in headless Chromium."""

import csv
import os
import shutil
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

from generate import ROOT
from osc_export.probes import oligomers
from osc_screen.cli import screen as command
from osc_train.cli import evaluate as evaluate_command
from osc_train.cli import explain as explain_command

NASTY = "</h3><script>document.title='run'</script><img src=x onerror=alert(1)> $x^$ & \"名\""
FILE = "<i>data.csv"
BLOCKS = [f"O=C{arm}c1cc({arm}C=O)cc({arm}C=O)c1" for arm in ("", "C", "CC", "C=C")]
QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        assert not os.environ.get("CI"), "chromium could not be installed"
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET.split())


def molecules(count=30):
    smiles = [*oligomers(count), "C1CC"]
    return [("name", "smiles", "pce"), *((NASTY, text, n / 3) for n, text in enumerate(smiles))]


def cages():
    rows = [(NASTY, block, f"N{'C' * n}N", int(n > 4)) for block in BLOCKS for n in (2, 3, 8)]
    return [("id", "building_block", "linker", "collapsed"), *rows]


@pytest.mark.parametrize(
    ("main", "rows", "arguments", "expected"),
    [
        (
            command.main,
            molecules,
            f"--nearest-in {FILE} --report",
            [
                "nearest known",
                "1.00",
                "Energy levels of the best",
                "±",
                "HOMO against LUMO",
                "unclosed ring",
            ],
        ),
        (
            command.main,
            lambda: [("name", "smiles"), *((NASTY, block) for block in BLOCKS)],
            f"--model cage --with {ROOT}/examples/linkers.smi --report",
            ["lowest first", "p_collapsed of every pair"],
        ),
        (
            explain_command.main,
            lambda: molecules(4),
            "-o",
            ["Blue lowers", "Not explained"],
        ),
        (
            explain_command.main,
            cages,
            "--model cage --core *c1ccc(*)cc1 -o",
            ["After: ", "Ranking: linker", "labelled collapsed", "pairs that hold it"],
        ),
        (
            evaluate_command.main,
            molecules,
            "--report",
            ["Parity plot", "Calibration", "Error by number of rings", "UMAP", "Missed: "],
        ),
        (
            evaluate_command.main,
            cages,
            "--model cage --report",
            ["ROC", "Confusion", "Calibration"],
        ),
    ],
    ids="screen grid explain explain-cages evaluate evaluate-cages".split(),
)
def test_a_page_works_offline(browser, tmp_path, monkeypatch, main, rows, arguments, expected):
    monkeypatch.chdir(tmp_path)
    with (tmp_path / FILE).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows())
    result = CliRunner().invoke(main, [FILE, *arguments.split(), "a.html"], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr

    page, requests, complaints = browser.new_context(offline=True).new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto((tmp_path / "a.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert not complaints
    assert FILE in page.title()
    assert NASTY in page.inner_text("body")
    assert page.locator("script").count() == 1
    assert page.locator("i").count() == 0
    images = page.evaluate("[...document.images].map(image => [image.alt, image.naturalWidth])")
    assert all(width > 0 for _, width in images)
    shown = page.inner_text("body") + " ".join(alt for alt, _ in images)
    assert [text for text in expected if text not in shown] == []
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_table_sorts_and_a_figure_is_saved(browser, screen, tmp_path):
    (tmp_path / "a.smi").write_text("\n".join(oligomers(12)))
    screen("a.smi", "--top", 8, "--include-out-of-domain", "--report", "a.html")
    page = browser.new_context(offline=True).new_page()
    page.goto((tmp_path / "a.html").as_uri())
    table = page.locator("table").first
    header = table.locator("th", has_text="homo")
    cells = table.locator(f"td:nth-child({header.evaluate('th => th.cellIndex') + 1}) > span")

    def column():
        return list(map(float, cells.all_inner_texts()))

    levels = column()
    assert levels not in (sorted(levels), sorted(levels, reverse=True))
    header.locator("button").click()
    assert column() == sorted(levels)
    header.locator("button").click()
    assert column() == sorted(levels, reverse=True)

    with page.expect_download() as saving:
        page.locator("figure:has([alt='Energy levels of the best']) > a").click()
    assert saving.value.suggested_filename == "Energy-levels-of-the-best.svg"
    texts = list(ElementTree.parse(saving.value.path()).getroot().itertext())
    assert f"{levels[0]:.2f}".replace("-", "\N{MINUS SIGN}") in texts
