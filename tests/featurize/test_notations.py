"""A drawn label, bracket or other notation gives the molecule that was meant, or is named."""

import pytest
from rdkit import Chem

from osc_featurize import CURRENT_FAMILY, featurize
from osc_featurize.smiles.abbreviations import expand_label
from osc_featurize.smiles.notations import plain_smiles
from osc_featurize.smiles.rdkit_reader import smiles_of, smiles_of_molfile

FLUORIDE = Chem.MolToMolBlock(Chem.MolFromSmiles("Fc1cccs1"))
WRITERS = [Chem.MolToMolBlock, Chem.MolToV3KMolBlock]


def same(smiles, expected):
    return Chem.CanonSmiles(smiles) == Chem.CanonSmiles(expected)


def problem(text, family=CURRENT_FAMILY):
    batch = featurize([text], family)
    assert not batch.valid[0]
    return batch.problem(0)


def drawings(label):
    """Return thiophene with this label in each way that drawing programs save it."""
    carbon = FLUORIDE.replace(" F  ", " C  ")
    superatom = f"M  STY  1   1 SUP\nM  SAL   1  1   1\nM  SMT   1 {label}\nM  END"
    alias = carbon.replace("M  END", f"A    1\n{label}\nM  END")
    molfiles = [alias, carbon.replace("M  END", superatom)]
    v3000 = Chem.MolToV3KMolBlock(Chem.MolFromSmiles("Fc1cccs1"))
    if label.isalnum() and label.isascii():
        molfiles.append(v3000.replace(" 1 F ", f" 1 {label} "))
        molfiles += [FLUORIDE.replace(" F  ", f" {label:3}")] if len(label) <= 3 else []
    from_python = smiles_of(Chem.MolFromMolBlock(alias))
    return [*map(smiles_of_molfile, molfiles), from_python, f"*c1cccs1 |${label};;;;;$|"]


@pytest.mark.parametrize(
    ("labels", "group"),
    [
        ("OMe MeO OCH3 H3CO", "CO"),
        ("CN NC", "N#C"),
        ("C8H17 n-C8H17 H17C8 C₈H₁₇ (CH2)7CH3", "CCCCCCCC"),
        ("OC6H13 C6H13O", "CCCCCCO"),
        ("EH", "CCCCC(CC)C"),
        ("Ph C6H5", "c1ccccc1"),
        ("Ac COMe", "CC(=O)"),
        ("Pr", "CCC"),
        ("CF3 F3C", "FC(F)(F)"),
        ("NO2 O2N", "O=[N+]([O-])"),
        ("NMe2 Me2N N(CH3)2", "CN(C)"),
        ("COOH CO2H HOOC", "OC(=O)"),
        ("CO2Et EtO2C EtOOC", "CCOC(=O)"),
        ("HOCH2 CH2OH", "OC"),
        ("TMS SiMe3", "C[Si](C)(C)"),
    ],
)
def test_a_label_is_its_group(labels, group):
    for label in labels.split():
        for text in drawings(label):
            assert same(plain_smiles(text), f"{group}c9cccs9"), (label, text)


@pytest.mark.parametrize("label", "R R1 Ar X A Q AH Xyz C8 C6H4 SCN MeOCO".split())
@pytest.mark.parametrize("family", [CURRENT_FAMILY, "ringformer"])
def test_any_other_label_is_named_and_never_a_methyl(label, family):
    for text in drawings(label):
        assert f"cannot expand '{label}'" in problem(text, family), text


def test_a_polymer_may_have_labels():
    assert same(plain_smiles("*c1cc(*)c(*)s1 |$;;;;OMe;;;$|"), "*c1cc(OC)c(*)s1")


def test_a_label_must_fit_its_bonds():
    assert same(plain_smiles("*=C1CCC1 |$C(CN)2;;;;$|"), "N#CC(C#N)=C1CCC1")
    assert same(plain_smiles("C1C*C1 |$;;NC2H5;$|"), "CCN1CCC1")
    assert expand_label("OMe", 2) is None


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("M  END", "M  ALS   1  2 F C   N   \nM  END", "[C,N]"),
        ("  1  2  1", "  1  2  8", "query bond"),
    ],
)
def test_queries_are_named(old, new, named):
    assert named in problem(smiles_of_molfile(FLUORIDE.replace(old, new)))


def test_r_groups_can_be_a_designs_slots():
    assert same(plain_smiles("*c1cc(*)c(*)s1 |$R1;;;;R;;OMe;$|", True), "[*:1]c1cc(*)c(OC)s1")


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize(
    ("drawn", "meant"),
    [
        ("Fc1ccc(Cl)s1 |Sg:n:1,2,3,4,6:3:ht|", "Fc1ccc(s1)-c1ccc(s1)-c1ccc(Cl)s1"),
        ("OCCOC |Sg:n:1,2,3:2:ht|", "OCCOCCOC"),
        ("Cc1ccc(C)s1 |Sg:n:1,2,3,4,6:n:ht|", "*c1ccc(*)s1"),
        ("*c1ccc(*)s1 |Sg:n:1,2,3,4,6:n:ht|", "*c1ccc(*)s1"),
        ("COc1ccc(Br)s1 |Sg:n:2,3,4,5,7:n:ht|", "*c1ccc(*)s1"),
        ("*c1cc(CC)c(*)s1 |Sg:n:1,2,3,4,5,6,8:n:ht,Sg:n:4:5:ht|", "*c1cc(CCCCCC)c(*)s1"),
    ],
)
def test_brackets(write, drawn, meant):
    assert same(plain_smiles(drawn), meant)
    mol = Chem.MolFromSmiles(drawn)
    assert same(smiles_of(mol), meant)
    assert same(smiles_of_molfile(write(mol)), meant)


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize(
    ("drawn", "named"),
    [
        ("CCc1cccs1 |Sg:n:1:n:ht|", "bracket n"),  # a side chain of any length
        ("Cc1ccc(C)s1 |Sg:n:1,2,3,4,6:2-5:ht|", "bracket 2-5"),
        ("Cc1ccc(C)s1 |Sg:n:1,2,3,4,6:99999:ht|", "bracket 99999"),
        ("CC=CC#CC |Sg:n:1,2:x:ht,Sg:n:3,4:y:ht|", "bracket x"),
        ("Cc1ccc(C)s1 |Sg:n:1,2,3,4,6:n:hh|", "head-to-head"),
        ("*c1cc(*)c(*)s1 |$;;;;R;;;$,Sg:n:1,2,3,4,5,7:n:ht|", "'R'"),
    ],
)
def test_a_bracket_that_is_no_one_structure_is_named(write, drawn, named):
    assert named in problem(smiles_of_molfile(write(Chem.MolFromSmiles(drawn))))


def test_a_polymer_that_rdkit_wrote_keeps_its_ends():
    assert same(smiles_of_molfile(Chem.MolToMolBlock(Chem.MolFromSmiles("*C=C*"))), "*C=C*")


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("InChI=1S/C4H4S/c1-2-4-5-3-1/h1-4H", "c1ccsc1"),
        ("{[][$]c1cc(CCCCCC)c(s1)[$][]}", "*c1cc(CCCCCC)c(*)s1"),
        ("{[<][>]C=C[<][>]}", "*C=C*"),
        ("{[$]C=C[$]}", "*C=C*"),
    ],
)
def test_other_notations(text, meant):
    assert same(plain_smiles(text), meant)
    assert featurize([text], CURRENT_FAMILY).valid[0]


def test_what_is_not_read_of_other_notations_is_named():
    assert "BigSMILES" in problem("{[][$]C=C[$],[$]C#C[$][]}")
    assert "cut off" in problem("InChI=1S/C2H6O/c1-2-3/h3H")
