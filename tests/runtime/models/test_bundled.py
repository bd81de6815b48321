"""What a chemist expects of the bundled models."""

import random
import re
from itertools import pairwise

import numpy as np
import pytest

from generate import ROOT, read_csv
from osc_screen import Screener
from osc_screen.materials import MATERIALS, find
from osc_screen.model.folder import BUNDLED, ModelFolder, bundled_names
from osc_train.data.examples import Examples
from osc_train.families.loading import load_model
from osc_train.fit.fine_tuning import ENCODER
from osc_train.networks.cell import solar_current
from osc_train.networks.running import predict
from osc_train.recipes.analogues.blocks import cut
from osc_train.recipes.analogues.changes import with_longer_chains, with_spacers, without_chains
from polymers import random_polymer, spellings

DONORS, ACCEPTORS = (
    {material.name: material.smiles for material in MATERIALS if material.role == role}
    for role in ("donor", "acceptor")
)
BACKBONES = {
    name: cut(find(name).smiles)
    for name in "Y6 L8-BO ITIC IDIC IEICO-4F PM6 D18 PTB7-Th PTQ10 P3HT N2200 PY-IT".split()
}
LEVELS = ["homo", "lumo", "optical_gap"]
NOT_CONJUGATED = [
    "CCCCCCCCCCCCCCCCCCCCCCCCCCCCCC",
    "CC(C)CCCC(C)C1CCC2C1(CCC3C2CC=C4C3(CCC(C4)O)C)C",
    "OCC1OC(O)C(O)C(O)C1O",
    "*CC(*)c1ccccc1",
    "*CCO*",
    "*CC(*)(C)C(=O)OC",
]


@pytest.fixture(scope="module")
def auto():
    return Screener(device="cpu")


def table(screener, smiles, second=None):
    """Return a data frame, indexed by name if the molecules have names."""
    names = list(smiles) if isinstance(smiles, dict) else range(len(smiles))
    molecules = list(smiles.values()) if isinstance(smiles, dict) else smiles
    return screener.predict(molecules, second).to_pandas().set_axis(names)


def changed(change):
    return {name: change(backbone).smiles() for name, backbone in BACKBONES.items()}


@pytest.mark.parametrize(
    ("role", "materials", "better", "worse"),
    [("acceptor", ACCEPTORS, "Y6", "O-IDTBR"), ("donor", DONORS, "PM6", "P3HT")],
)
def test_real_materials_get_their_own_roles_model(auto, role, materials, better, worse):
    found = table(auto, materials)
    assert set(found.status) == {"ok"}
    assert set(found.model) == {role}
    assert found.pce[better] > max(found.pce[worse] + 3, 13)
    assert found.homo.between(-6.3, -4.8).all()
    assert found.optical_gap.between(1.15, 2.25).all()
    np.testing.assert_allclose(found.gap, found.lumo - found.homo, atol=1e-4)
    other = Screener("donor" if role == "acceptor" else "acceptor")
    assert set(table(other, materials).status) == {"out_of_domain"}


@pytest.mark.parametrize(
    ("name", "gap"), [("Y6", 1.33), ("ITIC", 1.59), ("PM6", 1.8), ("P3HT", 1.9)]
)
def test_well_known_optical_gaps(auto, name, gap):
    assert auto.score(find(name).smiles, "optical_gap")[0] == pytest.approx(gap, abs=0.08)


@pytest.mark.parametrize("name", ["acceptors", "donors", "molecules"])
def test_the_plain_command_vouches_for_all_the_examples(screen, name):
    rows = read_csv(screen(ROOT / f"examples/{name}.smi", "--model", "auto").stdout)
    assert {row["status"] for row in rows} == {"ok"}


def test_nothing_without_conjugation_gets_a_number(auto):
    found = table(auto, NOT_CONJUGATED)
    assert found.note.str.contains("conjugat").all()
    assert found[["pce", *LEVELS]].isna().all(axis=None)


@pytest.mark.parametrize(("change", "note"), [("C[CH]CC", "radical"), ("COOC", "O")])
def test_a_mistyped_side_chain_gets_no_pce(change, note):
    spoilt = [find(name).smiles.replace("CCCC", change, 1) for name in ("Y6", "ITIC", "IDIC")]
    assert table(Screener("acceptor"), spoilt).note.str.contains(note).all()


def test_an_acceptor_that_lost_a_double_bond_gets_no_pce(auto):
    end = "C=C8C(=O)c9cc(F)c(F)cc9C8=C(C#N)C#N"
    mistyped = (
        f"CCCCC(CC)CN1c2c(c3nsnc3c3c4sc5c(CCCCCCCCCCC)c({end})sc5c4n(CC(CC)CCCC)c23)"
        f"C2Sc3c(sc({end})c3CCCCCCCCCCC)C21"
    )
    saturated_ends = re.sub(r"\(C=C(\d)", r"(CC\1", ACCEPTORS["Y6"])
    found = table(Screener("acceptor"), [mistyped, saturated_ends])
    assert found.note.str.contains("unseen atom environment").all()
    assert table(auto, [mistyped, saturated_ends]).pce.isna().all()


@pytest.mark.parametrize("model", ["auto", "donor", "blend"])
def test_a_polymers_spelling_moves_no_output(model):
    screener, rng = Screener(model, include_out_of_domain=True), random.Random(0)
    for _ in range(12):
        partner = ACCEPTORS["Y6"] if model == "blend" else None
        found = table(screener, spellings(random_polymer(rng), rng), partner)
        numbers = found.select_dtypes("number")
        assert numbers.notna().any(axis=None)
        assert (numbers.max() - numbers.min()).max() < 0.001
        assert len(found.select_dtypes(exclude="number").drop_duplicates()) == 1


def test_broken_conjugation_widens_the_gap_and_leaves_no_cell(auto):
    whole, broken = table(auto, changed(lambda same: same)), changed(with_spacers)
    gaps = table(Screener("levels", include_out_of_domain=True), broken).optical_gap
    assert (gaps > whole.optical_gap + 0.3).all()
    assert not (table(auto, broken).pce > 3).any()
    assert not (table(auto, [DONORS["PM6"]], broken["Y6"]).pce > 3).any()


def test_side_chains_leave_the_levels_alone_but_a_cell_needs_them(auto):
    whole = table(auto, changed(lambda same: same))
    longer, bare = (table(auto, changed(change)) for change in (with_longer_chains, without_chains))
    assert (longer[LEVELS] - whole[LEVELS]).abs().max(axis=None) < 0.04
    bare = bare.drop(["Y6", "L8-BO", "PY-IT"])  # their cores have a second kind of chain
    bare_y6 = re.sub(r"CC\(CC\)CCCC|C{11}", "C", ACCEPTORS["Y6"])
    assert "solubilising" in table(Screener("acceptor"), [bare_y6]).note[0]
    butyl_d18 = without_chains(BACKBONES["D18"], "CCCC").smiles()
    assert "solubilising" in table(Screener("donor"), [butyl_d18]).note[0]
    assert set(bare.model) == {"levels"}
    assert bare.pce.isna().all()
    assert (bare[LEVELS] - whole[LEVELS]).abs().median(axis=None) < 0.06


def test_gaps_fall_along_the_acenes_and_the_oligothiophenes():
    levels = Screener("levels")
    acenes = [
        "c1ccc2ccccc2c1",
        "c1ccc2cc3ccccc3cc2c1",
        "c1ccc2cc3cc4ccccc4cc3cc2c1",
        "c1ccc2cc3cc4cc5ccccc5cc4cc3cc2c1",
    ]
    thiophenes = ["c1ccsc1" + "-c1ccc(s1)" * (count - 1) for count in (2, 3, 4, 6, 8, 12, 20)]
    for series in (acenes, [*thiophenes, "*c1ccc(*)s1"]):
        gaps = levels.score(series, "optical_gap")
        assert all(wider > narrower for wider, narrower in pairwise(gaps))
        assert gaps[0] > 3.2
    assert gaps[-2] - gaps[-1] < 0.12


def test_fluorine_lowers_the_lumo_and_with_it_the_voltage(auto):
    for plain, fluorinated in (("ITIC", "IT-4F"), ("Y5", "Y6")):
        pair = [ACCEPTORS[plain], ACCEPTORS[fluorinated]]
        assert np.diff(auto.score(pair, "lumo")) < -0.05
        assert np.diff(auto.score(DONORS["PM6"], "voc", second=pair)) < -0.04


def test_every_cell_obeys_the_laws(auto):
    cells = auto.grid(list(DONORS.values()), list(ACCEPTORS.values())).to_pandas()
    gap = np.minimum(cells.donor_optical_gap, cells.acceptor_optical_gap)
    assert set(cells.status) == {"ok"}
    np.testing.assert_allclose(cells.pce, cells.voc * cells.jsc * cells.ff, rtol=1e-4)
    np.testing.assert_allclose(cells.homo_offset, cells.donor_homo - cells.acceptor_homo, atol=1e-4)
    assert (cells.voc <= gap - 0.2999).all()
    assert (cells.jsc <= solar_current(gap)).all()
    assert cells.donor_homo.round(3).nunique() <= len(DONORS)


def test_well_known_cells(auto):
    def pce(donor, acceptor):
        return auto.score(DONORS[donor], "pce", second=ACCEPTORS[acceptor])[0]

    assert 2.5 < pce("P3HT", "PC61BM") < 5
    assert pce("PM6", "L8-BO") > pce("PM6", "Y6") > 14 > pce("PBDB-T", "ITIC") > 8


def test_an_acceptor_is_no_donor(auto):
    [row] = auto.predict(ACCEPTORS["ITIC"], ACCEPTORS["Y6"]).to_pylist()
    assert row["pce"] is None
    assert row["note"].startswith("donor: more like the published acceptors")


def test_intervals_widen_away_from_the_published_materials(auto):
    y6 = ACCEPTORS["Y6"]
    stranger = y6.replace("nsn", "n[se]n").replace("(F)", "(C#N)").replace("CCCCCCCC", "CCOCCOCC")
    found = table(auto, [y6, stranger])
    assert found.pce_err[1] > 1.1 * found.pce_err[0]
    assert np.ptp(table(auto, ACCEPTORS).pce_err) > 1


@pytest.mark.parametrize("model", [*bundled_names(), ENCODER], ids=lambda model: str(model)[-8:])
def test_the_weights_are_those_of_the_graph(model):
    folder = ModelFolder.open(model)
    columns = [[*list(DONORS.values())[::4], "c1csc(-c2cccs2)c1"], list(ACCEPTORS.values())[:6]]
    if folder.manifest.reactions:
        columns = [["O=Cc1cc(C=O)cc(C=O)c1"] * 2, ["NCCN", "NCCCCCCCCN"]]
    columns = columns[: len(folder.manifest.inputs)]
    in_onnx = Screener(model, include_out_of_domain=True).predict(*columns)
    in_pytorch, _ = predict(load_model(folder), Examples.of(columns))
    for output, expected in zip(folder.manifest.outputs, in_pytorch.T, strict=True):
        np.testing.assert_allclose(in_onnx[output.column], expected, atol=1e-3)


def test_all_models_are_small_and_hold_no_tables():
    files = [path for path in [*BUNDLED.rglob("*"), *ENCODER.iterdir()] if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 25e6
    assert {path.suffix for path in files} == {".bin", ".json", ".md", ".onnx", ".safetensors"}
