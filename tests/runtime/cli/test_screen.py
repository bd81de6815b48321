import gzip
import json
import os
import re
import shutil
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from generate import ROOT, read_csv
from osc_export.probes import oligomers
from osc_screen.cli.screen import main
from osc_screen.job.work import Work
from osc_screen.model.folder import BUNDLED, LEARNT, ModelFolder, checksum
from osc_screen.model.learnt import pack_learnt

EXAMPLE = ROOT / "tests/molecules.smi"


@pytest.fixture
def library(tmp_path, small_blocks):
    smiles = [*oligomers(300), "C1CC", *oligomers(20)]  # with repeats, so that there are ties
    (tmp_path / "in.smi").write_text("\n".join(smiles))
    return "in.smi"


def test_the_example(screen):
    result = screen(EXAMPLE)
    rows = read_csv(result.stdout)
    assert list(rows[0])[:3] == ["smiles", "id", "pce"]
    assert [row["status"] for row in rows] == ["ok"] * 28 + ["out_of_domain"] * 5 + ["invalid"]
    assert rows[4]["pce"] == rows[27]["pce"]
    assert "cep on cpu: 34 rows" in result.stderr
    assert "28 ok, 5 out_of_domain, 1 invalid" in result.stderr
    assert screen(EXAMPLE, "--quiet").stderr == ""
    assert "6 rows got no prediction" in screen(EXAMPLE, "--strict", status=1).stderr
    asked = screen(EXAMPLE, "--strict", "--include-out-of-domain", status=1)
    assert "1 rows got no prediction" in asked.stderr
    for plain, full in zip(rows[28:33], read_csv(asked.stdout)[28:33], strict=True):
        assert (plain["homo"], plain["homo_err"], full["homo_err"]) == ("", "", "")
        assert float(full["homo"]) < 0
        assert plain["note"] == full["note"] != ""


def test_list_models(screen):
    listed = screen("--list-models").stdout
    assert "pce MAE 0." in listed
    assert "takes: building_block, linker" in listed
    assert "PC71BM" in screen("--list-materials").stdout


def test_auto_is_the_default():
    result = CliRunner().invoke(main, ["-m", "Y6", "-m", "CCO", "--device", "cpu"])
    assert [(row["id"], row["model"]) for row in read_csv(result.stdout)] == [
        ("Y6", "acceptor"),
        ("2", ""),
    ]


def test_every_output_format_holds_the_same(screen, tmp_path, library):
    expected = screen(library).stdout
    for name in ("a.csv", "a.tsv", "a.csv.gz", "a.TSV.zst", "a.parquet"):
        screen(library, "-o", name)
    assert (tmp_path / "a.csv").read_text() == expected
    assert gzip.decompress((tmp_path / "a.csv.gz").read_bytes()).decode() == expected
    assert read_csv((tmp_path / "a.tsv").read_text(), "\t") == read_csv(expected)
    assert pa.input_stream(tmp_path / "a.TSV.zst").read() == (tmp_path / "a.tsv").read_bytes()
    table = pq.read_table(tmp_path / "a.parquet")
    assert table.schema.names == list(read_csv(expected)[0])
    rounded = [float(row["homo"]) if row["homo"] else None for row in read_csv(expected)]
    assert table["homo"].to_pylist() == pytest.approx(rounded, abs=6e-5)
    assert json.loads(table.schema.metadata[b"osc_screen"])["model"] == "cep"


def test_text_stays_text_in_a_spreadsheet(screen, tmp_path):
    names = ["=1+1", "@cmd", "+SUM(A1)", "-2+3", "-5.2", "+1e-3", "-0,5", 'say "x"', "a;=b"]
    (tmp_path / "in.tsv").write_text(
        "smiles\t=head\n" + "".join(f"CCO\t{name}\n" for name in names)
    )
    text = screen("in.tsv", "--include-out-of-domain").stdout
    guarded = ["'=1+1", "'@cmd", "'+SUM(A1)", "'-2+3", *names[4:]]
    assert [row["'=head"] for row in read_csv(text)] == guarded
    assert '"a;=b"' in text
    assert read_csv(text)[0]["homo"].startswith("-")


def test_embeddings(screen, tmp_path, cep):
    rows = read_csv(screen(EXAMPLE, "--embeddings").stdout)
    [expected] = cep.predict(rows[1]["smiles"], embeddings=True)["embedding"].to_pylist()
    assert [float(rows[1][f"embedding_{at}"]) for at in range(len(expected))] == pytest.approx(
        expected, abs=1e-3
    )
    assert rows[-1]["embedding_0"] == ""
    best = read_csv(screen(EXAMPLE, "--embeddings", "--top", 1).stdout)
    assert best[0] in rows
    screen(EXAMPLE, "--embeddings", "-o", "a.parquet")
    vectors = pq.read_table(tmp_path / "a.parquet")["embedding"].to_pylist()
    assert (vectors[1], vectors[-1]) == (pytest.approx(expected, abs=1e-3), None)


@pytest.mark.parametrize("count", [1, 25, 1000])
@pytest.mark.parametrize("lowest", [False, True])
@pytest.mark.parametrize("include", [False, True])
def test_top_and_range(screen, tmp_path, library, count, lowest, include):
    screen(library, "-o", "all.parquet", "--include-out-of-domain")
    rows = [row for row in pq.read_table(tmp_path / "all.parquet").to_pylist() if row["homo"]]
    inside = [row for row in rows if row["homo"] <= -4.8 and 1.2 <= row["gap"] <= 2.4]
    ranked = sorted(inside, key=lambda row: row["lumo"], reverse=not lowest)
    options = [
        "--range",
        "homo=:-4.8",
        "--range",
        "gap=1.2:2.4",
        *["--include-out-of-domain"] * include,
    ]

    def allowed(candidates):
        return [row for row in candidates if include or row["status"] == "ok"]

    result = screen(
        library,
        "-o",
        "best.parquet",
        "--top",
        count,
        "--by",
        "lumo",
        *options,
        *["--lowest"] * lowest,
    )
    assert pq.read_table(tmp_path / "best.parquet").to_pylist() == allowed(ranked)[:count]
    lost = len(ranked[:count]) - len(allowed(ranked[:count]))
    assert (f"; {lost} lost their place" in result.stderr) == (lost > 0)
    assert [row["id"] for row in read_csv(screen(library, *options).stdout)] == [
        r["id"] for r in allowed(inside)
    ]


def test_top_fails_if_the_domain_leaves_nothing(screen, tmp_path):
    (tmp_path / "in.smi").write_text("CCO\nCCN")
    assert (
        "--include-out-of-domain" in screen("in.smi", "--top", 1, "-o", "out.csv", status=1).stderr
    )
    assert not (tmp_path / "out.csv").exists()


def test_a_range_that_keeps_nothing_says_what_there_was(screen):
    values = [float(row["pce"]) for row in read_csv(screen(EXAMPLE).stdout) if row["pce"]]
    result = screen(EXAMPLE, "--range", "pce=50:", "--quiet")
    assert read_csv(result.stdout) == []
    low, high = re.search(r"pce runs from (\S+) to (\S+),", result.stderr).groups()
    assert (float(low), float(high)) == pytest.approx((min(values), max(values)), abs=0.01)


def test_new_leaves_out_what_the_model_learnt_from(screen, tmp_path):
    known, unknown = "c1csc(-c2ccc(-c3cccs3)s2)c1", "c1csc(-c2ccc(-c3cccs3)c3nsnc23)c1"
    folder = ModelFolder.open(shutil.copytree(BUNDLED / "cep", tmp_path / "mine"))
    keys = pack_learnt([["s1cccc1-c1sc(cc1)-c1sccc1"]])
    (folder.path / LEARNT).write_bytes(keys)
    checksums = folder.manifest.checksums | {LEARNT: checksum(keys)}
    replace(folder.manifest, checksums=checksums).save(folder.path)
    for options in ([], ["--top", 2]):
        result = screen("-m", known, "-m", unknown, "--model", "mine", "--new", *options)
        assert [row["smiles"] for row in read_csv(result.stdout)] == [unknown]
        assert "--new left out 1 rows" in result.stderr


def test_diverse_keeps_the_best_row_and_no_twins(screen, tmp_path, small_blocks):
    (tmp_path / "in.smi").write_text("\n".join(oligomers(100) * 3))
    plain, diverse = (
        [row["smiles"] for row in read_csv(screen("in.smi", "--top", 6, *options).stdout)]
        for options in ([], ["--diverse"])
    )
    assert (len(set(plain)), len(set(diverse)), diverse[0]) == (2, 6, plain[0])


def test_a_finished_shard_is_not_screened_again(screen, tmp_path, library, monkeypatch):
    arguments = library, "--shard", "0/2", "--resume", "-o", "out.csv"
    counts = screen(*arguments).stderr.splitlines()[1]
    content = (tmp_path / "out.csv").read_bytes()
    with monkeypatch.context() as patch:
        patch.delattr(Work, "__call__")
        assert screen(*arguments).stderr == f"out.csv is already finished: {counts}\n"
    (tmp_path / "out.csv").write_text("cut short")
    assert "finished" not in screen(*arguments).stderr
    assert (tmp_path / "out.csv").read_bytes() == content
    assert "finished" not in screen(*arguments, "--embeddings").stderr


def test_a_report_that_cannot_be_written_fails_before_the_run(screen, tmp_path):
    too_long = "r" * 245 + ".html"  # unlike a folder's mode, this stops the superuser too
    result = screen(EXAMPLE, "-o", "out.csv", "--report", too_long, status=1)
    assert "cannot write" in result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("content", "message"), [("", "is empty"), ("smiles,id\n", "a header but no records")]
)
def test_a_file_without_records_says_so(screen, tmp_path, content, message):
    (tmp_path / "in.csv").write_text(content)
    assert message in screen("in.csv", "--model", "auto", status=1).stderr
    assert message in screen("PM6", "--with", "in.csv", "--model", "auto", status=1).stderr


def test_a_run_with_no_usable_row_fails_but_shows_why(screen, tmp_path):
    (tmp_path / "in.smi").write_text("C1CC")
    assert "unclosed ring 1" in screen("in.smi", "-o", "out.csv", status=1).stderr
    assert read_csv((tmp_path / "out.csv").read_text())[0]["status"] == "invalid"


def test_a_model_that_fits_better_is_named(screen, tmp_path):
    (tmp_path / "narrow").mkdir()
    for path in (BUNDLED / "cep").iterdir():
        (tmp_path / "narrow" / path.name).write_bytes(
            path.read_bytes().replace(b'"max_atoms": 41', b'"max_atoms": 12')
        )
    assert re.search("--model cep.* fits them better", screen(EXAMPLE, "--model", "narrow").stderr)


@pytest.mark.parametrize("shards", [2, 7, 500])
def test_shards_together_hold_each_row_once(screen, library, shards):
    whole = read_csv(screen(library, library).stdout)
    numbers = range(shards) if shards < 10 else [0, shards - 1]
    parts = [
        read_csv(screen(library, library, "--shard", f"{at}/{shards}").stdout) for at in numbers
    ]
    found = sorted((row for part in parts for row in part), key=lambda row: int(row["id"]))
    if shards < 10:
        assert found == sorted(whole, key=lambda row: int(row["id"]))
        assert min(map(len, parts)) > len(whole) / shards / 2
    else:
        assert parts[0] == whole[: len(parts[0])]
        assert parts[1] == []


def test_an_input_is_never_overwritten(screen, tmp_path):
    (tmp_path / "in.csv").write_text("smiles\nCCO")
    (tmp_path / "link.csv").symlink_to("in.csv")
    os.link(tmp_path / "in.csv", tmp_path / "out.csv.partial")
    for output in ("in.csv", "./link.csv", "out.csv"):
        assert "would overwrite the input" in screen("in.csv", "-o", output, status=1).stderr
    assert (tmp_path / "in.csv").read_text() == "smiles\nCCO"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("missing.smi", 1, "cannot read missing.smi: No such file"),
        (".", 1, "Is a directory"),
        ("--model nope", 1, "nor a bundled model (acceptor, blend, cage, cep, donor"),
        ("-o nowhere/out.csv", 1, "its folder does not exist"),
        ("-o out.xlsx", 2, "name the output .csv"),
        ("--top 5 --by PCE", 2, "no output 'PCE'"),
        ("--range voltage=0:1", 2, "no output 'voltage'"),
        ("--device gpu", 2, "unknown device"),
        ("--smiles-column smile", 1, "has no column 'smile'"),
        ("--range homo=-5.1:-5.6", 2, "lower bound must come first"),
        ("--range homo", 2, "COLUMN=LO:HI"),
        ("--shard 2/2", 2, "I from 0 to N - 1"),
        ("--highest", 2, "need --top"),
        ("--set solvent", 2, "CONDITION=VALUES"),
        ("--by pce", 2, "need --top"),
        ("--resume", 2, "needs an output file"),
    ],
)
def test_mistakes_get_a_sentence(screen, arguments, status, message):
    assert message in screen(EXAMPLE, *arguments.split(), status=status).stderr
