"""Drawings in the form that a page takes."""

from collections.abc import Sequence
from itertools import zip_longest

from rdkit import Chem, rdBase

from osc_screen.molecules import with_ends, written
from osc_screen.report.drawing.canvas import HEIGHT, WIDTH, Shading, draw_svg
from osc_screen.report.page import Picture

LARGEST_NARROW = 40
"""Two molecules of up to so many atoms fit beside each other on a card."""


def side_by_side(mols: Sequence[Chem.Mol], shadings: Sequence[Shading] = ()) -> list[Picture]:
    """Draw a molecule, or a pair, at the size of a card."""
    is_narrow = len(mols) == 2 and all(mol.GetNumAtoms() <= LARGEST_NARROW for mol in mols)
    size = (WIDTH // 2 if is_narrow else WIDTH, HEIGHT)
    return [
        Picture(draw_svg(mol, shading, size), written(mol), is_narrow)
        for mol, shading in zip_longest(mols, shadings)
    ]


def pictures(smiles: Sequence[str]) -> list[Picture]:
    """Draw one SMILES, or a pair of them, at the size of a card."""
    return side_by_side([with_ends(text) for text in smiles])


def picture(smiles: str) -> Picture:
    """Draw one SMILES at the size that it needs."""
    mol = with_ends(smiles)
    return Picture(draw_svg(mol, size=None), written(mol))


def part_picture(smiles: str) -> Picture | None:
    """Draw a core or a part of a design, with R1, R2 and so on at its numbered slots."""
    with rdBase.BlockLogs():
        mol = Chem.MolFromSmiles(smiles)
    if mol is None or not mol.GetNumAtoms():
        return None
    Chem.RemoveStereochemistry(mol)
    for atom in mol.GetAtoms():
        if slot := atom.GetAtomMapNum():
            atom.SetAtomMapNum(0)
            atom.SetProp("_displayLabel", f"R<sup>{slot}</sup>")
            atom.SetProp("_displayLabelW", f"R<sup>{slot}</sup>")
    return Picture(draw_svg(mol, size=None, brackets=False), smiles)
