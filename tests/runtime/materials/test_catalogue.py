"""Each named material is the molecule that its name says."""

import networkx as nx
import pytest
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from osc_screen.materials import MATERIALS, find, listing, suggestion


@pytest.mark.parametrize("material", MATERIALS, ids=lambda material: material.name)
def test_a_smiles_has_its_materials_formula(material):
    """The catalogue's formulas were written apart from its SMILES, and are not computed."""
    ends = "*2" if material.is_polymer else ""
    computed = CalcMolFormula(Chem.MolFromSmiles(material.smiles))
    assert computed.replace(ends, "") == material.formula


def test_every_name_finds_its_own_material_and_none_is_a_smiles():
    for material in MATERIALS:
        for name in (material.name, *material.aliases):
            assert find(name) is material
            assert Chem.MolFromSmiles(name) is None
    assert len({Chem.CanonSmiles(material.smiles) for material in MATERIALS}) == len(MATERIALS)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("pm6", "PM6"),
        ("btp ec9", "BTP-eC9"),
        ("L8\N{EN DASH}BO", "L8-BO"),
        ("PC₇₁BM", "PC71BM"),
        ("PC[61]BM", "PC61BM"),
        ("PCE-10", "PTB7-Th"),
    ],
)
def test_names_are_found_as_papers_spell_them(typed, name):
    assert find(typed).name == name


def test_a_near_miss_is_suggested_but_never_taken():
    assert find("PTB7-T") is None
    assert find("./Y6") is None
    assert suggestion("BTP-eC8") == "BTP-eC9"
    assert suggestion("candidates.csv") is None


def test_the_listing_has_a_line_for_each_material():
    lines = listing().splitlines()
    assert [line.split()[0] for line in lines[1:]] == [material.name for material in MATERIALS]
    assert "(C10H14S)n" in lines[1]


@pytest.mark.parametrize(
    ("name", "size", "addends"),
    [("C60", 60, 0), ("C70", 70, 0), ("PC61BM", 60, 1), ("PC71BM", 70, 1), ("ICBA", 60, 2)],
)
def test_a_fullerene_is_the_stable_isomer_with_addends_between_hexagons(name, size, addends):
    """C60 and C70 each have one isomer alone in which no two pentagons touch."""
    molecule = Chem.MolFromSmiles(find(name).smiles)
    whole = nx.from_numpy_array(Chem.GetAdjacencyMatrix(molecule))
    cage = nx.k_core(whole, 3)
    assert len(cage) == size
    assert {degree for _, degree in cage.degree} == {3}
    assert nx.is_planar(cage)
    rings = list(nx.simple_cycles(cage, 6))
    pentagons = [set(ring) for ring in rings if len(ring) == 5]
    assert (len(pentagons), len(rings)) == (12, size // 2 + 2)
    assert len(set.union(*pentagons)) == 60

    sites = cage.subgraph(atom for atom in cage if whole.degree[atom] == 4)
    assert (len(sites), len(sites.edges)) == (2 * addends, addends)
    for bond in sites.edges:
        assert not any(set(bond) <= pentagon for pentagon in pentagons)
