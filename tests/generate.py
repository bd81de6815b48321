"""Seeded SMILES for property tests: built from random graphs, respelled, and mutated."""

import csv
import random
import re
from pathlib import Path

from rdkit import Chem, rdBase

ROOT = Path(__file__).parent.parent
with (ROOT / "tests/smiles_cases.csv").open(encoding="utf-8") as file:
    CASES = list(csv.DictReader(file))

TOKEN = re.compile(r"\[[^\]]*\]|%\d\d|Cl|Br|.")
TOKENS = [
    *"cccccnnosCCCNNOSPBFIbp()()==#-:/\\.*123",
    *"""Cl Br [nH] [n+] [nH+] [n-] [o+] [s+] [se] [te] [cH-] [c-] [cH+] [c] [n] [N+] [O-] [N-]
    [S+] [B-] [CH] [C] [N] [O] [CH2] [C-] [CH-] [CH+] [C+] [SiH2] [Si] [Ge] [Sn] [Se] [Te]
    [As] [P+] [PH] [SH] [S] [I+] [Cl-] [H] [2H] ([H]) ([2H]) (=O) (=S) (=C) (=N) (C) (*) [Zn]
    [Pt] [Na+] [Li] [C@H] [C@@] [13C] [cH:1] %10 -> <- [Fe+2] [si] [as] [pH] [bH-] [O+] [NH+]
    [P-] [S-]""".split(),
]
RING_ATOMS = ["C"] * 14 + ["N"] * 4 + ["O", "S", "[Se]", "[N+]", "[O+]", "[C-]", "B", "P", "[Si]"]


def random_molecule(rng):
    """Rings fused, bridged and chained at random, then made as unsaturated as chance has it."""
    mol = Chem.RWMol()

    def add_path(start, length):
        for _ in range(length):
            atom = mol.AddAtom(Chem.AtomFromSmiles(rng.choice(RING_ATOMS)))
            mol.GetAtomWithIdx(atom).SetNoImplicit(False)
            mol.GetAtomWithIdx(atom).SetNumRadicalElectrons(0)
            if start is not None:
                mol.AddBond(start, atom, Chem.BondType.SINGLE)
            start = atom
        return start

    def spare(index):
        atom = mol.GetAtomWithIdx(index)
        electrons = Chem.GetPeriodicTable().GetNOuterElecs(atom.GetAtomicNum())
        electrons -= atom.GetFormalCharge()
        used = sum(bond.GetBondTypeAsDouble() for bond in atom.GetBonds())
        return min(electrons, 8 - electrons) - used

    mol.AddBond(
        0, add_path(None, rng.choice([3, 4, 5, 5, 6, 6, 6, 7, 14, 26])), Chem.BondType.SINGLE
    )
    for _ in range(rng.randrange(9)):
        free = [i for i in range(mol.GetNumAtoms()) if spare(i) > 0]
        free = [i for i in free if mol.GetAtomWithIdx(i).GetDegree() < 3 or rng.random() < 0.1]
        if len(free) < 2:
            break
        start = rng.choice(free)
        distances = Chem.GetDistanceMatrix(mol, force=True)[start]
        reach = rng.choice([1, 1, 1, 1, 2, 3, 30])
        ends = [i for i in free if 0 < distances[i] <= reach]
        if ends and rng.random() < 0.8:
            end = rng.choice(ends)
            length = max(1, rng.choice([4, 5, 5, 6, 6, 6, 7, 22]) - 1 - int(distances[end]))
            mol.AddBond(add_path(start, length), end, Chem.BondType.SINGLE)
        else:
            add_path(start, rng.choice([1, 1, 2, 4]))
    bonds = list(mol.GetBonds())
    if rng.random() < 0.5:
        rng.shuffle(bonds)
    for bond in bonds:
        ends = bond.GetBeginAtom(), bond.GetEndAtom()
        saturated = all(b.GetBondTypeAsDouble() == 1 for atom in ends for b in atom.GetBonds())
        if all(spare(atom.GetIdx()) > 0 for atom in ends) and rng.random() < (
            0.95 if saturated else 0.01
        ):
            bond.SetBondType(Chem.BondType.DOUBLE)
    mol.UpdatePropertyCache(strict=False)
    return Chem.MolToSmiles(mol, canonical=False)


def respell(smiles, rng):
    """The same molecule to RDKit, from another atom order and in another style."""
    with rdBase.BlockLogs():
        mol = Chem.MolFromSmiles(smiles)
        if mol is None or not mol.GetNumAtoms():
            return smiles
        canonical = Chem.MolToSmiles(mol)
        if rng.random() < 0.1:
            mol = Chem.AddHs(mol)
        mol = Chem.RenumberAtoms(mol, rng.sample(range(mol.GetNumAtoms()), mol.GetNumAtoms()))
        try:
            other = Chem.MolToSmiles(
                mol,
                canonical=False,
                kekuleSmiles=rng.random() < 0.5,
                allBondsExplicit=rng.random() < 0.1,
                allHsExplicit=rng.random() < 0.1,
            )
        except Chem.KekulizeException:
            return smiles
        again = Chem.MolFromSmiles(other)
        return other if again is not None and Chem.MolToSmiles(again) == canonical else smiles


def mutate(smiles, rng):
    tokens = TOKEN.findall(smiles)
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        at = rng.randrange(len(tokens) + 1)
        change = rng.random()
        if change < 0.1:
            tokens[at : at + 3] = [token.swapcase() for token in tokens[at : at + 3]]
        elif change < 0.15:
            tokens = [token for token in tokens if token != "-"]
        elif change < 0.2:
            tokens = [token.lower() for token in tokens if token != "="]
        elif change < 0.25:
            tokens = [character for token in tokens for character in token]
        else:
            tokens[at : at + rng.choice([0, 1, 1])] = [rng.choice(TOKENS)] * (change > 0.35)
    return "".join(tokens)


def molecules(seed, count):
    rng = random.Random(seed)
    return [random_molecule(rng) for _ in range(count)]


def variations(seed, count):
    """Generated molecules and corner cases, each with other spellings and with mutations."""
    rng = random.Random(seed)
    corners = [case["smiles"] for case in CASES if len(case["smiles"]) < 70]
    for _ in range(count):
        smiles = random_molecule(rng) if rng.random() < 0.5 else rng.choice(corners)
        yield smiles
        for _ in range(2):
            other = respell(smiles, rng)
            yield other
            yield from (mutate(other, rng) for _ in range(4))


def sheet(rows, columns, element="C"):
    """A piece of graphene's skeleton with rows * columns fused rings."""
    import networkx

    lattice = networkx.convert_node_labels_to_integers(
        networkx.hexagonal_lattice_graph(rows, columns)
    )
    labels = {frozenset(edge): number for number, edge in enumerate(lattice.edges, start=100)}
    return ".".join(
        element + "".join(f"%({labels[frozenset((atom, other))]})" for other in lattice[atom])
        for atom in lattice
    )


def cycloparaphenylene(rings):
    return "c1cc2ccc1" + "-c1ccc(cc1)" * (rings - 2) + "-c1ccc-2cc1"


def read_csv(text, delimiter=","):
    return list(csv.DictReader(text.splitlines(keepends=True), delimiter=delimiter))
