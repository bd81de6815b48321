import csv
import random
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
from click.testing import CliRunner
from matplotlib.image import imread
from rdkit import Chem

from bench.speed.attribution import by_captum
from generate import ROOT, read_csv, respell
from osc_export.probes import AWKWARD, oligomers
from osc_featurize import featurize
from osc_screen import ScreenError
from osc_screen.molecules import canonical
from osc_screen.report.drawing import draw_svg
from osc_screen.writing.sinks import TextSink
from osc_train.cli.explain import main
from osc_train.explaining import (
    Explainer,
    Explanation,
    Part,
    Replacement,
    explain,
    find_fragments,
    rank_precursors,
)
from osc_train.explaining.path import Path, unshared
from osc_train.explaining.scale import Scale
from osc_train.networks.head import HeadConfig
from osc_train.networks.model import Architecture, Model
from osc_train.networks.ringformer import RingFormerConfig
from osc_train.networks.running import on_device

DTBT = "c1csc(-c2ccc(-c3cccs3)c3nsnc23)c1"
BLOCK, BIG_BLOCK = "O=Cc1cc(C=O)cc(C=O)c1", "O=Cc1ccc(N(c2ccc(C=O)cc2)c2ccc(C=O)cc2)cc1"
P3HT = "*c1cc(CCCCCC)c(*)s1"
CASES = [
    ("cep", "pce", [DTBT]),
    ("cep", "lumo", [DTBT]),
    ("acceptor", "lumo", [DTBT]),
    ("blend", "jsc", ["c1cc(CCCCCC)c(-c2cccs2)s1", DTBT]),
    ("cage", "collapsed", [BIG_BLOCK, "NCCCCCCN"]),
]


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def flat(explanation):
    return np.concatenate([part.atoms for part in explanation.parts])


@pytest.mark.parametrize(("model", "target", "record"), CASES)
def test_it_agrees_with_captum_and_with_screening(model, target, record):
    explainer = Explainer(model, target, include_out_of_domain=True)
    [found], attributor = explainer.explain(*record), explainer.attributors[model]
    theirs, _ = by_captum(attributor, record, 400)
    assert np.abs(theirs).max() > 0.03 * attributor.spread
    np.testing.assert_allclose(flat(found), theirs, atol=0.01 * attributor.spread)
    assert (
        found.prediction == explainer.screener.predict(*record)[explainer.output.column][0].as_py()
    )


@pytest.mark.parametrize("model", ["cep", "acceptor", "cage", "blend"])
def test_attributions_add_up_and_symmetric_atoms_are_equal(model):
    explainer = Explainer(model, include_out_of_domain=True)
    spread = explainer.attributors[model].spread
    smiles = [*oligomers(6), *AWKWARD, DTBT, BIG_BLOCK, "NC1CCCCC1N"]
    columns = [smiles, smiles[::-1]][: len(explainer.screener.manifest.inputs)]
    found = [explanation for explanation in explainer.explain(*columns) if explanation.parts]
    assert len(found) > len(smiles) / 2
    misses = np.abs([explanation.miss for explanation in found]) / spread
    assert misses.mean() < 0.002
    assert misses.max() < 0.02
    for part in (part for e in found for part in e.parts if "*" not in part.smiles):
        ranks = np.array(Chem.CanonicalRankAtoms(part.mol, breakTies=False))
        assert max(np.ptp(part.atoms[ranks == rank]) for rank in ranks) < 1e-3 * spread


def test_the_papers_network_is_explained_by_the_same_path():
    model = Model(Architecture(RingFormerConfig(16, 2), HeadConfig())).eval()
    torch.nn.init.normal_(model.networks[0].head.output.weight)
    batch = featurize(AWKWARD, model.encoder.family)
    shared = model(on_device(batch.tensors, model))[0]
    torch.testing.assert_close(model(on_device(unshared(batch, 1), model))[0], shared)
    values, slopes = Path(model, 0)([[DTBT]] * 3, np.array([0.499, 0.5, 0.501]))
    assert slopes[1].sum() == pytest.approx((values[2] - values[0]) / 0.002, rel=0.05)


def test_atoms_count_as_the_user_has_them():
    rng, smiles = random.Random(1), "c1cc(-c2ccc(-c3ccco3)s2)[se]c1"
    [first] = explain(smiles, model="cep", target="homo", include_out_of_domain=True)
    original = Chem.MolFromSmiles(smiles)
    shuffled = Chem.RenumberAtoms(original, rng.sample(range(15), 15))
    spellings = [respell(smiles, rng) for _ in range(5)]
    given = [*spellings, shuffled, Chem.AddHs(shuffled)]
    mols = [*map(Chem.MolFromSmiles, spellings), shuffled, shuffled]
    explanations = explain(given, model="cep", target="homo", include_out_of_domain=True)
    for mol, found in zip(mols, explanations, strict=True):
        [part], order = found.parts, list(mol.GetSubstructMatch(original))
        assert part.elements == [atom.GetSymbol() for atom in mol.GetAtoms()]
        np.testing.assert_allclose(part.atoms[order], first.parts[0].atoms, atol=1e-3)
        assert {frozenset(r.atoms) for r in part.rings} == set(
            map(frozenset, Chem.GetSymmSSSR(mol))
        )


def test_the_csv_has_a_row_for_each_heavy_atom(tmp_path, screen):
    (tmp_path / "a.smi").write_text(f"{DTBT} =1+1\nC1CC open\n[H]c1cc(*)sc1[2H]\n")
    result = run(tmp_path / "a.smi", "--model", "cep", "--include-out-of-domain")
    rows = read_csv(result.stdout)
    assert (
        list(rows[0])
        == "id role atom element attribution prediction baseline model status note".split()
    )
    assert [(row["id"], row["atom"], row["element"]) for row in rows[19:]] == [
        ("open", "", ""),
        *(("3", str(at), element) for at, element in enumerate("CCC*SC")),
    ]
    assert (rows[19]["status"], rows[19]["note"]) == ("invalid", "unclosed ring 1")
    assert rows[0]["id"] == "'=1+1"
    screened, *_ = read_csv(screen("a.smi").stdout)
    assert float(rows[0]["prediction"]) == pytest.approx(float(screened["pce"]), abs=0.001)
    total = sum(float(row["attribution"]) for row in rows[:19])
    assert total == pytest.approx(
        float(rows[0]["prediction"]) - float(rows[0]["baseline"]), abs=0.01
    )
    assert "1 invalid, and not explained (open: unclosed ring 1)" in result.stderr


def test_pictures_share_one_scale_and_hold_text_as_text(tmp_path, cep):
    (tmp_path / "a.smi").write_text(f"{DTBT} <b>$x$</b> & \x07co\nc1ccsc1 two\n")
    run(tmp_path / "a.smi", "-o", tmp_path / "a.svg", "-o", tmp_path / "a.png")
    texts = list(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert any(text.startswith("<b>$x$</b> &") for text in texts)
    assert "an atom's share of pce (%)" in texts
    red, _, blue = imread(tmp_path / "a.png")[:800, :, :3].T
    assert (red > blue + 0.1).any()
    assert (blue > red + 0.1).any()
    parts = [Part("smiles", "CO", ["C", "O"], np.array(v), []) for v in ([2.0, -2], [0.0, 2])]
    scale = Scale.of(cep.manifest.outputs[0], [Explanation([p], 0, 0, "ok", "") for p in parts])
    strong, half = (draw_svg(part.mol, scale.shading(part)).upper() for part in parts)
    assert ["#E5484D" in strong, "#E5484D" in half, "#3F7FD0" in strong, "#3F7FD0" in half] == [
        1,
        1,
        1,
        0,
    ]


def test_ranking_and_fragments_by_hand():
    def pair(linker, values):
        parts = [
            Part("block", BLOCK, [], np.zeros(12), []),
            Part("linker", linker, [], np.array(values), []),
        ]
        return Explanation(parts, 0, 0, "ok", "")

    found = [
        pair("NCCCCO", [0, 0.25, 0.25, 0.25, 0, 0]),
        pair("OCCCCN", [0, 0, 0.75, 0.75, 0.75, 0]),
        pair("NC1CCCCC1N", [-0.125] * 8),  # its three carbons in a row are in a ring
        pair("NCCCN", [0, 0.005, 0.5, 0, 0]),
        Explanation([], np.nan, np.nan, "invalid", ""),
    ]
    outcomes = [1, 1, 1, 0, 1]
    ranked = rank_precursors(found, outcomes)
    assert [(p.mean.smiles, p.mean.total, list(p.rows), p.outcome) for p in ranked[1:]] == [
        ("NCCCCO", 1.5, [0, 1], 1),
        ("NCCCN", 0.505, [3], 0),
        ("NC1CCCCC1N", -1, [2], 1),
    ]
    [fragment] = find_fragments(ranked, outcomes)
    assert (fragment.smiles, fragment.attribution, fragment.pairs) == ("CCC", 1.5, 3)
    assert fragment.outcome == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("new", "old", "before", "after"),
    [
        ("*c1cc(*)cc(*)c1", None, BIG_BLOCK, BLOCK),
        ("*c1cc(*)cc(*)c1", None, "NCCN", None),
        ("*c1cc(*)cc(*)c1", None, BLOCK, None),
        ("*c1ccc(*)cc1", None, "C=CCCCCC=C", "C=Cc1ccc(C=C)cc1"),
        ("*P(*)*", "*N(*)*", BIG_BLOCK, BIG_BLOCK.replace("N", "P")),
        ("[*:2]c1ccc([*:1])cn1", "[*:1]c1cc(F)c([*:2])s1", "Oc1cc(F)c(CC)s1", "CCc1ccc(O)cn1"),
        ("*c1ccc(*)o1", "*c1ccc(*)s1", "Cc1cc(F)c(C)s1", None),
    ],
)
def test_a_core_is_replaced(new, old, before, after):
    assert Replacement(new, old)(before) == (after and canonical(after))


def test_a_redesign_keeps_the_ends():
    assert Replacement("*c1ccc(*)o1", "*c1ccc(*)s1")("*c1ccc(CC*)s1") == Chem.CanonSmiles(
        "*c1ccc(CC*)o1"
    )


def test_a_core_without_arms_is_refused():
    with pytest.raises(ScreenError, match="with \\* at each arm"):
        Replacement("c1ccccc1")


def test_the_cage_analyses_use_the_tables_labels(tmp_path):
    linkers = {"NCCN": 0, "NCCCCCCCCN": 1}
    with (tmp_path / "cages.csv").open("w", newline="") as file:
        rows = [(b, k, linkers[k] * (b == BLOCK)) for b, k in product([BLOCK, BIG_BLOCK], linkers)]
        rows.append((BLOCK, "NCCCCCCCCN", "perhaps"))
        csv.writer(file).writerows([("building_block", "linker", "collapsed"), *rows])
    files = ["--ranking", tmp_path / "r.csv", "--fragments", tmp_path / "f.csv", "-o", "-"]
    result = run(tmp_path / "cages.csv", "--model", "cage", *files, "--core", "*c1ccc(*)cc1")
    floppy = next(r for r in read_csv((tmp_path / "r.csv").read_text()) if r["role"] == "linker")
    assert (floppy["smiles"], floppy["share_collapsed"]) == ("NCCCCCCCCN", "0.5")
    assert "collapsed: no number in 1 cell, such as 'perhaps'" in result.stderr
    assert "CCCCCC" in (tmp_path / "f.csv").read_text()
    predictions = {row["id"]: float(row["prediction"]) for row in read_csv(result.stdout)}
    assert predictions["2 (redesigned)"] < predictions["2"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--target fill", 2, "choose from pce, homo"),
        ("-o why.pdf", 2, ".svg or .png"),
        ("-o {input}", 1, "would overwrite the input"),
        ("--model cep --with {input}", 2, "needs a pair model"),
        ("--core *C*", 1, "changes no molecule"),
    ],
)
def test_mistakes_are_named(arguments, status, message):
    path = ROOT / "tests/molecules.smi"
    assert message in run(path, *arguments.format(input=path).split(), status=status).stderr


def test_auto_explains_each_row_by_its_own_model_and_none_out_of_domain():
    given = ["-m", DTBT, "-m", "IDIC", "-m", "CCO", "--target", "lumo"]
    result = run(*given)
    rows = {row["id"]: row for row in read_csv(result.stdout)}
    assert [row["model"] for row in rows.values()] == ["cep", "acceptor", ""]
    assert [rows["3"][name] for name in ("atom", "attribution", "prediction", "baseline")] == [
        ""
    ] * 4
    assert rows["3"]["status"] == "out_of_domain"
    assert rows["3"]["note"] in result.stderr
    [withheld], [asked] = (
        explain("CCO", target="lumo"),
        explain("CCO", target="lumo", include_out_of_domain=True),
    )
    assert (withheld.parts, np.isnan(withheld.prediction)) == ([], True)
    assert (len(asked.parts[0].atoms), asked.status) == (3, "out_of_domain")


def test_a_row_whose_model_lacks_the_output_says_so():
    [row] = read_csv(run("-m", "IDIC", "--target", "voc").stdout)
    assert (row["status"], row["prediction"]) == ("ok", "")
    assert "the model acceptor gives no voc" in row["note"]


def test_repeat_units_and_an_encoding_are_read_as_osc_screen_reads_them(tmp_path):
    rows = f"name,smiles\n给体,{P3HT.replace('*', 'C')}\n聚合物,{P3HT}\n"
    (tmp_path / "a.csv").write_bytes(rows.encode("gbk"))
    options = ["--encoding", "gbk", "--repeat-units", "--model", "donor", "--include-out-of-domain"]
    rows = read_csv(run(tmp_path / "a.csv", *options).stdout)
    assert [row.pop("id") for row in rows] == ["给体"] * 13 + ["聚合物"] * 13
    assert rows[:13] == rows[13:]


def test_a_table_that_osc_screen_wrote_has_names_but_no_labels(tmp_path, screen):
    (tmp_path / "a.smi").write_text(f"{BLOCK} TFB\n")
    (tmp_path / "b.smi").write_text("NCCN short\nNCCCCCCN long\n")
    screen("a.smi", "--with", "b.smi", "--model", "cage", "-o", "cages.csv")
    run("cages.csv", "-o", "a.html", "-o", "a.csv", "-o", "a.parquet", "--ranking", "r.csv")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert ("predicted collapsed" in page, "labelled" in page) == (True, False)
    ids = [row["id"] for row in read_csv((tmp_path / "a.csv").read_text())]
    assert list(dict.fromkeys(ids)) == ["TFB + short", "TFB + long"]
    assert pq.read_table(tmp_path / "a.parquet")["id"].to_pylist() == ids
    ranked = read_csv((tmp_path / "r.csv").read_text())
    assert [row["id"] for row in ranked] == ["TFB", "long", "short"]


def test_rows_are_written_before_the_later_ones_are_explained(tmp_path, monkeypatch):
    events, explain_rows = [], Explainer.explain_rows

    def watched(self, rows, on_progress):
        events.append(len(rows))
        return explain_rows(self, rows, on_progress)

    monkeypatch.setattr(Explainer, "rows_at_once", 2)
    monkeypatch.setattr(Explainer, "explain_rows", watched)
    monkeypatch.setattr("osc_train.explaining.tables.ROWS_AT_ONCE", 19)
    monkeypatch.setattr(TextSink, "add", lambda *_: events.append("written"))
    (tmp_path / "a.smi").write_text(f"{DTBT}\n" * 3)
    run(tmp_path / "a.smi")
    assert events == [2, "written", "written", 1, "written"]
