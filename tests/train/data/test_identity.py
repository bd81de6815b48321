import random

from rdkit import Chem
from rdkit.Chem.Scaffolds.MurckoScaffold import GetScaffoldForMol

from generate import molecules, respell
from osc_export.probes import oligomers
from osc_featurize import featurize
from osc_featurize.similarity.keys import molecule_keys
from osc_screen.molecules import canonical
from osc_train.data.identity import first_spellings, scaffolds


def test_spellings_of_a_molecule_are_one_and_side_chains_no_scaffold():
    assert canonical("CC1=CC=C([2H])S1") == canonical("s1cccc1[CH3:4]") != canonical("Cc1ccsc1")
    ethyl, bare, furan = scaffolds(["CCc1cccs1", "c1ccsc1", "c1ccoc1"])
    assert ethyl == bare != furan


def test_scaffolds_are_murckos():
    smiles = oligomers(600)
    theirs = [Chem.MolToSmiles(GetScaffoldForMol(Chem.MolFromSmiles(text))) for text in smiles]
    ours = scaffolds(smiles)
    assert len(set(zip(ours, theirs, strict=True))) == len(set(ours)) == len(set(theirs)) < 600


def test_only_spellings_of_one_molecule_are_merged():
    # No hash of ten rounds tells the last two apart.
    smiles = [
        *oligomers(60),
        "F" + "C" * 30 + "O" + "C" * 32 + "F",
        "F" + "C" * 31 + "O" + "C" * 31 + "F",
    ]
    assert len(set(molecule_keys(featurize(smiles[-2:])))) == 1
    rng = random.Random(0)
    smiles += [respell(text, rng) for text in smiles]
    names = list(map(Chem.CanonSmiles, smiles))
    assert first_spellings(smiles).tolist() == list(map(names.index, names))


def test_keys_tell_molecules_apart():
    smiles = [text for text in molecules(4, 400) if featurize(text).valid[0]]
    assert len(set(molecule_keys(featurize(smiles)))) >= 0.99 * len(set(map(canonical, smiles)))
