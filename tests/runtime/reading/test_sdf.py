"""SD files give every record and every value, and the molecules that RDKit gives."""

import random

import pytest
from rdkit import Chem

from bench.correctness.molfiles import WRITERS, compare, written_by
from generate import molecules
from osc_export.probes import oligomers
from osc_screen.materials import MATERIALS
from sample_files import RECORDS, SAVED, SMI, pairs, sd_file

THIOPHENE = Chem.MolToMolBlock(Chem.MolFromSmiles("c1ccsc1"))
TRICKY = """C/C=C/C=C\\C=C/C C/C=C/C=CC=C/C C/C=N/O CC(C)=CC C1CCC/C=C/CC1 C1=CCCCCC1 C=C=CC
N=C(C)CC CC=S(C)(C)=O C[N+](C)(C)CC [O-][N+](=O)c1ccccc1 C[SiH2]C c1cc[se]c1 CS(=O)(=O)C
CP(C)(C)=O [CH3] [13CH4] [Na+].[Cl-] CCO.CN [NH4+] [BH4-] C[C@H](N)O
CC(F)(Cl)CC CC1CCC(C)CC1 OC1CC2CCC1C2 C[SiH](F)O CN=[N+]=[N-]
N#CC(C#N)=C1C(=Cc2cccs2)C(=O)c2ccccc12 O=C1Nc2ccccc2/C1=C1/C(=O)Nc2ccccc12""".split()


@pytest.mark.parametrize("writer", WRITERS)
def test_the_native_reader_agrees_with_rdkit(writer):
    real = [material.smiles.replace("*", "C") for material in MATERIALS[2::4]]
    found = compare(written_by(writer, [*TRICKY, *real, *oligomers(10), *molecules(1, 40)]))
    assert found.differing == []
    assert found.native > found.molfiles / 2


def test_a_damaged_molfile_is_declined_or_read_as_rdkit_reads_it():
    rng, damaged = random.Random(0), []
    originals = written_by("V2000", TRICKY) + written_by("V3000", TRICKY)
    for molfile in rng.choices(originals, k=3000):
        at = rng.randrange(molfile.index("000\n") - 36, len(molfile))
        damaged.append(molfile[:at] + rng.choice(["", *"0123479 \nCHN-"]) + molfile[at + 1 :])
    # Of a few odd fields RDKit refuses the record, where the native reader takes it as drawn.
    found = compare(molfile for molfile in damaged if Chem.MolFromMolBlock(molfile))
    assert found.native > 300
    assert found.differing == []


@pytest.mark.parametrize("v3000", [False, True])
@pytest.mark.parametrize("how", ["as it is", "CR LF", "CR", "gzip", "no last line end"])
def test_sd_files(read, small_blocks, v3000, how):
    rows = read("a.sdf", SAVED[how](sd_file(v3000)))
    assert [(Chem.CanonSmiles(smiles, 0), name) for smiles, name in pairs(rows)] == [
        (Chem.CanonSmiles(smiles, 0), name) for smiles, name in [RECORDS[0], *RECORDS[2:]]
    ]
    assert [row["late field"] for row in rows[19:22]] == ["", "two\nlines", ""]


def test_an_sd_file_gives_the_numbers_of_its_smiles(result, small_blocks):
    expected = result("a.smi", SMI)
    del expected[1]
    rows = result("a.sdf", sd_file(), "--threads", 2)
    assert [float(row["pce"] or 0) for row in rows] == pytest.approx(
        [float(row["pce"] or 0) for row in expected], abs=1e-3
    )


def test_sd_records_keep_stereochemistry_and_their_places(result):
    chiral = "C/C=C/[C@H](N)O"
    good = Chem.MolToMolBlock(Chem.MolFromSmiles(chiral)) + "$$$$\n"
    rows = result("a.sdf", good + "broken\n\n\n x\nM  END\n$$$$\n" + good)
    assert [row["status"] for row in rows] == ["out_of_domain", "invalid", "out_of_domain"]
    assert rows[1]["id"] == "broken"
    assert Chem.CanonSmiles(rows[2]["smiles"]) == Chem.CanonSmiles(chiral)


@pytest.mark.parametrize(
    "value", ["costs $$$$", "$$$$", "$$$$\nor more", "from\n$$$$", ">10", "two\n\nparagraphs"]
)
def test_a_value_can_hold_anything(read, small_blocks, value):
    record = f"{THIOPHENE}> <first>\n{value}\n\n> <last>\n{value}\n\n$$$$\n"
    rows = read("a.sdf", record * 40)
    assert [(row["first"], row["last"]) for row in rows] == [(value, value)] * 40


def test_a_value_may_run_into_the_end_of_its_record(read, small_blocks):
    rows = read("a.sdf", f"{THIOPHENE}> <x>\n1\n$$$$\nnamed{THIOPHENE}> <x>\n2\n$$$$\n" * 20)
    assert [row["x"] for row in rows] == ["1", "2"] * 20


def test_a_repeated_or_unnamed_field_keeps_its_values(read):
    fields = "> <pce> (1)\n5\n\n> DT7\nold \n\n> <pce>\n6\n\n"
    rows = read("a.sdf", f"{THIOPHENE}> <pce>\n4\n\n$$$$\n{THIOPHENE}{fields}$$$$\n")
    assert [(row["pce"], row["pce_2"], row["DT7"]) for row in rows] == [
        ("4", "", ""),
        ("5", "6", "old"),
    ]


@pytest.mark.parametrize("smiles", ["C1=CC=CS1", "[13CH4]"], ids=["natively", "by RDKit"])
def test_blank_lines_may_be_added_or_lost_before_a_record(read, smiles):
    molfile = Chem.MolToMolBlock(Chem.MolFromSmiles(smiles))
    rows = read("a.sdf", "$$$$\n".join([molfile[1:], "\n\nnamed" + molfile, ""]))
    assert [Chem.CanonSmiles(row["smiles"]) for row in rows] == [Chem.CanonSmiles(smiles)] * 2
    assert [row["id"] for row in rows] == ["1", "named"]
