"""Short lists of distinct rows, and of rows that differ from each other."""

import numpy as np
import pyarrow as pa
import pytest

from osc_screen.predict.variety import pick_diverse, pool_size, shortlist


def listed(columns, top, diverse=False):
    arrays = [pa.array(column) for column in columns]
    ranks = np.arange(len(columns[0]), dtype=np.float32)
    rows, bar = shortlist(ranks, lambda rows: [array.take(rows) for array in arrays], top, diverse)
    return rows.tolist(), bar


def test_one_molecule_in_many_spellings_takes_one_place():
    smiles = ["CCO", "OCC", "C(O)C", "C(C)O", "[CH3]CO", "CCN", "NCC", "CCF", "CCCl"]
    assert listed([smiles], 3) == ([0, 5, 7], 7)
    assert listed([smiles], 5) == ([0, 5, 7, 8], np.inf)
    assert listed([[]], 5) == ([], np.inf)


def test_stereoisomers_are_distinct_molecules():
    smiles = ["C/C=C/F", "F/C=C/C", "C/C=C\\F", "CC=CF", "C[C@H](C)F", "CC(C)F"]
    assert listed([smiles], 9)[0] == [0, 2, 3, 4]


def test_a_pair_is_distinct_if_either_molecule_is():
    assert listed([["CO", "OC", "CO", "CN"], ["CN", "NC", "CF", "CO"]], 9)[0] == [0, 2, 3]


def test_side_chains_alone_do_not_fill_the_pool_for_diverse():
    lengths = [(a, b) for a in range(1, 50) for b in range(1, 25)]
    smiles = [f"{'C' * a}c1ccc(O{'C' * b})s1" for a, b in lengths] + ["c1ccc2ccccc2c1"]
    assert len(lengths) > pool_size(5)
    rows, bar = listed([smiles], 5, diverse=True)
    assert (rows[-1], bar) == (len(lengths), np.inf)
    assert len(rows) <= pool_size(5)


@pytest.mark.parametrize(("error", "expected"), [(1.0, [0, 2]), (0.01, [0, 1])])
def test_diverse_gives_up_only_what_the_model_cannot_tell_apart(error, expected):
    smiles = pa.array(["CCCCCCc1cccs1", "CCCCCCCc1cccs1", "N#Cc1ccc2nsnc2c1", "O=C1NC(=O)C=C1"])
    partner = pa.array(["CCO"] * 4)
    ranks = np.array([-10, -9.9, -9.6, -2], np.float32)
    assert pick_diverse(ranks, [partner, smiles], 2, error).tolist() == expected
