"""A repeat unit is the infinite chain, however it is written."""

import random

import numpy as np
import pytest
from rdkit import Chem

from osc_featurize import CURRENT_FAMILY, featurize
from osc_featurize.repeat_units import as_repeat_units
from osc_featurize.similarity.index import SimilarityIndex
from osc_featurize.similarity.keys import molecule_keys, scaffold_keys
from osc_featurize.smiles.reader import Reader
from osc_featurize.tensors.batch import ENDLESS
from polymers import random_polymer, spellings

P3HT = "*c1cc(CCCCCC)c(*)s1"


def keys(*smiles):
    batch = featurize(smiles, CURRENT_FAMILY)
    assert batch.valid.all()
    return molecule_keys(batch).tolist()


def facts(smiles):
    return featurize(smiles, CURRENT_FAMILY).facts[0]


@pytest.mark.parametrize("seed", range(40))
def test_the_cut_the_direction_and_the_number_of_units_change_nothing(seed):
    rng = random.Random(seed)
    written = spellings(random_polymer(rng), rng)
    batch = featurize(written, CURRENT_FAMILY)
    assert batch.valid.all()
    assert len(set(written)) > 4
    for name in ("atoms", "pi_system", "conjugated_atoms", "chain_atoms", "polymer"):
        assert len(set(batch.facts[name])) == 1
    assert len(set(molecule_keys(batch))) == len(set(scaffold_keys(batch))) == 1
    assert len(set(batch.ring_counts)) == 1
    assert (SimilarityIndex(written[:1]).similarities(written) == 1).all()


def test_different_polymers_and_their_monomers_stay_different():
    head_to_head = "*c1cc(CCCCCC)c(-c2sc(*)cc2CCCCCC)s1"
    assert len(set(keys(P3HT, "Cc1cc(CCCCCC)c(C)s1", "CCCCCCc1ccsc1", "*c1ccc(*)s1"))) == 4
    assert (facts(P3HT)["atoms"], facts(head_to_head)["atoms"]) == (11, 22)


def test_the_smallest_units():
    assert facts("*CCCC*")["atoms"] == 1
    assert len(set(keys("*C=C*", "*=CC=*", "*/C=C/C=C/*"))) == 1
    assert len(set(keys(P3HT, "[R]c1cc(CCCCCC)c([R])s1", "[*:1]c1cc(CCCCCC)c([*:2])s1"))) == 1


def test_a_ring_is_linked_to_itself_and_to_its_neighbours_along_a_saturated_backbone():
    for smiles in (P3HT, "*CC(*)c1ccccc1"):
        tensors = featurize(smiles, CURRENT_FAMILY).tensors
        assert tensors["link_source"].tolist() == tensors["link_target"].tolist() == [0, 0]


def test_rdkit_reads_what_the_native_reader_declines_to_the_same_polymer():
    declined = "*=c1cc([#6H3])c(=*)s1"
    assert not facts(declined)["native"]
    assert len(set(keys(declined, "*=C1C=C(C)C(=*)S1"))) == 1


@pytest.mark.parametrize(
    ("smiles", "words"),
    [
        ("*c1cccs1", "needs two * ends, and this has 1"),
        ("*c1cc(*)c(*)s1", "this has 3"),
        ("*=Cc1ccc(*)s1", "cannot be joined"),
        ("*c1cccs1.*C", "cannot be joined"),
        ("**", "no heavy atom"),
    ],
)
def test_other_ends_are_invalid(smiles, words):
    assert words in featurize(smiles, CURRENT_FAMILY).problem(0)


def test_each_written_atom_stands_for_one_of_the_unit():
    dimer = "*c1cc(CC)c(-c2cc(CC)c(*)s2)s1"
    unit = Reader().structure(dimer, ends="closed").atoms
    written = Reader().structure(dimer, ends="kept").atoms
    numbers = Reader().unit_atoms(dimer)
    assert np.bincount([n for n in numbers if n >= 0]).tolist() == [2] * 7
    assert [n < 0 for n in numbers] == [atom.element == 0 for atom in written]
    assert all(unit[n] == atom for n, atom in zip(numbers, written, strict=True) if n >= 0)


@pytest.mark.parametrize(
    ("smiles", "largest", "chain_atoms"),
    [
        ("CCCCCC", 0, 4),
        ("c1ccccc1-c1ccccc1", 12, 0),
        ("c1ccccc1CCc1cccs1", 6, 2),
        ("c1ccccc1N(c1ccccc1)c1ccccc1", 19, 0),
        ("c1ccccc1S(=O)(=O)c1ccccc1", 6, 1),
        ("CCOc1ccc(C=O)s1", 8, 1),
        (P3HT, ENDLESS, 5),
        ("*c1ccc(C*)s1", 5, 1),
        ("*c1ccc2c(c1)C(C)(C)c1cc(*)ccc12", ENDLESS, 0),
    ],
)
def test_conjugation_ends_at_saturated_atoms(smiles, largest, chain_atoms):
    assert facts(smiles)[["pi_system", "chain_atoms"]].item() == (largest, chain_atoms)


def test_capped_units_become_polymers_and_keep_their_atoms_order():
    capped = ["Cc1cc(CCCCCC)c(C)s1", "CCCCCCc1ccsc1", "CCCCCCC1=CS[CH]=C1", P3HT]
    converted = as_repeat_units(capped)
    assert set(keys(*converted)) == set(keys(P3HT))
    assert featurize(capped, CURRENT_FAMILY).facts["looks_capped"].tolist() == [1, 1, 1, 0]
    symbols = [atom.GetSymbol() for atom in Chem.MolFromSmiles(converted[1]).GetAtoms()]
    assert symbols == [*"CCCCCCCCCSC", "*", "*"]


@pytest.mark.parametrize(
    "capped",
    [
        " Cc1cc(Cl)c(C)s1\t",
        "[CH3]c1c([H])c(Cl)c([13CH3])s1",
        "[#1]c1c(Cl)c(C)sc1[#6H3]",
        "Clc1[cH]s[cH:2]c1",
        "Cc1cc(Cl)c(C)s1 |c:1|",
        "Cc1cc(Cl)c(C)s1 |no such field|",
        "InChI=1S/C6H7ClS/c1-4-3-6(7)5(2)8-4/h3H,1-2H3",
    ],
)
def test_a_capped_unit_gets_the_same_ends_however_it_is_written(capped):
    assert len(set(keys(*as_repeat_units([capped]), "*c1cc(Cl)c(*)s1"))) == 1


def test_ambiguous_ends_are_refused():
    rows = ["Cc1cc(C)c(C)s1", "Cc1cccs1", "c1ccccc1", "c1cc"]
    batch = featurize(as_repeat_units(rows), CURRENT_FAMILY)
    assert ["ambiguous" in batch.problem(row) for row in range(4)] == [True, True, True, False]
