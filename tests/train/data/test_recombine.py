from rdkit import Chem

from osc_export.probes import oligomers
from osc_featurize import featurize
from osc_screen.molecules import canonical
from osc_train.data.recombine import analogues, cut


def test_a_molecules_own_halves_join_into_it():
    smiles = "c1ccc(-c2cc3[se]c4cc[nH]c4c3s2)nc1"
    halves = cut([smiles])
    for left, right in (("linked", "linked"), ("with_edge", "without_edge")):
        unions = [f"{a}.{b}" for a in halves[left] for b in halves[right]]
        made = {canonical(union) for union in unions if featurize(union).valid[0]}
        assert canonical(smiles) in made
        assert len(made) > 2


def test_analogues_are_valid_distinct_and_not_excluded():
    known = [smiles for smiles in oligomers(150) if "[H]" in smiles]
    made = analogues(known, 300, 0.5, lambda batch: batch.valid, excluded=known)
    names = {Chem.CanonSmiles(smiles) for smiles in made}
    assert len(names) == 300
    assert not names & set(map(Chem.CanonSmiles, known))
