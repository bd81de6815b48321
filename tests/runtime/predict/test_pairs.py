import random
from itertools import product

import numpy as np
import pytest

from generate import read_csv, respell
from osc_screen import ScreenError
from osc_screen.predict.head import HeadPredictor
from osc_screen.writing.sinks import TextSink

TFB, EDA, DACH = "O=Cc1cc(C=O)cc(C=O)c1", "NCCN", "NC1CCCCC1N"
BLOCKS = [TFB, "O=Cc1ccc(N(c2ccc(C=O)cc2)c2ccc(C=O)cc2)cc1", "C1CC", "O=CCCCN(CCCC=O)CCCC=O"]
LINKERS = [EDA, DACH, "", "NCCCCCCCCN", "CCO"]


def rows(table):
    return [pytest.approx(row, abs=1e-4) for row in table.to_pylist()]


def test_cc1_and_cc3_hold_their_shape_and_a_floppy_cage_does_not(cage):
    table = cage.predict(TFB, [EDA, DACH, "NCCCCCCCCCCN"])
    assert table.schema.names == ["p_collapsed", "collapsed", "status", "note"]
    assert table["collapsed"].to_pylist() == [0, 0, 1]
    assert table["note"].to_pylist() == [""] * 3


def test_a_grid_is_the_list_of_all_pairs(cage):
    pairs = list(product(BLOCKS, LINKERS))
    expected = rows(cage.predict(*zip(*pairs, strict=True)))
    assert cage.grid(BLOCKS, LINKERS).to_pylist() == expected
    assert [
        row for batch in cage.stream(pairs, batch_size=7) for row in batch.to_pylist()
    ] == expected
    assert [cage.predict(*pair).to_pylist()[0] for pair in pairs] == expected
    assert cage.grid([], LINKERS).num_rows == cage.grid(BLOCKS, []).num_rows == 0


def test_an_invalid_precursor_spoils_only_its_own_pairs(cage):
    status = np.array(cage.grid(BLOCKS, LINKERS)["status"].to_pylist()).reshape(4, 5)
    assert status[[0, 1, 3]].tolist() == [["ok", "ok", "invalid", "ok", "out_of_domain"]] * 3
    assert set(status[2]) == {"invalid"}


@pytest.mark.parametrize(
    ("block", "linker", "status", "note"),
    [
        (EDA, TFB, "out_of_domain", "look swapped"),
        (TFB, "NCCC(N)=O", "out_of_domain", "they have 3 aldehyde / 1 amine"),
        (TFB, "NCC(N)CN", "out_of_domain", "they have 3 aldehyde / 3 amine"),
        (TFB, "C#CC#C", "out_of_domain", "they have 3 aldehyde / 2 alkyne"),
        (TFB, "NC[Pt]CN", "out_of_domain", "linker: unseen element Pt"),
        (TFB, "NCCN.Cl", "out_of_domain", "linker: several fragments"),
        ("C1CC", "", "invalid", "building_block: unclosed ring 1; linker: no SMILES"),
        (TFB, "NCC(N)CC(N)=O", "ok", ""),
        (TFB, "OC(=O)C(N)CCC(N)C(=O)O", "ok", ""),
        ("NCCN(CCN)CCN", "OC(=O)C(N)CCC(N)C(=O)O", "out_of_domain", "two kinds of group"),
        ("O=COc1cc(OC=O)cc(OC=O)c1", EDA, "out_of_domain", "they have none / 2 amine"),
        ("Nc1cc(N)cc(N)c1", "O=Cc1ccc(C=O)cc1", "ok", "only trialdehyde imine cages were checked"),
        ("OC(=O)c1cc(C(=O)O)cc(C(=O)O)c1", EDA, "ok", "only trialdehyde imine cages were checked"),
        (
            "C#Cc1cc(C#C)cc(C#C)c1",
            "C#Cc1ccccc1C#C",
            "ok",
            "only trialdehyde imine cages were checked",
        ),
        ("C=Cc1cc(C=C)cc(C=C)c1", "C=CCC=C", "ok", "only trialdehyde imine cages were checked"),
    ],
)
def test_which_pairs_can_close_a_cage(cage, block, linker, status, note):
    [row] = cage.predict(block, linker).to_pylist()
    assert row["status"] == status
    assert note in row["note"]


def test_spelling_and_stereochemistry_change_nothing(cage):
    rng = random.Random(0)
    linkers = [DACH, "NCc1ccc2[nH]c(CN)cc2c1", "NC1CC2CCC1C(N)C2", "Nc1ccc(Oc2cccc(N)n2)cc1"]
    expected = rows(cage.grid(BLOCKS[:2], linkers))
    for _ in range(10):
        spelled = ([respell(s, rng) for s in column] for column in (BLOCKS[:2], linkers))
        assert cage.grid(*spelled).to_pylist() == expected
    assert cage.predict(TFB, "N[C@@H]1CCCC[C@H]1N").to_pylist() == expected[:1]


def test_columns_are_matched_to_roles(screen, tmp_path, cage):
    for header, row in (
        ("smiles_linker,Building block SMILES", f"{DACH},{TFB}"),
        ("name,aldehyde,amine", f"CC1,{TFB},{EDA}"),
        ("linker,linker SMILES,building_block", f"CC3,{DACH},{TFB}"),
    ):
        (tmp_path / "a.csv").write_text(f"{header}\n{row}")
        [found] = read_csv(screen("a.csv", "--model", "cage", "--range", "collapsed=0:0").stdout)
        assert found["status"] == "ok"
    (tmp_path / "a.csv").write_text(f"BB1,BB2\n{TFB},{EDA}")
    names = ["--smiles-column", "BB2", "--smiles-column", "BB1"]
    assert "look swapped" in screen("a.csv", "--model", "cage", *names, "--top", 1, status=1).stderr


def test_wrong_calls(cage, cep):
    with pytest.raises(ScreenError, match="takes two columns: building_block and linker"):
        cage.predict(BLOCKS)
    with pytest.raises(ScreenError, match="4 and 5 rows; use grid"):
        cage.predict(BLOCKS, LINKERS)
    with pytest.raises(ScreenError, match="streams pairs"):
        next(cage.stream(BLOCKS))
    with pytest.raises(ScreenError, match="not pairs"):
        cep.predict(BLOCKS, BLOCKS)


def test_a_table_of_pairs_encodes_each_precursor_once(
    screen, tmp_path, cage, monkeypatch, small_blocks
):
    encoded, encode = [], HeadPredictor.encode
    monkeypatch.setattr(
        HeadPredictor,
        "encode",
        lambda self, texts, role: encoded.append(len(texts)) or encode(self, texts, role),
    )
    pairs = list(product(BLOCKS, LINKERS)) * 10
    (tmp_path / "cages.csv").write_text(
        "Linker,Building block\n" + "".join(f"{k},{b}\n" for b, k in pairs)
    )
    found = read_csv(screen("cages.csv", "--model", "cage").stdout)
    assert sum(encoded) == len(BLOCKS) + len(LINKERS)
    assert [row["status"] for row in found] == cage.predict(*zip(*pairs, strict=True))[
        "status"
    ].to_pylist()


def test_with_screens_every_pair_first_file_outermost(screen, tmp_path, cage, monkeypatch):
    monkeypatch.setattr("osc_screen.job.crossed.PAIRS_A_TASK", 3)
    (tmp_path / "blocks.smi").write_text("\n".join(BLOCKS))
    (tmp_path / "linkers.csv").write_text(
        "id,smiles\n" + "".join(f"k{n},{s}\n" for n, s in enumerate(LINKERS))
    )
    arguments = ["blocks.smi", "--with", "linkers.csv", "--model", "cage"]
    found = read_csv(screen(*arguments).stdout)
    assert list(found[0])[:5] == [
        "building_block",
        "building_block_id",
        "linker_id",
        "linker",
        "p_collapsed",
    ]
    assert [(row["building_block"], row["linker"]) for row in found] == list(
        product(BLOCKS, LINKERS)
    )
    expected = cage.grid(BLOCKS, LINKERS)["p_collapsed"].to_numpy()
    np.testing.assert_allclose(
        [float(row["p_collapsed"] or "nan") for row in found], expected, atol=2e-4
    )

    best = read_csv(screen(*arguments, "--top", 3).stdout)
    assert (
        best
        == sorted((r for r in found if r["status"] == "ok"), key=lambda r: float(r["p_collapsed"]))[
            :3
        ]
    )
    assert "--with" in screen("blocks.smi", "--model", "cage", status=1).stderr
    assert "needs a pair model" in screen("blocks.smi", "--with", "blocks.smi", status=2).stderr


@pytest.mark.parametrize(
    ("note", "options"), [("x" * 30_000, []), ("", ["--embeddings"])], ids=["long", "wide"]
)
def test_tasks_are_sized_by_their_bytes(screen, tmp_path, monkeypatch, note, options):
    monkeypatch.setattr("osc_screen.job.crossed.BYTES_A_TASK", 100_000)
    sizes = []
    monkeypatch.setattr(
        TextSink, "add", lambda self, rows: sizes.append((len(rows), rows.count(b"\n")))
    )
    (tmp_path / "a.csv").write_text(f"smiles,remark\n{TFB},{note}\n" + f"{TFB},\n" * 19)
    (tmp_path / "b.smi").write_text(f"{EDA}\n" * 20)
    screen("a.csv", "--with", "b.smi", "--model", "cage", *options)
    size, rows = np.array(sizes).T
    assert rows.sum() == 400
    assert size.max() < 100_000 < 4 * size.mean()
