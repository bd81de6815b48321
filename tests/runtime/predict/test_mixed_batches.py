"""Under auto, a row's numbers do not depend on how many of its batch go to the same model."""

import numpy as np
import pytest

from generate import ROOT
from osc_screen import Screener
from osc_screen.inference.devices import CPU_ATOMS

SMALL = "c1csc(-c2ccc(-c3cccs3)c3nsnc23)c1"
LINES = (ROOT / "examples/acceptors.smi").read_text().splitlines()
LARGE = [line.split()[0] for line in LINES if line and not line.startswith("#")][-4:]


@pytest.mark.parametrize("small_between", [0, 1, 12, 150])
def test_a_row_gets_what_it_gets_alone(small_between, monkeypatch):
    monkeypatch.setitem(CPU_ATOMS, True, 3000)
    screener = Screener(device="cpu", threads=1)
    distinct = [SMALL, "C1CC", "CCO", *LARGE]
    alone = {
        smiles: screener.predict(smiles, embeddings=True).to_pylist()[0] for smiles in distinct
    }
    assert alone[SMALL]["model"] == "cep"
    assert {alone[smiles]["model"] for smiles in LARGE} - {"cep", None}
    library = [smiles for other in distinct[1:] * 2 for smiles in (other, *[SMALL] * small_between)]
    together = screener.predict(library, embeddings=True).to_pylist()
    for smiles, row in zip(library, together, strict=True):
        expected = dict(alone[smiles])
        vectors = row.pop("embedding") or [], expected.pop("embedding") or []
        np.testing.assert_allclose(*vectors, atol=1e-3)
        assert row == pytest.approx(expected, abs=1e-3)
