import pickle
import random

import numpy as np
import pyarrow.parquet as pq
import pytest

from generate import read_csv
from osc_export.probes import AWKWARD, oligomers
from osc_featurize import CURRENT_FAMILY, Featurizer, Texts
from osc_featurize.tensors.batch import Batch
from osc_featurize.tensors.selecting import select_molecules
from osc_screen import Screener, ScreenError, materials
from osc_screen.predict.predictor import Predictor
from osc_screen.predict.status import LOOKS_CAPPED, Status, Verdict, combine

DTBT, TFB = "c1csc(-c2ccc(-c3cccs3)c3nsnc23)c1", "O=Cc1cc(C=O)cc(C=O)c1"
PM6, Y6, ITIC = (materials.find(name).smiles for name in ("PM6", "Y6", "ITIC"))
MIXED = [*oligomers(200), *(material.smiles for material in materials.MATERIALS), "C1CC", ""]
random.Random(0).shuffle(MIXED)


@pytest.fixture(scope="module")
def auto():
    return Screener(device="cpu")


@pytest.mark.parametrize(("family", "merge"), [(CURRENT_FAMILY, True), ("cage", False)])
def test_molecules_cut_from_a_batch_are_as_if_featurized_alone(family, merge):
    def fingerprints(tensors):
        """Sum the features of each molecule's atoms, and count the rows that the batch has."""
        batch = Batch(tensors, [], np.zeros(tensors["molecule_groups"].shape[1]))
        atoms = batch.reduce_atoms(np.add, batch.widen(0, tensors["atom_types"].sum(axis=1)))
        tables = {name: tensor for name, tensor in tensors.items() if tensor.dtype == np.int32}
        sizes = {name: np.count_nonzero(t) if t.ndim == 2 else t.size for name, t in tables.items()}
        return atoms.tolist(), batch.ring_counts.tolist(), sizes

    smiles = [*MIXED, *AWKWARD]
    featurizer = Featurizer(family, merge)
    whole = featurizer.batch(Texts.of(smiles)).tensors
    for rows in (range(0, len(smiles), 3), [smiles.index("C1CC")], [len(MIXED)], [5, 6]):
        alone = featurizer.batch(Texts.of([smiles[row] for row in rows])).tensors
        assert fingerprints(select_molecules(whole, list(rows))) == fingerprints(alone)


def test_each_row_gets_the_numbers_of_the_first_model_that_vouches_for_it(auto):
    named = {folder.name: Screener(folder.name, "cpu").predict(MIXED) for folder in auto.folders}
    rows = auto.predict(MIXED).to_pylist()
    assert {"cep", "acceptor", "donor", None} <= {row["model"] for row in rows}
    for at, row in enumerate(rows):
        own = {name: table.slice(at, 1).to_pylist()[0] for name, table in named.items()}
        if "*" in MIXED[at]:  # by name, a folder of an earlier format caps a polymer instead
            own = {f.name: own[f.name] for f in auto.folders if f.manifest.family == CURRENT_FAMILY}
            if len(own) < 2:
                continue
        vouching = [name for name in own if own[name]["status"] == "ok"]
        assert row["model"] == next(iter(vouching), None)
        expected = dict.fromkeys(row) | own[row["model"] or list(own)[-1]] | {"model": row["model"]}
        for record in (row, expected):
            record["note"] = record["note"].removesuffix(LOOKS_CAPPED).rstrip("; ")
        assert row == pytest.approx(expected, abs=1e-3)


def test_a_row_goes_through_one_network_and_unneeded_ones_stay_closed(monkeypatch):
    screener, sent, run = Screener(device="cpu"), [], Predictor.run
    monkeypatch.setattr(
        Predictor,
        "run",
        lambda self, tensors, outputs: (
            sent.append((self.folder.name, tensors["molecule_groups"].shape[1]))
            or run(self, tensors, outputs)
        ),
    )
    screener.predict([Y6, "CCO", Y6])
    assert [p.folder.name for p in screener.engine.predictors if p.is_open] == ["acceptor"]
    screener.predict([DTBT, Y6, "CCO", DTBT, DTBT])
    assert sent == [("acceptor", 2), ("cep", 3), ("acceptor", 1)]


def test_the_columns_are_the_same_for_every_input(auto):
    schemas = [auto.predict(smiles, embeddings=True).schema for smiles in ([], DTBT, Y6, "CCO")]
    assert all(schema == schemas[0] for schema in schemas)
    assert schemas[0].names[-3:] == ["model", "status", "note"]
    assert [output.name for output in auto.manifest.outputs] == schemas[0].names[
        : len(auto.manifest.outputs)
    ]
    [padded] = auto.predict(DTBT, embeddings=True)["embedding"].to_pylist()
    [own] = Screener("cep", "cpu").predict(DTBT, embeddings=True)["embedding"].to_pylist()
    assert padded == pytest.approx(own + [0] * (len(padded) - len(own)), abs=1e-4)


def test_numbers_out_of_domain_come_only_when_asked_for(auto):
    asked = pickle.loads(pickle.dumps(Screener(device="cpu", include_out_of_domain=True)))
    [plain], [full] = (screener.predict("CCO").to_pylist() for screener in (auto, asked))
    assert {name for name, value in plain.items() if value is not None} == {"status", "note"}
    assert (full["model"], full["note"], full["homo_err"]) == (
        auto.folders[-1].name,
        plain["note"],
        None,
    )
    assert asked.score("CCO", "homo").tolist() == [full["homo"]]
    assert auto.score(["CCO", Y6, DTBT], "voc", fill=-1.0).tolist()[:2] == [-1, -1]


def test_pairs_go_to_blend(auto):
    expected = Screener("blend", "cpu").predict(PM6, [Y6, ITIC])
    [streamed] = auto.stream([(PM6, Y6), (PM6, ITIC)])
    for table in (auto.predict(PM6, [Y6, ITIC]), auto.grid(PM6, [Y6, ITIC]), streamed):
        assert table["model"].to_pylist() == ["blend"] * 2
        assert table["pce"].to_pylist() == pytest.approx(expected["pce"].to_pylist(), abs=1e-3)


def test_the_columns_of_a_table_choose_the_pair_model(screen, tmp_path):
    (tmp_path / "cells.csv").write_text(f"Acceptor SMILES,Donor SMILES\n{Y6},{PM6}")
    (tmp_path / "cages.csv").write_text(f"linker,building_block\nNCCN,{TFB}")
    for name, model in (("cells.csv", "blend"), ("cages.csv", "cage")):
        [row] = read_csv(screen(name, "--model", "auto").stdout)
        assert (row["model"], row["status"]) == (model, "ok")
    assert "separate runs" in screen("cells.csv", "cages.csv", "--model", "auto", status=2).stderr
    (tmp_path / "three.csv").write_text(f"donor,acceptor,acceptor2\n{PM6},{Y6},{ITIC}")
    assert "acceptor2" in screen("three.csv", "--model", "auto", status=1).stderr
    chosen = ["--smiles-column", "donor", "--smiles-column", "acceptor2"]
    assert read_csv(screen("three.csv", "--model", "auto", *chosen).stdout)[0]["model"] == "blend"


@pytest.mark.parametrize(
    ("model", "first", "seconds"), [("auto", "PM6", [Y6, ITIC]), ("cage", TFB, ["NCCN", "NCCCN"])]
)
def test_with_takes_either_role(screen, tmp_path, model, first, seconds):
    (tmp_path / "seconds.smi").write_text("\n".join(seconds))
    (tmp_path / "first.smi").write_text(f"{PM6} PM6" if model == "auto" else first)
    straight = screen("-m", first, "--with", "seconds.smi", "--model", model)
    turned = screen("seconds.smi", "--with", "first.smi", "--model", model)
    piped = screen("-", "--with", "first.smi", "--model", model, stdin="\n".join(seconds))
    assert read_csv(straight.stdout) == read_csv(turned.stdout) == read_csv(piped.stdout)
    assert [row["status"] for row in read_csv(turned.stdout)] == ["ok", "ok"]
    assert "took first.smi as the" in turned.stderr


def test_top_keeps_the_best_of_each_model_in_turn(screen, tmp_path, small_blocks):
    (tmp_path / "in.smi").write_text("\n".join(MIXED))
    screen("in.smi", "--model", "auto", "-o", "all.parquet")
    screen("in.smi", "--model", "auto", "--top", 3, "--by", "gap", "--lowest", "-o", "top.parquet")
    rows, expected = pq.read_table(tmp_path / "all.parquet").to_pylist(), []
    for model in ("cep", "acceptor", "donor", "levels"):
        expected += sorted((r for r in rows if r["model"] == model), key=lambda r: r["gap"])[:3]
    assert pq.read_table(tmp_path / "top.parquet").to_pylist() == expected
    only_cep = screen("in.smi", "--model", "auto", "--top", 3, "--by", "jsc")
    assert [row["model"] for row in read_csv(only_cep.stdout)] == ["cep"] * 3
    assert "rows of acceptor, which gives no jsc" in only_cep.stderr
    unranked = screen("-m", "Y6", "--model", "auto", "--top", 1, "--by", "jsc", status=1)
    assert "no row has a jsc to rank by" in unranked.stderr


def test_a_note_begins_with_the_reason():
    routine, reason = Verdict(Status.OK, "routine"), Verdict(Status.OUT_OF_DOMAIN, "the reason")
    assert combine([routine, reason]) == reason
    assert combine([reason, Verdict(Status.INVALID, "unread")]).note == "unread"
    [row] = Screener("cage", "cpu").predict("Nc1cc(N)cc(N)c1", "O=CC[Pt]CC=O").to_pylist()
    assert row["note"] == "linker: unseen element Pt"


def test_a_text_that_is_no_unicode_spoils_only_its_own_repeat_unit():
    table = Screener(repeat_units=True).predict(["C\ud800", "Cc1cc(CCCCCC)c(C)s1"])
    assert table["status"].to_pylist() == ["invalid", "ok"]


def test_repeat_units_are_read_as_polymers_when_asked(screen, tmp_path, auto):
    capped = PM6.replace("[*]", "C").replace("*", "C")
    assert auto.predict(capped)["note"][0].as_py().endswith(LOOKS_CAPPED)
    polymer = Screener(device="cpu", repeat_units=True).predict(capped).to_pylist()
    assert polymer == [pytest.approx(auto.predict(PM6).to_pylist()[0], abs=1e-3)]
    with pytest.raises(ScreenError, match="choose from donor, acceptor"):
        Screener(device="cpu", repeat_units="polymer").predict(capped, Y6)

    (tmp_path / "donors.smi").write_text(f"{capped} PM6")
    (tmp_path / "acceptors.smi").write_text(f"{Y6} Y6")
    for own, partners in (("donors.smi", "acceptors.smi"), ("acceptors.smi", "donors.smi")):
        options = own, "--with", partners, "--model", "auto", "--repeat-units", "donor"
        [row] = read_csv(screen(*options).stdout)
        [expected] = read_csv(screen("PM6", "--with", "Y6", "--model", "auto").stdout)
        assert row == expected | {"donor": capped}
    [row] = read_csv(screen("--repeat-units", "donors.smi", "--model", "auto").stdout)
    [expected] = read_csv(screen("-m", "PM6", "--model", "auto").stdout)
    assert row == expected | {"smiles": capped}
