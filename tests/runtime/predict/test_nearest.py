import pickle
from collections import Counter

import numpy as np
import pytest
from rdkit import Chem

from generate import read_csv
from osc_export.probes import oligomers
from osc_featurize.similarity.index import MOST_COUNTED, SimilarityIndex
from osc_screen import ScreenError
from osc_screen.predict.nearest import KnownTable, Neighbours


def environments(smiles):
    """As nested tuples, without hashing."""
    mol = Chem.MolFromSmiles(smiles)
    rings = mol.GetRingInfo()
    labels = [
        (
            a.GetSymbol(),
            a.GetTotalNumHs(),
            a.GetDegree(),
            a.GetIsAromatic(),
            *sorted(rings.AtomRingSizes(a.GetIdx())),
        )
        for a in mol.GetAtoms()
    ]
    counts = Counter([Chem.MolToSmiles(mol)])
    for _ in range(3):
        counts.update(labels)
        labels = [
            (
                labels[a.GetIdx()],
                *sorted(
                    (b.GetBondType(), labels[b.GetOtherAtomIdx(a.GetIdx())]) for b in a.GetBonds()
                ),
            )
            for a in mol.GetAtoms()
        ]
    return Counter({key: min(count, MOST_COUNTED) for key, count in counts.items()})


def test_similarity_is_tanimoto_over_environments():
    smiles = oligomers(40)
    found = list(map(environments, smiles))
    expected = [[(a & b).total() / (a | b).total() for b in found[10:]] for a in found[:20]]
    got = SimilarityIndex(smiles[10:]).similarities([*smiles[:20], "C1CC"])
    np.testing.assert_allclose(got, [*expected, [0] * 30], atol=1e-6)


def test_each_row_gets_its_nearest_known_molecule(screen, tmp_path, cep, monkeypatch):
    monkeypatch.setattr("osc_screen.predict.nearest.CELLS_AT_ONCE", 8)
    known = "SMILES;PCE\nC1CC;9\nc1ccsc1;1,5\nc1ccsc1;7\nc1ccc(-c2ccco2)o1;\n"
    (tmp_path / "known.csv").write_text(known)
    (tmp_path / "a.smi").write_text("C1=CC=CS1\nCc1ccc(-c2ccco2)o1\nc1cc\n[Xe]\n")
    rows = read_csv(screen("a.smi", "--nearest-in", "known.csv").stdout)
    assert [(row["nearest"], row["nearest_pce"]) for row in rows] == [
        ("c1ccsc1", "1.5"),
        ("c1ccc(-c2ccco2)o1", ""),
        ("", ""),
        ("", ""),
    ]
    assert 0.3 < float(rows[1]["nearest_similarity"]) < float(rows[0]["nearest_similarity"]) == 1
    table = cep.nearest([row["smiles"] for row in rows], table="known.csv")
    assert table["nearest_pce"].to_pylist() == [1.5, None, None, None]
    neighbours = Neighbours(cep.manifest, KnownTable.of_file("known.csv"))
    assert pickle.loads(pickle.dumps(neighbours)).known.path.is_absolute()
    assert (
        "overwrite the input"
        in screen("a.smi", "--nearest-in", "known.csv", "-o", "known.csv", status=1).stderr
    )


def test_a_pair_is_matched_as_a_pair(screen, tmp_path):
    block, other = "O=Cc1cc(C=O)cc(C=O)c1", "O=CCN(CC=O)CC=O"
    known = (
        f"linker,building_block,collapsed\nNCCN,{other},1\nNCCCCCCN,{block},1\nNCCCN,{block},0\n"
    )
    (tmp_path / "known.csv").write_text(known)
    (tmp_path / "a.smi").write_text(f"{block}\n{other}\n")
    (tmp_path / "b.smi").write_text("NCCN\nNCCCCCCN\n")
    output = screen("a.smi", "--with", "b.smi", "--model", "cage", "--nearest-in", "known.csv")
    assert [
        (row["nearest_linker"], row["nearest_collapsed"]) for row in read_csv(output.stdout)
    ] == [
        ("NCCCN", "0"),
        ("NCCCCCCN", "1"),
        ("NCCN", "1"),
        ("NCCN", "1"),
    ]


def test_a_bundled_model_says_where_its_molecules_can_come_from(cep):
    with pytest.raises(ScreenError, match=r"not distributed with it.*--nearest-in"):
        cep.nearest("c1ccsc1")
    with pytest.raises(ScreenError, match="is no file"):
        cep.nearest("c1ccsc1", table="missing.csv")


def test_rows_can_be_selected_by_their_nearest_columns(screen, tmp_path):
    smiles = oligomers(60)
    known = [f"{text},{number}" for number, text in enumerate(smiles[:20])]
    (tmp_path / "known.csv").write_text("\n".join(["smiles,pce", *known]))
    (tmp_path / "a.smi").write_text("\n".join(smiles[15:]))
    arguments = "a.smi", "--nearest-in", "known.csv"
    rows = [row for row in read_csv(screen(*arguments).stdout) if row["status"] == "ok"]
    options = "--top", 4, "--by", "nearest_similarity", "--lowest", "--range", "nearest_pce=5:"
    inside = [row for row in rows if float(row["nearest_pce"]) >= 5]
    assert len(rows) > len(inside) > 4
    expected = sorted(inside, key=lambda row: float(row["nearest_similarity"]))[:4]
    assert read_csv(screen(*arguments, *options).stdout) == expected


def test_a_published_table_gives_its_names_and_doi(screen, tmp_path, cep):
    (tmp_path / "known.csv").write_text(
        "DOI,Donor,Acceptor,Donor SMILES,Acceptor SMILES,PCE (%)\n"
        "10.1/x,two rings,one ring,c1ccc(s1)-c1cccs1,c1ccncc1C#N,3.5\n"
    )
    arguments = "-m", "c1ccncc1", "--nearest-in", "known.csv"
    assert "choose with --nearest-column" in screen(*arguments, status=1).stderr
    [row] = read_csv(screen(*arguments, "--nearest-column", "Acceptor SMILES").stdout)
    found = row["nearest"], row["nearest_name"], row["nearest_doi"], row["nearest_pce"]
    assert found == ("c1ccncc1C#N", "one ring", "10.1/x", "3.5")
    table = cep.nearest("c1ccsc1", table="known.csv", smiles_column="Donor SMILES")
    assert table["nearest_name"].to_pylist() == ["two rings"]
