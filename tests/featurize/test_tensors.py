import random
from collections import Counter
from itertools import permutations

import networkx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from rdkit import Chem

from generate import molecules, respell
from osc_featurize import Featurizer, Texts, featurize
from osc_featurize.tensors import layout


def column(table, row):
    return [entry - 1 for entry in table[:, row].tolist() if entry]


def links(smiles):
    """Each link as the atoms of its two rings, and the features of its type."""
    t = featurize(smiles).tensors
    rings = [frozenset(column(t["ring_atoms"], ring)) for ring in range(len(t["ring_type"]))]
    return [
        (rings[t["link_source"][link]], rings[target], t["link_types"][t["link_type"][link]])
        for target in range(len(rings))
        for link in column(t["ring_links"], target)
    ]


def links_by_definition(smiles):
    mol = Chem.MolFromSmiles(smiles)
    rings = [frozenset(ring) for ring in mol.GetRingInfo().AtomRings() if len(ring) <= 12]
    chains = networkx.Graph(
        (b.GetBeginAtomIdx(), b.GetEndAtomIdx()) for b in mol.GetBonds() if not b.IsInRing()
    )
    joined = {
        (start, end)
        for start, paths in networkx.all_pairs_shortest_path(chains)
        for end, path in paths.items()
        if not any(mol.GetAtomWithIdx(atom).IsInRing() for atom in path[1:-1])
    }
    return Counter(
        (a, b)
        for a, b in permutations(rings, 2)
        if a & b or any((x, y) in joined for x in a for y in b)
    )


def test_rings_are_linked_if_they_share_atoms_or_a_chain_joins_them():
    parts = [smiles for smiles in molecules(1, 300) if Chem.MolFromSmiles(smiles)]
    bridges = ["c1ccccc1" + chain + "c1cccs1" for chain in ("", "C=C", "N(c2ccccc2)CC", "C2CCC2")]
    for smiles in [*parts, *bridges, "c1ccc2ccccc2c1C(C1CC1)C12CC1C2"]:
        assert Counter((a, b) for a, b, _ in links(smiles)) == links_by_definition(smiles), smiles


def test_a_link_has_one_type_in_both_directions_and_chains_differ():
    kinds = set()
    for chain in ("", "C", "O", "C=C", "C#C", "CC", "C=NC"):
        (*_, there), (*_, back) = links(f"c1ccccc1{chain}c1cccs1")
        assert there.tolist() == back.tolist()
        kinds.add(there.tobytes())
    kinds |= {links(smiles)[0][2].tobytes() for smiles in ("c1ccc2ccccc2c1", "C1CCC12CCC2")}
    assert len(kinds) == 9


def test_atom_tables_hold_the_bonds_and_rings_in_the_order_written():
    t = featurize(["CO", "N#Cc1ccsc1"]).tensors
    assert [sorted(column(t["atom_neighbours"], atom)) for atom in (0, 2, 3, 4)] == [
        [1],
        [3],
        [2, 4],
        [3, 5, 8],
    ]
    assert sorted(t["atom_bond_kinds"][:, 4]) == [1, 4, 4]
    assert [column(t["atom_rings"], atom) for atom in (3, 4)] == [[], [0]]
    assert sorted(column(t["ring_atoms"], 0)) == [4, 5, 6, 7, 8]
    assert t["ring_molecule"].tolist() == [1]
    assert t["molecule_rings"].tolist() == [[0, 1]]


def test_equal_atoms_share_one_environment():
    sizes = layout.sizes_of(
        Featurizer(merge=True).batch(Texts.of(["c1ccccc1", "C" * 30] * 9)).tensors
    )
    assert sizes["atoms"] == 1 + 4  # benzene's; a chain's first, second, third and any other


def test_environment_keys_do_not_depend_on_spelling():
    rng = random.Random(0)
    for smiles in molecules(2, 200):
        a, b = featurize(smiles), featurize(respell(smiles, rng))
        for ours, theirs in zip(a.environment_keys, b.environment_keys, strict=True):
            assert set(ours) == set(theirs), smiles


def test_features_are_those_of_their_version():
    """Saved models hold these keys. If they change, so must FEATURE_VERSION."""
    batch = featurize("O=C1c2ccccc2C(=O)C1=Cc1cc2[se]c(-c3ccc[nH]3)cc2[SiH2]1")
    assert layout.FEATURE_VERSION == 1
    assert [int(np.bitwise_xor.reduce(keys)) for keys in batch.environment_keys] == [
        35188717584419,
        3170191722402962697,
        6230601811061997852,
    ]
    weighed = [
        round(float((batch.tensors[name] * np.arange(batch.tensors[name].shape[1])).sum()), 2)
        for name in ("atom_types", "ring_types", "link_types")
    ]
    assert weighed == [1345.0, 422.0, 54.09]


SMILES = ["CCO", None, "c1ccsc1", "C1CC"]


@pytest.mark.parametrize(
    "column",
    [
        tuple(SMILES),
        iter(SMILES),
        np.array(SMILES, object),
        np.array(["CCO", "", "c1ccsc1", "C1CC"]),
        ["CCO", float("nan"), b"c1ccsc1", 12],
        pd.Series(SMILES, index=[9, 3, 5, 1]),
        pd.Series(SMILES, dtype="category"),
        pd.Series(SMILES, dtype="string[pyarrow]"),
        pl.Series(SMILES),
        pa.array(SMILES),
        pa.array(["N", "CCO", "", "c1ccsc1", "C1CC"])[1:],
        pa.chunked_array([["CCO", ""], ["c1ccsc1", "C1CC"]]),
        pa.array(["CCO", "", "c1ccsc1", "C1CC"]).dictionary_encode(),
        [Chem.MolFromSmiles("CCO"), None, Chem.AddHs(Chem.MolFromSmiles("c1ccsc1")), "C1CC"],
    ],
    ids=lambda column: type(column).__name__,
)
def test_any_kind_of_column(column):
    assert featurize(column).facts["atoms"].tolist() == [3, 0, 5, 0]


def test_single_items_and_tables():
    mol = Chem.MolFromSmiles("CCO")
    for one in (np.array("CCO"), np.str_("CCO"), mol, pl.Series([mol], dtype=pl.Object)):
        assert featurize(one).facts["atoms"].tolist() == [3]
    for table in (pd.DataFrame({"smiles": ["C"]}), np.array([["C"]]), [("C", "C")]):
        with pytest.raises(TypeError, match="expected one"):
            featurize(table)


def test_native_is_false_where_rdkit_helped():
    batch = featurize(["CCO", "Cl[Pt@SP1](Cl)(N)N", Chem.MolFromSmiles("CCO")])
    assert batch.native.tolist() == [True, False, False]
    assert batch.valid.all()


def test_a_wide_molecule_does_not_pad_a_whole_batch():
    polystyrene = "CC(c1ccccc1)" * 200
    texts = Texts.of(["c1ccccc1-c1ccccc1"] * 1000 + [polystyrene] + ["c1ccccc1-c1ccccc1"] * 1000)
    batches = list(Featurizer(merge=True).batches(texts, 30_000))
    assert sum(map(len, batches)) == 2001
    assert max(batch.tensors["ring_links"].size for batch in batches) < 150_000
