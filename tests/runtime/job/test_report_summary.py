import json
from functools import reduce

import numpy as np
import pytest

from generate import read_csv
from osc_export.probes import oligomers
from osc_screen.job.histogram import BINS, Histogram, histogram
from osc_screen.job.report_summary import GRID, SHOWN, ReportSummary


@pytest.fixture
def summaries(monkeypatch):
    """Those that runs hand to the page."""
    found = []
    monkeypatch.setattr(
        "osc_screen.report.screen.write_report", lambda *a: found.append(a[-1].report_summary)
    )
    return found


@pytest.mark.parametrize("axes", [1, 2])
def test_merged_histograms_count_exactly(axes):
    rng = np.random.default_rng(axes)
    parts = [
        rng.normal(mean, 10.0**power, (axes, 300)) for mean, power in [(-5, -3), (0, 0), (9, 1)]
    ]
    edges, (counts,) = reduce(Histogram.merged, map(histogram, parts)).dense()
    assert BINS / 2 - 2 < len(counts) <= BINS + 1
    np.testing.assert_array_equal(counts, np.histogramdd(np.hstack(parts).T, edges)[0])


def test_a_summary_agrees_with_the_output(screen, tmp_path, small_blocks, summaries):
    (tmp_path / "a.smi").write_text("\n".join([*oligomers(300), "C1CC", "C2CC", "C(C"]))
    rows = read_csv(screen("a.smi", "--report", "a.html").stdout)
    [report_summary], ok = summaries, [row for row in rows if row["status"] == "ok"]
    best = sorted(ok, key=lambda row: -float(row["pce"]))[:SHOWN]
    assert [hit.cells["pce"] for hit in report_summary.models[""].best] == pytest.approx(
        [float(r["pce"]) for r in best], abs=1e-3
    )
    assert {hit.smiles[0] for hit in report_summary.models[""].best} == {
        row["smiles"] for row in best
    }
    assert {h.sums[0].sum() for h in report_summary.models[""].histograms.values()} == {len(ok)}
    assert sum(rejection.rows for rejection in report_summary.rejections.values()) == len(
        rows
    ) - len(ok)
    assert report_summary.rejections["unclosed ring"] == (2, 3, "301")
    again = ReportSummary.from_json(json.loads(json.dumps(report_summary.to_json())))
    assert (again + report_summary).to_json() == (report_summary + report_summary).to_json()


def test_a_grids_heat_map_has_each_pair_in_its_place(screen, tmp_path, small_blocks, summaries):
    blocks = [f"O=C{'C' * (n % 7)}c1cc(C=O)cc(C=O)c1 {'block ' * 9}{n}" for n in range(30)]
    (tmp_path / "a.smi").write_text("\n".join(blocks))
    (tmp_path / "b.smi").write_text("NCCN short\nNCCCCCCN long\n")
    rows = read_csv(
        screen("a.smi", "--with", "b.smi", "--model", "cage", "--report", "a.html").stdout
    )
    _, (pairs, sums) = summaries[0].models[""].histograms[GRID].dense()
    assert (pairs == 1).all()
    np.testing.assert_allclose(sums.ravel(), [float(row["p_collapsed"]) for row in rows], atol=1e-4)
    assert summaries[0].sides[0]["29"].endswith("block 29")
    assert summaries[0].models[""].best[0].names[1] == "short"


def test_a_report_needs_no_pytorch_and_names_a_missing_extra(python, tmp_path):
    (tmp_path / "a.smi").write_text("c1csc(-c2ccc(-c3cccs3)s2)c1")
    program = """
import sys
sys.modules.update(dict.fromkeys({!r}))
from osc_screen.cli.screen import main
try:
    main(["a.smi", "-o", "a.csv", "--report", "a.html"])
except SystemExit as stop:
    print("status", stop.code, "torch" in sys.modules)
"""
    assert "pip install '.[report]'" in python(program.format(["matplotlib"]))
    assert not (tmp_path / "a.csv").exists()
    assert "status 0 False" in python(program.format([]))
    assert "The best" in (tmp_path / "a.html").read_text(encoding="utf-8")
