import pytest
from rdkit import Chem

from bench.correctness.oracle import disagreement
from generate import CASES, cycloparaphenylene, molecules, sheet, variations
from osc_featurize import featurize
from osc_featurize.molecule.problems import FIRST_LIMIT, Unreadable
from osc_featurize.molecule.structure import AROMATIC
from osc_featurize.smiles.reader import Reader


@pytest.mark.parametrize("case", CASES, ids=[case["what"] for case in CASES])
def test_corner_case(case):
    reader = Reader()
    assert disagreement(reader, case["smiles"]) is None
    if case["valid"] == "0":
        with pytest.raises(Unreadable):
            reader.structure(case["smiles"])
        return
    atoms, _, rings = reader.structure(case["smiles"])
    assert len(atoms) == int(case["heavy_atoms"])
    assert sum(atom.aromatic for atom in atoms) == int(case["aromatic_atoms"])
    assert len(rings) == int(case["rings_up_to_12"])
    if "[H+]" not in case["smiles"]:  # a hydrogen bonded to nothing is in no atom's count
        assert sum(atom.hydrogens for atom in atoms) == int(case["hydrogens"])


@pytest.mark.parametrize("seed", range(4))
def test_generated_and_mutated_smiles_are_read_as_rdkit_reads_them(seed):
    smiles, reader = list(variations(seed, 1200)), Reader()
    assert [text for text in smiles if disagreement(reader, text)] == []
    batch = featurize(smiles)
    # Or the comparison would be of RDKit with itself.
    assert (batch.native & batch.valid).mean() > 0.35
    assert (batch.native & ~batch.valid).mean() > 0.3


def test_ordinary_molecules_need_no_rdkit():
    assert featurize(molecules(0, 500)).native.mean() > 0.97


COMPLEXES = [
    "[NH3]->[Pt](Cl)(Cl)<-[NH3]",
    "Cl[Pt]1(Cl)<-n2ccccc2-c2ccccn->12",
    "[Ir]123(<-n4ccccc4-c4ccccc41)(<-n1ccccc1-c1ccccc12)<-O=C(C)C=C(C)O3",
    "c1cc2N=C3C=CC=[N]3->[Zn]3(n2c1)n1cccc1N=C1C=CC=[N]->31",
]


@pytest.mark.parametrize("written", COMPLEXES)
def test_a_metal_complex_needs_no_rdkit_however_its_arrows_are_written(written):
    spellings = Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(written), 40, randomSeed=1)
    batch = featurize(spellings)
    assert batch.native.all()
    assert batch.valid.all()
    assert {disagreement(Reader(), smiles) for smiles in spellings} == {None}


@pytest.mark.parametrize("smiles", ["[Zn]->N(C)(C)C", "[Zn]->1NCCN->1", "[Zn]<-N->[Zn]", "N->B"])
def test_other_dative_bonds_are_left_to_rdkit(smiles):
    assert not featurize(smiles).native[0]
    assert disagreement(Reader(), smiles) is None


@pytest.mark.parametrize(
    ("smiles", "problem"),
    [
        ("c1ccccc", "unclosed ring 1"),
        ("C%(345)C", "unclosed ring 345"),
        ("CC(C", "unclosed branch"),
        ("CC)C", "unexpected ')'"),
        ("CC=", "ends in a bond or a dot"),
        ("C(C)(C)(C)(C)C", "C cannot have valence 5"),
        ("[Xy]", "unknown element in brackets"),
        ("CCO ethanol", "space inside the SMILES"),
        ("CCO\u200b", "stray character U+200B"),
        ("\ud800C", "stray character U+D800"),
        ("CC\0O", "stray character U+0000"),
        ("", "no SMILES"),
        ("[H][H]", "no heavy atom"),
        ("*", "no heavy atom"),
        ("cc", "aromatic (lower-case) atom outside a ring"),
        ("c1ccnc1", "aromatic rings have no Kekule form; is an [nH] or a charge missing?"),
        ("FB1(F)n2cccc2C=C2C=CC=N->12", "B cannot have valence 4"),
    ],
)
def test_problems_are_named(smiles, problem):
    assert featurize(smiles).problem(0) == problem


@pytest.mark.parametrize(
    ("within", "beyond", "problem"),
    [
        ("C" * 2000, "C" * 2001, "over 2,000 heavy atoms"),
        ("[13CH2:12]" * 2000, "[13CH2:12]" * 2000 + "C", "over 20,000 characters"),
        ("C1CC1" * 500, "C1CC1" * 501, "over 500 rings"),
        (sheet(10, 15), sheet(8, 19), "over 150 rings in one fused system"),
        (sheet(5, 9) + ".[U]", sheet(2, 23) + ".[U]", "over 45 rings in one fused system"),
        ("C(" * 1999 + "C" + ")" * 1999, "C(" * 5000 + "C" + ")" * 5000, "over 2,000 heavy atoms"),
        (
            cycloparaphenylene(6) + ".[U]",
            cycloparaphenylene(30) + ".[U]",
            "over 1,000 equally small rings",
        ),
    ],
    ids=lambda value: str(len(value)),
)
def test_limits(within, beyond, problem):
    batch = featurize([within, beyond])
    assert [batch.problem(0), batch.problem(1)] == [None, problem]
    assert batch.facts["problem"][1] >= FIRST_LIMIT
    assert batch.native[1]


def test_a_billion_equal_macrocycles_are_not_listed():
    atoms, bonds, rings = Reader().structure(cycloparaphenylene(30))
    assert len(rings) == 30
    assert sum(order == AROMATIC for *_, order in bonds) == len(atoms) == 180


@pytest.mark.parametrize("vinylenes", range(1, 5))
def test_large_conjugated_rings_follow_rdkit(vinylenes):
    smiles = "c1cc2ccc1" + "C=C" * vinylenes + "c1ccc(cc1)" * 5 + "c1ccc-2cc1"
    assert featurize(smiles).native[0]
    assert disagreement(Reader(), smiles) is None


def test_ends_of_a_repeat_unit_become_methyl():
    reader = Reader()
    methylated = reader.structure("Cc1ccc(C)s1")
    assert reader.structure("*c1ccc([*])s1") == methylated
    assert reader.structure("[*:1]c1ccc([2*])s1 |$star_e;;;;;star_e;$|") == methylated
    assert featurize(["*c1ccc(*)s1", "Cc1ccc(C)s1"]).facts["capped"].tolist() == [True, False]


def test_a_cxsmiles_radical_is_not_ignored():
    assert featurize(["CC[O] |^1:2|", "C[C@H](N)O |&1:1|"]).facts["radical"].tolist() == [
        True,
        False,
    ]
