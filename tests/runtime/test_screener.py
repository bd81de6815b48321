import itertools
import multiprocessing
import pickle
import random
import shutil
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from rdkit import Chem

from generate import CASES, molecules, respell
from osc_export.probes import AWKWARD, oligomers
from osc_screen import Screener, ScreenError
from osc_screen.model.folder import BUNDLED

OUTPUTS = ["pce", "homo", "lumo", "gap", "voc", "jsc"]
DTBT = "c1csc(-c2ccc(-c3cccs3)c3nsnc23)c1"
MIXED = [*oligomers(300), *molecules(5, 300), *AWKWARD, *(case["smiles"] for case in CASES)]


def numbers(table):
    return np.column_stack(
        [table[name].to_numpy(zero_copy_only=False) for name in table.schema.names[:-2]]
    )


def assert_same(ours, theirs):
    np.testing.assert_allclose(numbers(ours), numbers(theirs), atol=1e-3, rtol=0)
    assert ours["status"].to_pylist() == theirs["status"].to_pylist()


@pytest.fixture(scope="module")
def cep_everywhere():
    return Screener("cep", "cpu", include_out_of_domain=True)


def test_columns(cep):
    names = [*OUTPUTS, *(f"{name}_err" for name in OUTPUTS), "status", "note"]
    assert cep.predict(DTBT).schema.names == names
    assert cep.predict([]).schema == cep.predict([DTBT, None]).schema
    assert cep.predict([]).num_rows == 0


def test_known_chemistry(cep):
    chain = ["c1ccc(s1)" * units + "c1cccs1" for units in (2, 3, 4)]
    gaps = cep.predict(chain)["gap"].to_pylist()
    assert gaps[0] > gaps[1] > gaps[2]
    terthiophene, with_acceptor = cep.predict([chain[0], DTBT]).to_pylist()
    assert with_acceptor["lumo"] < terthiophene["lumo"] - 0.4
    assert with_acceptor["pce"] > terthiophene["pce"]


def test_outputs_are_physical_even_far_out_of_domain(cep_everywhere):
    table = (
        cep_everywhere.predict([*MIXED, "c1ccc(s1)" * 390 + "C"]).to_pandas().dropna(subset="pce")
    )
    assert table[["pce", "gap", "voc", "jsc"]].min().min() >= 0
    assert table.pce.max() < 12
    np.testing.assert_allclose(table.gap, table.lumo - table.homo, atol=1e-5)


@pytest.mark.parametrize(
    ("smiles", "status", "note"),
    [
        (DTBT, "ok", ""),
        ("C", "out_of_domain", "size: 1 heavy atom where the model knows 11 to 41"),
        ("[Na+].[Cl-]", "out_of_domain", "unseen element Cl"),
        ("Cl[Pt@SP1](Cl)(N)N", "out_of_domain", "unseen element Pt"),
        (DTBT.replace("s3", "[te]3"), "out_of_domain", "unseen element Te"),
        ("[Og]", "out_of_domain", "unseen element Og"),
        (f"{DTBT}.c1ccsc1", "out_of_domain", "several fragments"),
        (f"{DTBT}.[H][H]", "out_of_domain", "several fragments"),
        (DTBT[:-2] + "[c]1", "out_of_domain", "a radical"),
        (DTBT + "OO", "out_of_domain", "unseen atom environment around O"),
        (
            "*c1ccc(*)s1",
            "out_of_domain",
            "size: 7 heavy atoms where the model knows 11 to 41; * ends capped with methyl",
        ),
        (AWKWARD[-1], "out_of_domain", "size: 60 heavy atoms where the model knows 11 to 41"),
        ("", "invalid", "no SMILES"),
        (None, "invalid", "no SMILES"),
        ("CCO\N{CYRILLIC CAPITAL LETTER O}", "invalid", "stray character U+041E"),
        ("\ufeffCCO", "invalid", "stray character U+FEFF"),
        ("C" * 2001, "too_large", "over 2,000 heavy atoms"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_status_and_note(cep, smiles, status, note):
    before, row, after = cep.predict([DTBT, smiles, DTBT]).to_pylist()
    assert (row["status"], row["note"]) == (status, note)
    assert all((row[name] is not None) == (status == "ok") for name in OUTPUTS)
    assert all((row[f"{name}_err"] is not None) == (status == "ok") for name in OUTPUTS)
    assert before == pytest.approx(after, abs=1e-4)


def test_familiar_atoms_in_strange_company_are_far(cep):
    [row] = cep.predict("c1ncc(-c2cncnc2)s1").to_pylist()
    assert (row["status"], row["note"]) == ("out_of_domain", "far from all training molecules")


@pytest.mark.parametrize("seed", range(3))
def test_spelling_changes_no_prediction(cep_everywhere, seed):
    rng = random.Random(seed)
    readable = [s for s in MIXED if s.isascii() and s.isprintable()]
    spelled = [respell(smiles, rng) for smiles in readable]
    assert sum(a != b for a, b in zip(readable, spelled, strict=True)) > 500
    assert_same(cep_everywhere.predict(readable), cep_everywhere.predict(spelled))


def test_neighbours_batches_and_threads_change_no_prediction(cep_everywhere):
    cep, threaded = cep_everywhere, Screener("cep", "cpu", 3, include_out_of_domain=True)
    together = cep.predict(MIXED)
    order = np.random.default_rng(0).permutation(len(MIXED) * 30) % len(MIXED)
    assert_same(threaded.predict([MIXED[i] for i in order]), together.take(order))
    alone = np.vstack([numbers(cep.predict([smiles])) for smiles in MIXED])
    np.testing.assert_allclose(alone, numbers(together), atol=1e-3, rtol=0)


def test_rdkit_molecules(cep):
    smiles = oligomers(50)
    mols = [Chem.MolFromSmiles(text) for text in smiles]
    Chem.Kekulize(mols[0], clearAromaticFlags=True)
    assert_same(cep.predict(mols), cep.predict(smiles))
    assert cep.predict(mols[1]).num_rows == 1


def test_stream_is_lazy_and_ordered(cep):
    taken = itertools.count()
    endless = (MIXED[next(taken) % len(MIXED)] for _ in itertools.count())
    batches = list(itertools.islice(cep.stream(endless, batch_size=100), 3))
    assert next(taken) <= 100 * (10 + 2 * cep.threads)
    assert_same(batches[2], cep.predict(MIXED[200:300]))


def test_score_fills_rows_that_are_not_ok(cep):
    scores = cep.score([DTBT, "CCO", "C1CC"], "pce", fill=0.0)
    assert scores.tolist() == pytest.approx([cep.predict(DTBT)["pce"][0].as_py(), 0, 0], abs=1e-4)
    with pytest.raises(ScreenError, match="no output 'PCE'; choose from pce, homo"):
        cep.score(DTBT, "PCE")


def test_embeddings(cep_everywhere):
    a, nothing, b, other = cep_everywhere.predict(
        [DTBT, "", Chem.CanonSmiles(DTBT), "C"], embeddings=True
    )["embedding"].to_pylist()
    assert nothing is None
    assert a == pytest.approx(b, abs=1e-4)
    assert a != pytest.approx(other, abs=0.1)


def test_one_screener_serves_many_threads(cep):
    parts = [MIXED[start::16] for start in range(16)] * 4
    with ThreadPoolExecutor(8) as pool:
        for part, table in zip(parts, pool.map(cep.predict, parts), strict=True):
            assert_same(table, cep.predict(part))


def test_it_survives_pickling_into_a_spawned_worker(cep):
    assert len(pickle.dumps(cep)) < 200
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_same(pool.submit(cep.predict, MIXED).result(), cep.predict(MIXED))


def test_screening_is_quiet_light_and_leaves_no_trace(python, tmp_path, monkeypatch):
    for name in ("ORT_DISABLE_TELEMETRY", "CI", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    printed = python(f"""
import os, sys
before = dict(os.environ)
from osc_screen import Screener
screener = Screener()
screener.predict(["{DTBT}", "C1CC"])
assert not {{"torch", "rdkit", "pandas"}} & sys.modules.keys()
screener.predict(["C[Pt@SP1](C)(C)(C)(C)(C)(C)Cl(C)C", "c1cccc1[U]", "[H+]"])
assert dict(os.environ) == before
""")
    assert printed == ""
    assert list(tmp_path.iterdir()) == []  # ONNX Runtime's telemetry would keep an identifier here


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("model.onnx", lambda content: content[:-1], "model.onnx is missing, damaged or changed"),
        ("manifest.json", lambda content: content[:99], "manifest.json is damaged"),
        (
            "manifest.json",
            lambda c: c.replace(b'"format_version": 3', b'"format_version": 99'),
            "newer osc-screen",
        ),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, name, change, message):
    folder = shutil.copytree(BUNDLED / "cep", tmp_path / "copy")
    assert Screener(folder, "cpu").name == "copy"
    (folder / name).write_bytes(change((folder / name).read_bytes()))
    with pytest.raises(ScreenError, match=message):
        Screener(folder, "cpu")


def test_the_interval_is_wide_at_the_scharber_step(cep):
    table = cep.predict(oligomers(6000)).to_pandas().query("status == 'ok' and homo < -5.1")
    distance = (table.lumo + 4).abs()
    assert (distance < 0.025).sum() >= 3
    assert table.pce_err[distance < 0.025].min() > 1.5 > 1 > table.pce_err[distance > 0.2].max()
