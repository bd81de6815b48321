import random

import numpy as np
import pytest
from rdkit import Chem

from generate import molecules, respell
from osc_featurize import featurize
from osc_featurize.cage.reacting_groups import chosen_group
from osc_featurize.tensors.layout import REACTING_GROUPS


def one_hot(value, listed):
    return np.eye(len(listed))[listed.index(value) if value in listed else -1]


def features_by_the_paper(smiles):
    mol = Chem.MolFromSmiles(smiles)
    x = np.array(
        [
            np.concatenate(
                [
                    one_hot(atom.GetSymbol(), "Cl Si C B O Br F S N H other".split()),
                    one_hot(atom.GetDegree(), list(range(6))),
                    one_hot(atom.GetValence(Chem.ValenceType.EXPLICIT), list(range(1, 7))),
                    one_hot(atom.GetValence(Chem.ValenceType.IMPLICIT), list(range(6))),
                    [atom.GetIsAromatic()],
                ]
            )
            for atom in mol.GetAtoms()
        ]
    )
    for _ in range(2):
        summed = Chem.GetAdjacencyMatrix(mol, useBO=True) @ x
        summed -= summed.min(axis=1, keepdims=True)
        x = np.hstack([x, summed / summed.max(axis=1, keepdims=True)])
    return x


@pytest.mark.parametrize(
    "smiles",
    [
        "O=Cc1cc(C=O)cc(C=O)c1",
        "Nc1ccc(-c2nc(N)c[nH]2)s1",
        "C#CC(Br)(Cl)B(O)OP(=S)(O)O",
        "O=c1ccn(C)c2ccccc12",
        "FS(F)(F)(F)(F)c1cc[n+](C)cc1",
        "c1cc2cccc2ccc1[N+](=O)[O-]",
    ],
)
def test_atom_features_are_the_papers(smiles):
    ours = featurize(smiles, "cage").tensors["cage_features"]
    np.testing.assert_allclose(ours, features_by_the_paper(smiles), atol=1e-6)


def test_bracket_hydrogens_change_nothing():
    plain, bracketed = (
        featurize(s, "cage").tensors["cage_features"] for s in ("NCCN", "[NH2][CH2]CN")
    )
    np.testing.assert_array_equal(plain, bracketed)


@pytest.mark.parametrize(
    ("smiles", "groups"),
    [
        ("O=Cc1cc(C=O)cc(C=O)c1", {"aldehyde": 3}),
        ("NCCCCC(N)C(=O)O", {"amine": 2, "acid": 1}),
        ("NC(=O)CC(N)CNC(=N)N", {"amine": 1}),
        ("NS(=O)(=O)c1ccc(N)cc1C(N)=S", {"amine": 1}),
        ("C#CC#CC=CC=C", {"alkyne": 1, "alkene": 1}),
        ("CC(=O)C(=O)OCC#N", {}),
        ("CNC[NH3+]", {}),
        ("O=COc1cc(OC=O)cc(C=O)c1", {"aldehyde": 1}),
        ("O=CNc1cc(N(C)C=O)cc(SC=O)c1", {}),
        ("O=CC=O", {"aldehyde": 2}),
    ],
)
def test_reacting_groups(smiles, groups):
    counts = featurize(smiles, "cage").tensors["reacting_groups"][0]
    assert {name: n for name, n in zip(REACTING_GROUPS, counts, strict=True) if n} == groups


def totals(smiles):
    return featurize(smiles, "cage").tensors["backbone_features"].sum(axis=0)


@pytest.mark.parametrize(
    ("smiles", "bonds", "rotatable", "crossings"),
    [
        ("NCCCCN", 5, 5, [0, 0, 0, 0]),
        ("Nc1ccccc1N", 3, 2, [1, 0, 0, 0]),
        ("O=Cc1cc(C=O)cc(C=O)c1", 4, 2, [0, 1, 0, 0]),
        ("Nc1ccc(cc1)-c1ccc(N)cc1", 9, 3, [0, 0, 2, 0]),
    ],
)
def test_the_backbone_runs_between_the_reacting_groups(smiles, bonds, rotatable, crossings):
    found = totals(smiles)
    np.testing.assert_allclose([*found[:2], *found[5:9]], [bonds, rotatable, *crossings], atol=1e-5)


@pytest.mark.parametrize(
    ("smiles", "group", "bonds"),
    [
        ("OC(=O)C(N)CCC(N)C(=O)O", "amine", 5),
        ("OC(=O)C(N)CCCC(=O)O", "acid", 5),
        ("O=CNCC(N)C(N)CNC=O", "amine", 3),
        ("NCCCO", None, 0),
    ],
)
def test_the_backbone_runs_between_the_groups_that_are_said_to_react(smiles, group, bonds):
    assert chosen_group(featurize(smiles, "cage").tensors["reacting_groups"][0]) == group
    assert totals(smiles)[0] == pytest.approx(bonds)


def test_the_backbone_does_not_depend_on_spelling():
    rng = random.Random(0)
    diamines = [f"N{smiles}CN" for smiles in molecules(3, 300)]
    diamines = [smiles for smiles in diamines if featurize(smiles).valid[0]]
    assert len(diamines) > 30
    for smiles in diamines:
        np.testing.assert_allclose(totals(smiles), totals(respell(smiles, rng)), atol=1e-4)
