"""Molecules on which exports are checked, when the user's own are not at hand or not enough."""

import random

from osc_screen.model.inputs import Inputs
from osc_screen.model.manifest import Manifest

AWKWARD = (
    "C",
    "CC",
    "CCCCCCCCCCCCCCCCCC",
    "[Na+].[Cl-]",
    "c1ccsc1",
    "c1ccccc1.c1ccncc1",
    "c1ccccc1-c1ccccc1",
    "c1ccc2sccc2c1",
    "*c1ccc(*)s1",
    "C[N+](C)(C)[CH2]",
    "FS(F)(F)(F)(F)c1ccccc1",
    "Cl[Pt]1(Cl)<-n2ccccc2-c2ccccn->12",
    "C12C3C4C1C5C2C3C45",
    "C1CCCCCCCCCCCCCC1",
    "c1ccc(cc1)C(c1ccccc1)(c1ccccc1)C#CC=Cc1cccs1",
    "c1ccc2c(c1)-c1ccccc1C21c2ccccc2-c2ccccc12",
    "c12c3c4c5c1c1c6c7c2c2c8c3c3c9c4c4c%10c5c5c1c1c6c6c%11c7c2c2c7c8c3c3c8c9c4c4c9c%10c5c5c1c1"
    "c6c6c%11c2c2c7c3c3c8c4c4c9c5c1c1c6c2c3c41",
)
"""None, one and many of everything: atoms, bonds, rings, links and fragments."""

# Each unit bonds to what precedes it by its first atom, and to what follows at {}.
_UNITS = (
    "c1ccc({})s1",
    "c1ccc({})o1",
    "c1ccc({})[se]1",
    "c1ccc({})[nH]1",
    "c1ccc({})cc1",
    "c1ccc({})cn1",
    "c1cnc({})nc1",
    "c1ncc({})s1",
    "C1=CC=C({})C1",
    "C1=CC=C({})[SiH2]1",
    "c1cc2sc({})cc2s1",
    "c1sc({})c2sccc12",
    "c1sc({})c2nccnc12",
    "c1ccc({})c2nsnc12",
    "c1ccc({})c2cocc12",
    "c1cc2cc3sc({})cc3cc2s1",
    "c1cc2[SiH2]c3cc({})sc3c2s1",
    "c1ccc2c(c1)[nH]c1cc({})ccc12",
)
_DECORATED = (
    "c1cc(CCCCCC)c({})s1",
    "c1c(F)c(F)c({})c2nn(CC(CC)CCCC)nc12",
    "C1=C2C(=O)N(CCCC)C({})=C2C(=O)N1CCCC",
    "c1cc2c(OCC(CC)CCCC)c3sc({})cc3c(OCC(CC)CCCC)c2s1",
    "C=C{}",
    "C#C{}",
)
_ENDS = (
    "[H]",
    "C",
    "C#N",
    "C=O",
    "N",
    "C=C1C(=O)c2cc(F)c(F)cc2C1=C(C#N)C#N",
    "C=C1SC(=S)N(CC)C1=O",
)


def oligomers(count: int, seed: int = 0) -> list[str]:
    """Return chains of the usual building blocks of organic semiconductors; half are bare."""
    rng = random.Random(seed)
    chains = []
    for number in range(count):
        units, smiles = (_UNITS, "[H]") if number % 2 else (_UNITS + _DECORATED, rng.choice(_ENDS))
        for depth in range(rng.randint(2, 4 if number % 2 else 8)):
            closures = {ord(digit): f"%{depth + 1}{digit}" for digit in "123"}
            unit = rng.choice(units).replace("H2", "H_").translate(closures).replace("H_", "H2")
            smiles = unit.format(smiles)
        chains.append(smiles)
    return chains


def as_inputs(smiles: list[str], manifest: Manifest) -> Inputs:
    """Make rows for a model: each molecule paired with the next, under the usual conditions."""
    columns = [smiles[role:] + smiles[:role] for role in range(len(manifest.inputs))]
    return Inputs.of(columns, {own.name: [own.usual] * len(smiles) for own in manifest.conditions})
