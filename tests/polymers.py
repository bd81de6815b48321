"""Generates polymers, and the many ways to write each."""

from itertools import pairwise

from rdkit import Chem

# Each block joins the one before it at [*:1], and the next at [*:2].
BLOCKS = [
    f"[*:1]{block}".replace("*)", "[*:2])")
    for block in (
        "c1ccc(*)s1",
        "c1cc(CCCCCC)c(*)s1",
        "c1cc2sc(*)cc2s1",
        "c1ccc(*)c2nsnc12",
        "c1c(F)c(F)c(*)c2nn(CC(CC)CCCC)nc12",
        "c1cc2c(OCC(CC)CCCC)c3sc(*)cc3c(OCC(CC)CCCC)c2s1",
        "c1cc2c(-c3ccc(CC(CC)CCCC)s3)c3sc(*)cc3c(-c3ccc(CC(CC)CCCC)s3)c2s1",
        "c1ccc2c(c1)C(CCCCCCCC)(CCCCCCCC)c1cc(*)ccc12",
        "C1=C2C(=O)N(CCCCCC)C(*)=C2C(=O)N1CCCCCC",
        "c1sc(*)c2c1C(=O)N(CCCCCCCC)C2=O",
        "c1ccc2c(c1)N(CCCC)C(=O)C2=C1C(=O)N(CCCC)c2cc(*)ccc12",
        "c1ccc(s1)N=C1C=CC(S1)=N(*)",
        "C=C(*)",
        "C#C(*)",
        "CC(*)",
        "C(c1ccccc1)C(*)",
    )
]


def random_polymer(rng):
    """Return one to four blocks."""
    return rng.choices(BLOCKS, k=rng.randint(1, 4))


def _chain(blocks):
    chain = Chem.MolFromSmiles("[*:1][*:2]")
    for at, block in enumerate(blocks):
        block = Chem.MolFromSmiles(block)
        if at:
            for mol, number in ((chain, 2), (block, 1)):
                next(a for a in mol.GetAtoms() if a.GetAtomMapNum() == number).SetAtomMapNum(3)
        chain = Chem.molzip(chain, block) if at else block
    Chem.SanitizeMol(chain)
    return chain


def _cut_elsewhere(chain, rng):
    """Join the ends, and cut any acyclic bond of the backbone instead, multiple bonds too."""
    ends = [atom for atom in chain.GetAtoms() if not atom.GetAtomicNum()]
    path = Chem.GetShortestPath(chain, *(end.GetIdx() for end in ends))
    bonds = [chain.GetBondBetweenAtoms(a, b) for a, b in pairwise(path[1:-1])]
    bonds = [bond for bond in bonds if not bond.IsInRing()]
    if not bonds:
        return chain
    bond = rng.choice(bonds)
    a, b, order = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), bond.GetBondType()
    mol = Chem.RWMol(chain)
    Chem.Kekulize(mol, clearAromaticFlags=True)
    for pair in ((a, b), path[:2], path[-2:]):
        mol.RemoveBond(*pair)
    mol.AddBond(path[1], path[-2], Chem.BondType.SINGLE)
    mol.AddBond(a, path[0], order)
    mol.AddBond(b, path[-1], order)
    Chem.SanitizeMol(mol)
    return mol


def spellings(blocks, rng):
    """Return SMILES of one to five units, cut at random and written from any atom."""
    written = []
    for units in range(1, 6):
        chain = _chain(blocks * units)
        for mol in (chain, _cut_elsewhere(chain, rng)):
            written += Chem.MolToRandomSmilesVect(mol, 1, randomSeed=rng.randrange(1, 1 << 30))
    return written
