"""How hard a molecule looks to make, by Ertl and Schuffenhauer's score as RDKit ships it."""

import math

import numpy as np
import pyarrow as pa
from rdkit import Chem, rdBase
from rdkit.Chem import rdMolDescriptors
from rdkit.Contrib.SA_Score import sascorer

from osc_featurize import Texts
from osc_screen import arrow

SMOOTHED_FROM = 8.0


def sa_scores(smiles: Texts) -> pa.Array:
    """Return each molecule's score, from 1 (easy) to 10 (hard), or null if RDKit cannot read it.

    A polymer is scored as its repeat unit with hydrogen ends, which is about its monomers' cost.
    """
    distinct, rows = arrow.distinct(smiles)
    scores = np.array([_score(text.decode(errors="replace")) for text in distinct], np.float32)
    return arrow.numbers(scores[rows], ~np.isnan(scores[rows]))


def _score(smiles: str) -> float:
    with rdBase.BlockLogs():
        mol = Chem.MolFromSmiles(smiles)
        if mol is None or not mol.GetNumAtoms():
            return np.nan
        for atom in mol.GetAtoms():
            if not atom.GetAtomicNum():
                is_single = atom.GetTotalValence() == 1
                atom.SetAtomicNum(1 if is_single else 6)
                atom.SetNoImplicit(False)
        mol = Chem.RemoveHs(mol)
    score = float(sascorer.calculateScore(mol))
    # RDKit smooths a score above 8 to 8 + log(score - 8). Up to 9 that is less than 8, and even
    # as little as 1, so that some of the hardest molecules would look the easiest.
    return max(score, SMOOTHED_FROM) if _before_smoothing(mol) > SMOOTHED_FROM else score


def _before_smoothing(mol: Chem.Mol) -> float:
    """Return the sum that RDKit smooths, which it does not give out. It has loaded its table."""
    counts = sascorer.mfpgen.GetSparseCountFingerprint(mol).GetNonzeroElements()
    familiarity = [sascorer._fscores.get(fragment, -4) for fragment in counts]
    atoms = mol.GetNumAtoms()
    complications = (
        len(Chem.FindMolChiralCenters(mol, includeUnassigned=True)),
        rdMolDescriptors.CalcNumSpiroAtoms(mol),
        rdMolDescriptors.CalcNumBridgeheadAtoms(mol),
        any(len(ring) > 8 for ring in mol.GetRingInfo().AtomRings()),
    )
    ease = np.average(familiarity, weights=list(counts.values())) - (atoms**1.005 - atoms)
    ease += math.log(max(atoms / len(counts), 1)) / 2  # repeated fragments are easier
    ease -= sum(math.log10(count + 1) for count in complications)
    return float(11 - (ease + 5) / 6.5 * 9)
