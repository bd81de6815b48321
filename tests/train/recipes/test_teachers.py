"""The teachers of the bundled models, and the analogues that they label."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from osc_export.probes import oligomers
from osc_featurize import Featurizer
from osc_screen.materials import MATERIALS, find
from osc_screen.molecules import canonical
from osc_train.data.examples import Examples
from osc_train.fit.checkpoints import Checkpoint
from osc_train.fit.fitting import Schedule
from osc_train.networks.cell import LEAST_VOLTAGE_LOSS, CellLaws, solar_current
from osc_train.networks.running import predict
from osc_train.publish.domain_fitting import fit_domain
from osc_train.recipes import students
from osc_train.recipes.analogues import changes
from osc_train.recipes.analogues.blocks import cut
from osc_train.recipes.analogues.library import analogues_of
from osc_train.recipes.domains import fit_roles, is_inside
from osc_train.recipes.lessons import Lessons
from osc_train.recipes.tables.cells import Cells
from osc_train.recipes.tables.computed import on_all_scales
from osc_train.recipes.teachers.huckel import Huckel
from osc_train.recipes.teachers.huckel_fitting import fit_huckel, run_huckel
from osc_train.recipes.teachers.orbitals import frontier_orbitals, huckel_tensors
from polymers import spellings

DONORS, ACCEPTORS = (
    [m.smiles for m in MATERIALS if m.role == role] for role in ("donor", "acceptor")
)


def plain_levels(smiles):
    """Return each matrix's HOMO and LUMO, with all sites at 0 and all hoppings -1."""
    tensors = {k: torch.from_numpy(v) for k, v in huckel_tensors([smiles], Featurizer()).items()}
    hoppings, (start, end) = -tensors["hop_sign"], tensors["hop_sites"]
    orbitals = frontier_orbitals(tensors, torch.zeros(len(tensors["site_row"])), hoppings)
    by_hop = 2 * (orbitals[start] * orbitals[end]).sum(2) * hoppings[:, None]
    levels = torch.zeros(len(tensors["matrix_size"]), 2)
    return levels.index_add(0, tensors["site_matrix"][start], by_hop).numpy()


@pytest.mark.parametrize(
    ("smiles", "homo"),
    [("C=CC=C", 0.618), ("c1ccccc1", 1), ("c1ccc2ccccc2c1", 0.618), ("*c1ccc(*)cc1", 0.414)],
)
def test_the_frontier_levels_are_the_textbooks(smiles, homo):
    levels = plain_levels(smiles)
    assert [levels[:, 0].max(), levels[:, 1].min()] == pytest.approx([-homo, homo], abs=0.002)


def test_even_untrained_the_teacher_knows_conjugation():
    y6 = cut(find("Y6").smiles)
    twins = [y6, changes.with_longer_chains(y6), changes.with_spacers(y6)]
    thiophenes = ["c1ccsc1" + "-c1ccc(s1)" * count for count in (2, 6, 30)] + ["*c1ccc(*)s1"]
    smiles = [twin.smiles() for twin in twins] + thiophenes + ["CCCCCC", "c1ccccc1[CH2]"]
    gaps = run_huckel(Huckel(), smiles)[0][:, -1, -1]
    assert gaps[0] == pytest.approx(gaps[1], abs=1e-4)
    assert gaps[2] > gaps[0] + 0.1
    assert gaps[3] > gaps[4] > gaps[5] > gaps[6] > gaps[5] - 0.1
    assert np.isnan(gaps[7:]).all()


def test_the_teacher_learns_and_gives_a_polymer_one_answer():
    smiles, teacher = oligomers(200), Huckel()
    labels = np.full((200, 4), np.nan, np.float32)
    labels[:, 0] = [-5 - 0.5 * ("C#N" in text) for text in smiles]
    examples = on_all_scales(Examples.of([smiles], labels), "cep")
    fit_huckel(teacher, examples, Schedule(12, 50, 1e-2))
    assert np.nanmean(np.abs(run_huckel(teacher, smiles)[0][:, 0, 0] - labels[:, 0])) < 0.1
    written = spellings(["[*:1]c1ccc([*:2])s1", "[*:1]C=C([*:2])"], random.Random(0))
    assert np.ptp(run_huckel(teacher, written)[0], axis=0).max() < 1e-3


def test_a_materials_blocks_join_into_it_again():
    backbones = {smiles: cut(smiles) for smiles in DONORS + ACCEPTORS}
    assert sum(backbone is None for backbone in backbones.values()) <= 5  # the fullerenes
    for smiles, backbone in backbones.items():
        assert backbone is None or canonical(backbone.smiles()) == canonical(smiles)


def test_analogues_are_distinct_and_some_are_broken():
    made = analogues_of(DONORS, 300, unusual=0.5)
    assert len(set(map(canonical, made.smiles))) == len(made.smiles) > 200
    assert 15 < made.is_broken.sum() < 90


def test_roles_are_told_apart_for_a_material_that_was_left_out():
    pm7, it4f = find("PM7").smiles, find("IT-4F").smiles
    roles = fit_roles([s for s in DONORS if s != pm7], [s for s in ACCEPTORS if s != it4f])
    assert roles["donor"].weights == [-weight for weight in roles["acceptor"].weights]

    anything = fit_domain(DONORS + ACCEPTORS, DONORS)
    for role, expected in (("donor", [True, False]), ("acceptor", [False, True])):
        domain = replace(anything, role=roles[role])
        assert is_inside([domain], Examples.of([[pm7, it4f]])).tolist() == expected


def test_any_numbers_obey_the_cells_laws():
    values = CellLaws()(5 * torch.randn(500, 3), 2 * torch.randn(500, 8)).numpy()
    pce, voc, jsc, ff = values[:, :4].T
    gap = np.minimum(values[:, 6], values[:, 9])
    np.testing.assert_allclose(pce, voc * jsc * ff, rtol=1e-5)
    assert (voc <= np.maximum(gap - LEAST_VOLTAGE_LOSS, 0) + 1e-5).all()
    assert (jsc <= solar_current(gap) + 1e-3).all()
    assert (jsc / np.maximum(solar_current(gap), 1)).max() > 0.99


@pytest.fixture(scope="module")
def lessons():
    """Made-up cells, whose PCE rises with the acceptor's fluorine."""
    rng = np.random.default_rng(0)
    pairs = np.array([(d, a) for d in DONORS[5:13] for a in ACCEPTORS[4:]], object)
    pce = np.array([6 + 1.5 * min(acceptor.count("F"), 4) for acceptor in pairs[:, 1]])
    figures = np.column_stack((pce, 0.9 + 0 * pce, pce / 0.9 / 0.65, 0.65 + 0 * pce))
    figures *= rng.normal(1, 0.02, figures.shape)
    levels = rng.normal([[-5.3, -3.4, 1.8], [-5.7, -3.9, 1.5]], 0.05, (len(pairs), 2, 3))
    return Lessons(Huckel(), Cells(pairs, figures.astype("f4"), levels.astype("f4")), 500)


def test_a_student_learns_its_teachers_values_and_errors(lessons):
    examples = lessons.materials("acceptor")
    schedule = Schedule(24, 64, 8e-3)
    model = students.train_student(
        students.architecture_of("acceptor"), examples, schedule, Checkpoint()
    )
    values, spreads = predict(model, examples)
    whole = examples.labels[:, 0] > 1  # so short a training does not learn the broken ones
    assert np.corrcoef(values[whole, 0], examples.labels[whole, 0])[0, 1] > 0.7
    assert np.median(spreads[:, 0] / examples.labels[:, 5]) == pytest.approx(1, abs=0.3)
    y6, y5 = predict(model, Examples.of([[find("Y6").smiles, find("Y5").smiles]]))[0][:, 0]
    assert y6 > y5 + 1


def test_the_labels_of_pairs_obey_the_cells_laws(lessons):
    labels = lessons.blends().labels
    np.testing.assert_allclose(labels[:, 0], labels[:, 1:4].prod(axis=1), rtol=1e-4)
    assert (labels[:, 2] <= solar_current(np.minimum(labels[:, 6], labels[:, 9])) + 1e-3).all()
    assert (labels[:, 12:] > 0).all()
