"""The bundled spaces hold well-known materials, and nothing that cannot be read."""

from functools import cache

import numpy as np
import pytest

from osc_featurize import featurize
from osc_screen import materials
from osc_screen.design import Space
from osc_screen.design.bundled import SPACES
from osc_screen.model.learnt import keys_of

bundled = cache(Space)


def built(space, names):
    """Return the SMILES of the design that has these parts, and the first of every other list."""
    own = [[part.name for part in axis.parts] for axis in space.axes]
    slots = [(axis.side, axis.slot) for axis in space.axes]
    choices = [
        parts.index(names.get(slot, parts[0])) for slot, parts in zip(slots, own, strict=True)
    ]
    return [texts.to_list()[0] for texts in space.smiles(np.array([choices], np.int32))]


@pytest.mark.parametrize(
    ("material", "space", "parts"),
    [
        ("Y6", "y-series", "BTP / IC-2F / 2-ethylhexyl / alkyl / undecyl"),
        ("L8-BO", "y-series", "BTP / IC-2F / 2-ethylhexyl / alkyl / 2-butyloctyl"),
        ("BTP-eC9", "y-series", "BTP / IC-2Cl / 2-butyloctyl / alkyl / nonyl"),
        ("ITIC", "fused-ring", "IDTT / IC / hexyl / 4-alkylphenyl / no bridge"),
        ("O-IDTBR", "fused-ring", "IDT / ethylrhodanine / octyl / alkyl / benzothiadiazole"),
        (
            "PM6",
            "donor-polymers",
            "BDT / BDD with thiophenes / fluoroalkylthienyl / 2-ethylhexyl / 2-ethylhexyl",
        ),
        (
            "D18",
            "donor-polymers",
            "BDT / DTBT with 4-alkylthiophenes / fluoroalkylthienyl / 2-ethylhexyl / 2-butyloctyl",
        ),
    ],
)
def test_well_known_materials_can_be_built(material, space, parts):
    names = {(0, slot): name for slot, name in enumerate(parts.split(" / "))}
    [smiles] = built(bundled(space), names)
    assert keys_of([smiles]) == keys_of([materials.find(material).smiles])


def test_cc3s_precursors_can_be_built():
    names = {(0, 1): "formyl", (0, 2): "hydrogen", (1, 0): "(R,R)-1,2-diaminocyclohexane"}
    block, linker = built(bundled("imine-cages"), names)
    assert keys_of([block]) == keys_of(["O=Cc1cc(C=O)cc(C=O)c1"])
    assert linker == "N[C@@H]1CCCC[C@H]1N"


@pytest.mark.parametrize("name", ["y-series", "fused-ring"])
def test_the_acceptor_spaces_hold_ten_million_distinct_molecules(name):
    space = bundled(name)
    numbers = np.random.default_rng(0).choice(space.size, 3000, replace=False)
    assert len(set(keys_of(space.smiles(space.numbered(numbers))[0]).tolist())) == 3000
    assert space.size > 11_000_000


@pytest.mark.parametrize("name", SPACES)
def test_every_design_is_one_readable_molecule(name):
    smiles = bundled(name).sample(1000)["smiles"].to_pylist()
    batch = featurize(smiles)
    assert batch.valid.all()
    assert (batch.facts["fragments"] == 1).all()
    assert {text.count("*") for text in smiles} == {2 if name == "donor-polymers" else 0}


def test_every_cage_has_three_aldehydes_and_two_amines(cage):
    table = bundled("imine-cages").sample(1000)
    notes = cage.predict(table["smiles"], table["linker"])["note"].to_pylist()
    assert not [note for note in notes if "groups" in note]
