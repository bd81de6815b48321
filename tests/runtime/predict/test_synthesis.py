"""The ease of synthesis is RDKit's."""

import numpy as np
import pytest
from rdkit import Chem
from rdkit.Contrib.SA_Score import sascorer

from osc_featurize import Texts
from osc_screen.design import Space
from osc_screen.predict.synthesis import _before_smoothing, sa_scores


def test_a_molecule_has_rdkits_score_and_a_polymer_that_of_its_unit():
    given = ["C12C3C4C1C5C2C3C45", "*c1cc(CCCCCC)c(*)s1", "C1CC", "c1([H])ccccc1"]
    same = ["C12C3C4C1C5C2C3C45", "c1cc(CCCCCC)cs1", None, "c1ccccc1"]
    expected = [text and sascorer.calculateScore(Chem.MolFromSmiles(text)) for text in same]
    assert sa_scores(Texts.of(given)).to_pylist() == pytest.approx(expected)


def test_the_hardest_molecules_do_not_look_easy():
    smiles = Space("fused-ring").sample(150)["smiles"].to_pylist()
    ours = np.array(sa_scores(Texts.of(smiles)))
    rdkits = np.array([sascorer.calculateScore(Chem.MolFromSmiles(text)) for text in smiles])
    raised = ~np.isclose(ours, rdkits)
    assert set(ours[raised]) == {8}
    assert rdkits[raised].min() < 6.5
    # Only where RDKit has smoothed a sum between 8 and 9 does ours differ.
    sums = np.array([_before_smoothing(Chem.MolFromSmiles(text)) for text in smiles])
    assert rdkits[raised] == pytest.approx(np.maximum(8 + np.log(sums[raised] - 8), 1))
    assert rdkits[sums <= 8] == pytest.approx(sums[sums <= 8])
