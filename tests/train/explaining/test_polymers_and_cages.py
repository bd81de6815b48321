"""A polymer is explained as the infinite chain, and cages share their precursors' paths."""

import random
from itertools import product

import numpy as np
import pytest
import torch
from rdkit import Chem

from generate import ROOT, read_csv, respell
from osc_featurize import CURRENT_FAMILY
from osc_train.explaining import Explainer, Explanation, explain, rank_precursors, shared_paths
from osc_train.explaining.integral import integrate
from osc_train.explaining.path import Path
from osc_train.explaining.written_atoms import parts_of
from osc_train.networks.head import HeadConfig
from osc_train.networks.model import Architecture, Model
from osc_train.networks.ringformer import RingFormerConfig
from polymers import BLOCKS, spellings

BUILDING_BLOCKS = ["O=Cc1cc(C=O)cc(C=O)c1", "O=CCCN(CCC=O)CCC=O"]
LINKERS = ["NCCN", "NC1CCCCC1N", "CC(N)CCCN"]


@pytest.fixture(scope="module")
def path():
    """This is the path of an untrained network that pools by means and maxima."""
    torch.manual_seed(0)
    config = RingFormerConfig(16, 2, atom_level=False, stem_layers=2, lean=True, conjugation=True)
    model = Model(Architecture(config, HeadConfig())).eval()
    torch.nn.init.normal_(model.networks[0].head.output.weight, std=0.1)
    return Path(model, 0)


@pytest.mark.parametrize("blocks", [[1], [0, 3, 0], [2, 12]])
def test_neither_the_cut_nor_the_units_written_move_an_attribution(path, blocks):
    records = [(text,) for text in spellings([BLOCKS[at] for at in blocks], random.Random(0))[:6]]
    parts = []
    for record, found in integrate(path, records, 1.0, 16_000).items():
        [part] = parts_of(["smiles"], record, found.nodes, CURRENT_FAMILY)
        mol, elements = Chem.MolFromSmiles(*record), np.array(part.elements)
        assert part.elements == [atom.GetSymbol() for atom in mol.GetAtoms()]
        assert {frozenset(r.atoms) for r in part.rings} == set(map(frozenset, Chem.GetSSSR(mol)))
        assert part.atoms[elements == "*"].tolist() == [0, 0]
        assert part.total == pytest.approx(found.value - found.baseline, abs=0.002)
        parts.append(part)
    first = parts[0]
    assert np.ptp(first.atoms) > 0.02
    for other in parts[1:]:
        # The ranking knows them for one polymer, and averages them on the first one's atoms.
        [both] = rank_precursors([Explanation([p], 0, 0, "ok", "") for p in (first, other)], [0, 0])
        np.testing.assert_allclose(both.mean.atoms, first.atoms, atol=1e-4)
        assert dict(both.mean.rings) == pytest.approx(dict(first.rings), abs=1e-4)


def test_equivalent_rings_share_a_maximum(path):
    smiles, rng = "c1ccsc1-c1ccc(-c2ccc(-c3ccc(-c4cccs4)s3)c3nsnc23)s1", random.Random(0)
    records = [(respell(smiles, rng),) for _ in range(4)]
    for record, found in integrate(path, records, 1.0, 16_000).items():
        [part] = parts_of(["smiles"], record, found.nodes, CURRENT_FAMILY)
        ranks = np.array(Chem.CanonicalRankAtoms(part.mol, breakTies=False))
        assert max(np.ptp(part.atoms[ranks == rank]) for rank in ranks) < 2e-4


def test_a_released_folder_goes_on_capping_with_methyl():
    folder = ROOT / "tests/fixtures/format2_single"
    spelt = ["*c1cc(CCCCCC)c(*)s1", "Cc1cc(CCCCCC)c(C)s1"]
    polymer, capped = explain(spelt, model=folder, include_out_of_domain=True)
    assert polymer.parts[0].elements[0] == "*"
    assert polymer.parts[0].atoms[0] != 0
    np.testing.assert_allclose(polymer.parts[0].atoms, capped.parts[0].atoms, atol=1e-4)


@pytest.mark.parametrize("name", ["format1_single", "format1_cage", "format2_pair"])
def test_older_folders_are_explained(name):
    explainer = Explainer(ROOT / "tests/fixtures" / name, include_out_of_domain=True)
    row, *_ = read_csv((ROOT / f"tests/fixtures/{name}.csv").read_text())
    [found] = explainer.explain(*(row[role] for role in explainer.screener.manifest.inputs))
    assert found.prediction == pytest.approx(float(row[explainer.output.column]), abs=1e-3)
    assert abs(found.miss) < 0.01 * explainer.attributors[name].spread


def test_shared_paths_agree_with_each_pairs_own_integral(monkeypatch):
    computed, path_of = [], shared_paths.SharedPaths._path
    monkeypatch.setattr(
        shared_paths.SharedPaths, "_path", lambda *a: computed.append(a[1]) or path_of(*a)
    )
    attributor, pairs = (
        Explainer("cage").attributors["cage"],
        list(product(BUILDING_BLOCKS, LINKERS)),
    )
    shared = dict(shared_paths.SharedPaths(attributor.path.model, 0).explain(pairs))
    assert sorted(computed) == sorted(BUILDING_BLOCKS + LINKERS)
    errors = []
    for pair, own in attributor.integrate(pairs).items():
        assert abs(shared[pair].miss) < 0.004
        assert shared[pair].baseline == pytest.approx(own.baseline, abs=1e-3)
        errors += np.abs(shared[pair].nodes - own.nodes[: len(shared[pair].nodes)]).tolist()
    assert np.mean(errors) < 0.003
    assert max(errors) < 0.015


def test_a_shared_path_depends_neither_on_the_spelling_nor_on_the_tiles(monkeypatch):
    explainer, rng = Explainer("cage"), random.Random(0)
    pairs = list(product(BUILDING_BLOCKS, LINKERS[:2]))
    first = explainer.explain(*zip(*pairs, strict=True))
    monkeypatch.setattr(shared_paths, "PATHS_HELD", 1)
    respelt = [[respell(smiles, rng) for smiles in pair] for pair in pairs]
    for before, after in zip(first, explainer.explain(*zip(*respelt, strict=True)), strict=True):
        for one, other in zip(before.parts, after.parts, strict=True):
            order = list(other.mol.GetSubstructMatch(one.mol))
            np.testing.assert_allclose(other.atoms[order], one.atoms, atol=1e-4)
