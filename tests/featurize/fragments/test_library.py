"""Putting cores and parts together gives what RDKit's molzip gives."""

import random

import numpy as np
import pytest
from rdkit import Chem

from osc_featurize import featurize
from osc_featurize.fragments.library import UNUSED, Library
from osc_featurize.fragments.part import PartError, read_part

CORES = [
    "[*:1]c1cc2sc([*:1])cc2s1",
    "[*:1][C@H](F)C[C@@]([*:2])(Cl)O",
    "[C@@]1([*:2])(F)CCO[C@H]1[*:1]",
    "F/C=C/[*:1]",
    "[*:2]/C(Cl)=C(\\F)[*:1]",
    "[*:1]/C=C\\C=C\\[*:2]",
    "c1cc2c3c4c1C([*:1])c1ccc(c4c1[*:2])C([*:1])c3ccc2",
    "*c1cc([*:2])c(*)s1",
    "c1ccn([*:1])c1C=[*:3]",
    "c1ccccc1",
]
SPACERS = [
    "*c1ccc([*:2])s1",
    "c1cc2c(cc1*)C([*:2])([*:2])c1ccccc12",
    "*/C=C/[*:2]",
    "*\\C=C/[*:2]",
    "*C(/F)=C(/Cl)[*:2]",
    "[*:2][C@H](*)F",
    "*[C@H]1CC[C@@H]([*:2])CC1",
    "*C#CC=[*:3]",
    "*OC",
]
CHAINS = ["*CC", "C[C@@H](*)CC", "*c1ccccc1", "*/C=C/C", "C/C=C\\*", "*n1cccc1", "*[H]", "*[13CH3]"]
ENDS = ["*=C(C#N)C#N", "*=C1C(=O)c2ccccc2C1=O"]


def library_of(cores, **lists):
    parts = {
        int(key[1:]): [read_part(smiles, smiles, int(key[1:])) for smiles in own]
        for key, own in lists.items()
    }
    return Library([read_part(smiles, smiles) for smiles in cores], parts)


def everything(library):
    return library.smiles(library.numbered(np.arange(library.size))).to_list()


def canonical(mol):
    return Chem.CanonSmiles(Chem.MolToSmiles(mol))


def zipped(core, parts):
    """Join one slot at a time with molzip."""
    mol = Chem.MolFromSmiles(core)
    while slot := next((atom for atom in mol.GetAtoms() if atom.GetAtomMapNum()), None):
        part = Chem.MolFromSmiles(parts[slot.GetAtomMapNum()])
        star = next(a for a in part.GetAtoms() if not a.GetAtomicNum() and not a.GetAtomMapNum())
        waiting = [a for a in (*mol.GetAtoms(), *part.GetAtoms()) if a.GetAtomMapNum()]
        for atom in waiting:
            atom.SetIntProp("slot", atom.GetAtomMapNum())
            atom.SetAtomMapNum(0)
        slot.ClearProp("slot")
        slot.SetAtomMapNum(99)
        star.SetAtomMapNum(99)
        mol = Chem.molzip(mol, part)
        for atom in mol.GetAtoms():
            atom.SetAtomMapNum(atom.GetIntProp("slot") if atom.HasProp("slot") else 0)
    return mol


def respelled(smiles, rng):
    mol = Chem.MolFromSmiles(smiles)
    return Chem.MolToRandomSmilesVect(mol, 1, randomSeed=rng.randrange(1, 10**6))[0]


@pytest.mark.parametrize("seed", range(3))
def test_every_design_equals_molzips_however_the_parts_are_spelled(seed):
    rng = random.Random(seed)
    cores, *lists = ([respelled(s, rng) for s in own] for own in (CORES, SPACERS, CHAINS, ENDS))
    library = library_of(cores, p1=lists[0], p2=lists[1], p3=lists[2])
    choices = library.numbered(np.arange(library.size))
    assert len({tuple(row) for row in choices.tolist()}) == library.size > 500
    written = library.smiles(choices).to_list()
    for row, smiles in zip(choices.tolist(), written, strict=True):
        core, *chosen = (own[at].smiles for own, at in zip(library.lists, row, strict=True))
        expected = zipped(core, dict(zip(library.slots, chosen, strict=True)))
        assert canonical(Chem.MolFromSmiles(smiles)) == canonical(expected), (core, chosen)
    assert featurize(written).valid.all()


def test_a_list_counts_only_where_a_slot_reaches_it():
    library = library_of(["C[*:1]", "O"], p1=["*F", "*N([*:2])[*:2]"], p2=["*C", "*CC", "*CCC"])
    assert everything(library) == ["CF", "CN(C)C", "CN(CC)CC", "CN(CCC)CCC", "O"]
    full = np.array([[0, 0, 2], [0, 1, 2], [1, 1, 2]], np.int32)
    assert library.without_unused(full).tolist() == [[0, 0, UNUSED], [0, 1, 2], [1, UNUSED, UNUSED]]


def test_a_part_may_be_a_mere_bond_or_leave_a_polymers_end():
    library = library_of(["*c1ccc([*:1])s1"], p1=["*[*:2]", "*C=C[*:2]"], p2=["*c1ccc(*)o1"])
    assert everything(library) == ["*c1ccc(-c2ccc(*)o2)s1", "*c1ccc(C=Cc2ccc(*)o2)s1"]


@pytest.mark.parametrize("core", ["O[*:1]", "O[1*]", "O[R1]", "O* |$;_R1$|"])
@pytest.mark.parametrize("part", ["*CC", "CC[*]", "[R]CC", "CC[*:1]"])
def test_other_ways_to_write_a_slot_are_read(core, part):
    assert everything(library_of([core], p1=[part])) == ["OCC"]


def test_ring_closure_numbers_beyond_99_stay_apart():
    lists = {f"p{n}": [f"*C12CC3CC(C([*:{n + 1}])C(C3)C1)C2"] for n in range(1, 40)}
    [smiles] = everything(library_of(["C[*:1]"], **lists, p40=["*C"]))
    assert "%(100)" in smiles
    assert len(Chem.GetSSSR(Chem.MolFromSmiles(smiles))) == 3 * 39


def test_a_library_beyond_64_bits_is_counted_exactly():
    core = "".join(f"C([*:{n}])" for n in range(1, 31)) + "C"
    assert library_of([core], **{f"p{n}": CHAINS[:7] for n in range(1, 31)}).size == 7**30


@pytest.mark.parametrize(
    ("cores", "lists", "message"),
    [
        (["C[*:1]"], {}, r"no parts for it; give them with --part 1=FILE"),
        (["C[*:1]"], {"p1": ["*C[*:2]"]}, r"no parts for it; give them with --part 2=FILE"),
        (["C[*:1]"], {"p1": ["*C"], "p2": ["*C"]}, "slot 2, but no core or part has that slot"),
        (["C[*:1]"], {"p1": ["CC"]}, r"'CC' for slot 1 has no bare \*"),
        (["C=[*:1]"], {"p1": ["*=O", "*F"]}, r"double bond, and '\*F', whose \* has a single"),
        (["C1CC[*:1]C1"], {"p1": ["*C"]}, "no bond can be made"),
        (["C[*:1]"], {"p1": ["*C[*:1]"]}, "nest without end"),
        (["C[*:1]"], {"p1": ["*C[*:2]"], "p2": ["*C", "*O[*:1]"]}, "nest without end"),
        (["C[*:1]"], {"p1": ["*C1CC"]}, "cannot be read"),
        (["C[*:1]"], {"p1": ["*C(C)(C)(C)C"]}, "cannot be read"),
        (["C[*:1]"], {"p1": ["*C.O"]}, "several fragments"),
        (["[*:1][*:2]"], {}, "nothing but slots"),
    ],
)
def test_parts_that_do_not_fit_are_refused(cores, lists, message):
    with pytest.raises(PartError, match=message):
        library_of(cores, **lists)
