"""osc-design, as a user runs it."""

from pathlib import Path

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from distributed import LocalCluster
from rdkit import Chem

from clusters import LOOPBACK
from generate import read_csv
from osc_screen.cli.design import main
from osc_screen.design.feeds import Listing, Searching

RINGS = {
    "thiophene": "c1ccc({})s1",
    "furan": "c1ccc({})o1",
    "selenophene": "c1ccc({})[se]1",
    "thiazole": "c1ncc({})s1",
    "benzene": "c1ccc({})cc1",
    "pyridine": "c1ccc({})nc1",
    "pyrimidine": "c1cnc({})nc1",
    "thienothiophene": "c1cc2sc({})cc2s1",
    "benzothiadiazole": "c1ccc({})c2nsnc12",
    "thiadiazolopyridine": "c1ncc({})c2nsnc12",
    "thienopyrazine": "c1sc({})c2nccnc12",
    "silole": "C1=CC=C({})[SiH2]1",
}
OLIGOMERS = "cores.smi --part 1=spacers.smi --part 2=ends.smi --part 3=ends.smi --model cep"
SIZE = 11 * 12**3


def write_rings(name, before, inside, rings=RINGS):
    lines = [
        f"{before}{ring.format(inside).replace('()', '')} {own}\n" for own, ring in rings.items()
    ]
    Path(name).write_text("".join(lines))


@pytest.fixture
def design(tmp_path, monkeypatch):
    """Run osc-design in a folder with lists that make oligomers of four rings."""
    monkeypatch.chdir(tmp_path)
    write_rings("cores.smi", "[*:3]", "[*:1]", dict(list(RINGS.items())[:11]))
    write_rings("spacers.smi", "*", "[*:2]")
    write_rings("ends.smi", "*", "")

    def run(words, status=0):
        arguments = ["--device", "cpu", "--threads", "1", *words.split()]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return result

    return run


def test_every_design_is_written_with_what_osc_screen_gives(design, screen):
    words = "cores.smi --part 1=ends.smi --part 3=ends.smi --model cep"
    rows = read_csv(design(words).stdout)
    assert design(f"{words} --count").stdout == f"{len(rows)}\n" == f"{11 * 12 * 12}\n"
    assert list(rows[13].items())[1:5] == [
        ("id", "thiophene / furan / furan"),
        ("core", "thiophene"),
        ("part_1", "furan"),
        ("part_3", "furan"),
    ]
    assert Chem.CanonSmiles(rows[13]["smiles"]) == Chem.CanonSmiles("o1cccc1-c1ccc(s1)-c1ccco1")
    Path("all.smi").write_text("".join(f"{row['smiles']} {row['id']}\n" for row in rows))
    screened = read_csv(screen("all.smi").stdout)
    assert [{name: row[name] for name in screened[0]} for row in rows] == screened


def test_the_best_are_distinct_molecules_with_an_sa_score(design):
    words = "cores.smi --part 1=ends.smi --part 3=ends.smi --model cep"
    everything = [row for row in read_csv(design(words).stdout) if row["status"] == "ok"]
    everything.sort(key=lambda row: float(row["pce"]))  # so that a molecule's best spelling counts
    by_molecule = {Chem.CanonSmiles(row["smiles"]): float(row["pce"]) for row in everything}
    assert len(by_molecule) < len(everything)
    result = design(f"{words} --top 40")
    best = read_csv(result.stdout)
    assert len({Chem.CanonSmiles(row["smiles"]) for row in best}) == 40
    assert [float(row["pce"]) for row in best] == sorted(by_molecule.values(), reverse=True)[:40]
    assert all(1 < float(row["sa_score"]) < 10 for row in best)
    assert "all 1,584 designs" in result.stderr


def test_a_search_keeps_its_budget_and_its_range_and_finds_the_best(design):
    words = f"{OLIGOMERS} --top 10 --by lumo --lowest --range homo=-5.3:-5.2"
    best = read_csv(design(words).stdout)
    searched = design(f"{words} --budget 1200")
    assert f"searched 1,200 of {SIZE:,} designs" in searched.stderr
    assert "1,200 rows" in searched.stderr
    found = read_csv(searched.stdout)
    assert all(-5.3 <= float(row["homo"]) <= -5.2 and row["status"] == "ok" for row in found)
    molecules = [{Chem.CanonSmiles(row["smiles"]) for row in own} for own in (best, found)]
    assert len(set.intersection(*molecules)) >= 8


def test_a_search_depends_on_its_seed_and_not_on_the_threads(design):
    words = f"{OLIGOMERS} --top 30 --budget 90"
    first = design(words).stdout
    assert design(f"{words} --threads 3").stdout == first
    assert design(f"{words} --seed 1").stdout != first


@pytest.mark.parametrize("words", ["", "--top 60 --budget 120"])
def test_shards_share_the_designs_out(design, words):
    shards = [read_csv(design(f"{OLIGOMERS} {words} --shard {n}/2").stdout) for n in range(2)]
    first, second = ({row["id"] for row in rows} for rows in shards)
    assert first
    assert second
    assert first.isdisjoint(second)
    if not words:
        assert len(first | second) == SIZE


@pytest.mark.parametrize(("feed", "words"), [(Listing, ""), (Searching, "--top 9 --budget 100")])
def test_an_interrupted_run_is_resumed(design, monkeypatch, feed, words):
    words = f"{OLIGOMERS} {words}"
    design(f"{words} -o whole.csv")
    learn, calls = feed.learn, []

    def learn_until_the_disk_is_full(self, result):
        calls.append(result)
        if len(calls) == 6:
            raise OSError("No space left on device")
        learn(self, result)

    monkeypatch.setattr(feed, "learn", learn_until_the_disk_is_full)
    design(f"{words} -o out.csv", status=1)
    assert "changed" in design(f"{words} -o out.csv --resume --range pce=0:", 1).stderr
    assert "resumed after" in design(f"{words} -o out.csv --resume").stderr
    assert Path("out.csv").read_bytes() == Path("whole.csv").read_bytes()


def test_a_cluster_gives_a_local_runs_output(design):
    with LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", **LOOPBACK
    ) as cluster:
        for words in ("imine-cages --top 5", f"{OLIGOMERS} --top 3 --budget 6"):
            remote = design(f"{words} --scheduler {cluster.scheduler_address}")
            assert remote.stdout == design(words).stdout


def test_both_precursors_of_a_cage_are_designed(design, cage):
    design("imine-cages --top 5 -o best.parquet")
    best = pq.read_table("best.parquet")
    assert {"core", "part_1", "linker_core", "linker_id", "linker_sa_score"} < set(
        best.column_names
    )
    predicted = cage.predict(best["smiles"], best["linker"])["p_collapsed"].to_pylist()
    assert best["p_collapsed"].to_pylist() == pytest.approx(sorted(predicted), abs=1e-6)
    assert predicted[-1] < 0.05
    searched = read_csv(design("imine-cages --top 5 --budget 300").stdout)
    again = cage.predict([row["smiles"] for row in searched], [row["linker"] for row in searched])
    expected = again["p_collapsed"].to_pylist()
    assert [float(row["p_collapsed"]) for row in searched] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("words", "partner"),
    [
        ("imine-cages --with NCCN", "linker"),
        ("imine-cages --with O=Cc1cc(C=O)cc(C=O)c1", "building_block"),
        ("NCC(N)[*:1] --part 1=*C --with O=Cc1cc(C=O)cc(C=O)c1 --model cage", "building_block"),
        (
            "NCC(N)[*:1] --with [*:2]c1cc([*:2])cc([*:2])c1 --part 1=*C --part 2=*C=O --model cage",
            "building_block",
        ),
        ("y-series --with PM6 --budget 30", "donor"),
        ("donor-polymers --with Y6 --budget 30", "acceptor"),
        ("donor-polymers --with y-series --budget 30", "acceptor"),
    ],
)
def test_the_partner_takes_the_role_that_suits_it(design, words, partner):
    [row] = read_csv(design(f"{words} --top 1").stdout)
    assert row["status"] == "ok"
    assert row[partner]
    assert row[f"{partner}_id"]


def test_a_list_replaces_a_bundled_one_and_those_that_only_it_reached(design):
    Path("outer.csv").write_text("name,smiles\nnonyl,*CCCCCCCCC\nundecyl,*CCCCCCCCCCC\n")
    words = "y-series --part 3=outer.csv --part 2=*CC(CC)CCCC --part 1=*C=C(C#N)C#N"
    rows = read_csv(design(words).stdout)
    assert {row["part_3"] for row in rows} == {"nonyl", "undecyl", ""}
    assert "part_4" not in rows[0]


def test_rows_can_be_chosen_by_sa_score(design):
    words = "cores.smi --part 1=*c1cccs1 --part 3=ends.smi --model cep --top 5"
    assert max(float(row["sa_score"]) for row in read_csv(design(words).stdout)) > 2.8
    rows = read_csv(design(f"{words} --range sa_score=:2.8").stdout)
    assert len(rows) == 5
    assert all(float(row["sa_score"]) <= 2.8 for row in rows)


@pytest.mark.parametrize("top", ["", "--top 3"])
def test_the_report_names_the_parts(design, top):
    design(f"cores.smi --part 1=ends.smi --part 3=*c1cccs1 --model cep {top} --report page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    assert "all 132 designs" in page
    assert "slot 1" in page


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("cores.smi --part 1=ends.smi", 1, "give them with --part 3=FILE"),
        ("y-series --part 7=ends.smi", 1, "no core or part has that slot"),
        ("y-series --part 7=ends.smi --with PM6", 1, "no core or part has that slot"),
        ("y-series --part 1=CCO", 1, "has no bare *"),
        ("y-series --part 1=*=O", 1, "no bond can be made"),
        ("cores.smi --part 1=spacers.smi --part 2=spacers.smi --part 3=*C", 1, "nest without end"),
        ("y-series --part 1=missing.smi", 1, "missing.smi"),
        ("y-serie", 1, "did you mean the space y-series?"),
        ("y-series --part ends.smi", 2, "like 1=ends.smi"),
        ("y-series --part 1=*C --part 1=*F", 2, "given twice"),
        ("y-series --budget 10", 2, "--budget needs --top"),
        ("y-series --model blend", 2, "name the partners with --with"),
        ("y-series --model acceptor --with PM6", 2, "no pair model"),
        ("y-series --with fused-ring", 2, "both spaces make acceptors"),
        ("y-series --with imine-cages", 1, "makes whole pairs"),
        ("y-series --top 1 --by colour", 2, "no output 'colour'"),
        ("y-series --set solvent=CF", 2, "takes no conditions"),
        ("y-series --repeat-units", 2, "is for partners"),
    ],
)
def test_a_mistake_is_named_before_any_work(design, words, status, message):
    assert message in design(f"{words} -o out.csv", status).stderr
    assert sorted(path.name for path in Path().iterdir()) == [
        "cores.smi",
        "ends.smi",
        "spacers.smi",
    ]


def test_a_list_of_parts_is_not_overwritten(design):
    Path("ends.csv").write_text("smiles\n*c1cccs1\n")
    design("cores.smi --part 1=ends.csv --part 3=ends.smi -o ends.csv", status=1)
    assert Path("ends.csv").read_text() == "smiles\n*c1cccs1\n"


def test_it_needs_no_pytorch(python):
    python(
        "import sys\n"
        "from osc_screen.cli.design import main\n"
        "main('imine-cages --top 2 --budget 20 --diverse'.split(), standalone_mode=False)\n"
        "assert 'torch' not in sys.modules"
    )
