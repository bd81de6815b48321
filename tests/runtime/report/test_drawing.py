"""What a chemist expects of a drawing, checked on its coordinates."""

import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from rdkit import Chem

from generate import ROOT
from osc_export.probes import AWKWARD
from osc_screen.report.drawing import Shading, draw_svg, part_picture, picture
from osc_screen.report.drawing.canvas import label_boxes
from osc_screen.report.drawing.depiction import depict
from osc_screen.report.drawing.side_chains import find_side_chains

MATERIALS = {
    line.split()[1]: line.split()[0]
    for name in ("acceptors", "donors")
    for line in (ROOT / f"examples/{name}.smi").read_text().splitlines()[1:]
    if not line.startswith("#")
}
PCBM = (
    "COC(=O)CCCC1(C23C14C5=C6C7=C8C5=C9C1=C5C%10=C%11C%12=C%13C%10=C%10C1=C8C1=C%10C8=C%10C%14="
    "C%15C%16=C%17C(=C%12C%12=C%17C%17=C%18C%16=C%16C%15=C%15C%10=C1C7=C%15C1=C%16C(=C%18C7=C2C2="
    "C%10C(=C5C9=C42)C%11=C%12C%10=C%177)C3=C16)C%14=C%138)C1=CC=CC=C1"
)


@pytest.mark.parametrize(
    ("smiles", "names"),
    [
        ("c1ccsc1CCCCCCCCCCC", ["C11H23"]),
        ("c1ccsc1OCC(CC)CCCC", ["2-ethylhexyl"]),
        ("c1ccsc1CC(CCCCCCCCCC)CCCCCCCC", ["2-octyldodecyl"]),
        ("c1cccn1C(CCCCCCCC)CCCCCCCC", ["1-octylnonyl"]),
        ("c1ccsc1CCC(C)CCCC(C)C", ["3,7-dimethyloctyl"]),
        ("c1ccsc1CC(C(C)C)CCCC", ["branched C9H19"]),
        ("c1ccsc1C(C)(C)C", []),
        ("NCCCCCCN", []),
        ("c1ccsc1CCCCCCBr", []),
        ("*c1ccc(CCCCCC*)s1", []),
        ("CCCCCCCC", []),
    ],
)
def test_side_chains_have_their_usual_names(smiles, names):
    chains = find_side_chains(Chem.MolFromSmiles(smiles))
    assert [re.sub("</?sub>", "", chain.name) for chain in chains] == names


@pytest.mark.parametrize("lines", [1, 2])
def test_nothing_overlaps_and_no_atom_is_lost(lines):
    for name, smiles in MATERIALS.items():
        mol = Chem.MolFromSmiles(smiles)
        found = depict(mol)
        stubs = [group.stub for group in found.groups]
        drawn = np.delete(found.sources, stubs).tolist()
        labelled = [atom for group in found.groups for atom in group.atoms]
        assert sorted(drawn + labelled) == list(range(mol.GetNumAtoms())), name

        atoms = np.delete(found.points, stubs)
        boxes = label_boxes(found, [[group.name, "+0.12"][:lines] for group in found.groups])
        if mol.GetRingInfo().NumRings() < 30:  # a fullerene's rim is foreshortened
            assert min(abs(a - b) for a, b in combinations(atoms, 2)) > 1, name
        offsets = [(atom - box.centre, box.half) for box in boxes for atom in atoms]
        offsets += [(a.centre - b.centre, a.half + b.half) for a, b in combinations(boxes, 2)]
        assert all(abs(o.real) > r.real or abs(o.imag) > r.imag for o, r in offsets), name


@pytest.mark.parametrize(
    "smiles", [MATERIALS["PM6"], MATERIALS["D18"], "*" + "c1ccc(s1)" * 6 + "*"]
)
def test_a_polymers_backbone_is_straight_and_level(smiles):
    found = depict(Chem.MolFromSmiles(smiles))
    backbone = found.points[list(Chem.GetShortestPath(found.mol, *found.ends))]
    assert backbone[0].imag == pytest.approx(backbone[-1].imag)
    assert np.ptp(backbone.imag) < 0.2 * (backbone[-1] - backbone[0]).real


def test_only_a_polymer_has_brackets():
    def added_lines(svg):
        paths = ElementTree.fromstring(svg.encode()).iter("{http://www.w3.org/2000/svg}path")
        return sum("class" not in path.attrib and "style" in path.attrib for path in paths)

    plain = added_lines(picture("Cc1ccc(C)s1").svg)
    assert added_lines(picture("*c1ccc(*)s1").svg) >= plain + 6
    assert added_lines(part_picture("*c1ccc([*:2])s1").svg) == plain


def test_a_fullerene_shows_its_front_and_all_of_its_addend():
    found = depict(Chem.MolFromSmiles(PCBM))
    [far_side] = found.groups
    assert far_side.name == "C<sub>60</sub>"
    assert 15 < len(far_side.atoms) < 35
    assert len(found.sources) + len(far_side.atoms) == 74
    assert min(abs(a - b) for a, b in combinations(found.points, 2)) > 0.5
    bonds = [found.points[[b.GetBeginAtomIdx(), b.GetEndAtomIdx()]] for b in found.mol.GetBonds()]
    assert max(abs(start - stop) for start, stop in bonds) < 2.2


def test_a_label_carries_its_chains_sum():
    values, written = np.arange(11.0), []

    def text(value):
        written.append(value)
        return "x"

    def colour(value):
        return (0, 1, 0) if value == values[5:].sum() else (1, 1, 1)

    svg = draw_svg(Chem.MolFromSmiles("c1ccsc1CCCCCC"), Shading(values, colour, text))
    assert written == [values[5:].sum()]
    assert "fill:#00FF00" in svg


@pytest.mark.parametrize("smiles", [*AWKWARD, "[Na+].[Cl-]", "C", f"{PCBM}.O", "*C*", "*=CC=*"])
def test_odd_molecules_are_drawn(smiles):
    svg = draw_svg(Chem.MolFromSmiles(smiles), size=None)
    assert "<path" in svg
    assert "nan" not in svg
