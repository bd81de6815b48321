"""Merging the tables of measured cells, on made-up tables with the published ones' faults."""

import numpy as np
import pytest

from osc_screen.materials import find
from osc_screen.molecules import canonical
from osc_train.data.repeat_units import hydrogen_capped_units, ring_systems
from osc_train.recipes.held_out import published_rows
from osc_train.recipes.tables.cells import folds_of, read_cells

POLYMER = "*c1ccc(-c2ccc(*)c3nsnc23)s1"
UNIT, BARE = POLYMER.replace("*", "C"), "c1ccc(-c2cccc3nsnc23)s1"
RECUT = "*c1ccc(-c2ccc(*)s2)c2nsnc12"
OTHER, SMALL = "*c1ccc(*)[se]1", "c1ccc2cc3ccccc3cc2c1"
ACCEPTOR, SECOND = "N#Cc1ccccc1C#N", "N#Cc1ccncc1C#N"
PC61BM, PC71BM = find("PC61BM").smiles, find("PC71BM").smiles
TABLES = {
    "as_published/hopv": f"""smiles,construction,HOMO,LUMO,optical_gap
{SMALL},molecule,-5.5,nan,3.1
Cc1cc(C)c(C)s1,polymer,-5,-3,2""",
    "as_published/pfd": f"""PCE_max(%),Voc,Jsc,FF,HOMO,LUMO,bandgap,SMILES
4,1,8,0.5,5.2,3.2,2.0,{OTHER.replace("*", "C")}
9,1,18,0.5,5,3,2,C1CCCCCc
9,1,18,0.5,5,3,2,Cc1cc(C)c(C)o1
9,1,18,0.5,5,3,2,Cc1cc(COOCC)c(C)s1""",
    "as_published/nfa_pd": f"""\ufeffPCE_max(%),Jsc(mA/cm2),FF,Voc(V),HOMO_n(eV),'-LUMO_n(eV),\
Eg_n(eV),n(SMILES),HOMO_n(eV),'-LUMO_n(eV),Eg_n(eV),p(SMILES)
8,16,0.5,1,5.9,3.9,2.0,{ACCEPTOR},5.2,3.3,1.8,{UNIT}""",
    "as_published/opv2d": f"""Donor SMILES,Acceptor SMILES,Voc,Jsc,FF,PCE,HOMO_A,LUMO_A,Eg_A,\
HOMO_D,LUMO_D,Eg_D
{BARE},c1cccc(C#N)c1C#N,1,20,0.5,10,-5.7,-3.9,1.5,-5.4,-3.3,
{OTHER},{SECOND},1,2.4,0.5,12,-6,-4,,-5.2,-3.2,""",
    "more_cells/pairs": f"donor,acceptor,pce\n{UNIT},{ACCEPTOR},10.2",
    "more_cells/acceptors": f"smiles,pce\n{SECOND},13",
    "more_cells/small_donors": f"smiles,pce\n{SMALL},0.5",
    "more_cells/polymer_cells": f"""donor_smiles,acceptor,acceptor_smiles,\
power conversion efficiency,open circuit voltage,short circuit current,fill factor
{RECUT},PC_{{61}}BM,,0.035,0.7 V,10 mA cm^{{-2}},50 %
{RECUT},PCBM,,3-9 %,,,
{RECUT},F2,,2 %,600 mV,,""",
}


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for name, text in TABLES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    return read_cells(folder)


def labels_by_material(examples):
    rows = zip(examples.smiles, examples.labels, strict=True)
    return {tuple(map(canonical, smiles)): labels for smiles, labels in rows}


def test_each_polymer_is_one_material_however_a_table_caps_and_cuts_it(cells):
    donors = labels_by_material(cells.materials("donor"))
    assert set(donors) == {(canonical(smiles),) for smiles in (POLYMER, OTHER, SMALL)}
    np.testing.assert_allclose(donors[canonical(POLYMER),], [10.2, -5.3, -3.3, 1.8])
    np.testing.assert_allclose(donors[canonical(SMALL),], [0.5, -5.5, np.nan, 3.1])
    assert cells.ambiguous == 1


def test_a_gap_that_repeats_the_levels_is_not_optical(cells):
    acceptors = labels_by_material(cells.materials("acceptor"))
    np.testing.assert_allclose(acceptors[canonical(ACCEPTOR),], [10.2, -5.8, -3.9, 1.5])


def test_pairs_keep_their_best_consistent_cell_and_name_their_fullerenes(cells):
    blends = labels_by_material(cells.blends())
    expected = {
        (OTHER, PC71BM): [4, 1, 8, 0.5],
        (POLYMER, ACCEPTOR): [10, 1, 20, 0.5],
        (OTHER, SECOND): [12, np.nan, np.nan, np.nan],
        (POLYMER, PC61BM): [3.5, 0.7, 10, 0.5],
    }
    assert len(blends) == len(expected)
    for pair, figures in expected.items():
        np.testing.assert_allclose(blends[tuple(map(canonical, pair))], figures, rtol=1e-6)


@pytest.mark.parametrize("name", ["levels", "acceptor", "donor", "blend"])
def test_no_material_of_a_fold_is_left_for_training(cells, name):
    for fold in set(folds_of([POLYMER, OTHER, ACCEPTOR]).tolist()):
        left = published_rows(cells.without_fold(fold), name)
        assert fold not in folds_of([*left.smiles.ravel(), PC61BM])
    assert len(set(folds_of([POLYMER, RECUT, POLYMER.replace("c1cc", "c1c(CCCC)c")]))) == 1


@pytest.mark.parametrize("held_out", [UNIT, BARE, RECUT, f"CCCC{UNIT}", ACCEPTOR])
def test_a_held_out_molecules_cells_give_no_label_to_its_partners(cells, held_out):
    left = cells.without([held_out])
    assert canonical(ACCEPTOR) not in {canonical(s) for s in left.smiles[:, 1] if s}
    assert 10 not in left.figures[:, 0]


def test_a_cell_that_is_repeated_with_another_smiles_goes_too(cells):
    repeated = cells[np.arange(len(cells.smiles))]
    repeated.figures[repeated.figures[:, 0] == 12] = (10, 1, 20, 0.5)
    assert 12 in cells.without([UNIT]).figures[:, 0]
    assert 10 not in repeated.without([UNIT]).figures[:, 0]


def test_a_unit_is_known_by_each_of_its_cuts():
    unit = "*c1ccc(-c2cc(CC)c(-c3ccc(*)cc3)s2)o1"
    cuts = [
        "c1ccc(-c2cc(CC)c(-c3ccccc3)s2)o1",
        "c1cc(CC)c(-c3ccc(-c2ccco2)cc3)s1",
        "c1ccc(-c2ccc(-c3cc(CC)cs3)o2)cc1",
    ]
    assert hydrogen_capped_units(unit) == set(map(canonical, cuts))
    assert len(set(map(ring_systems, [unit, *cuts]))) == 1
    assert ring_systems(unit.replace("o1", "s1")) != ring_systems(unit)
