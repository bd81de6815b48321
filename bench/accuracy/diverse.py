"""Measures how much less alike --diverse makes the best twenty designs, and what score that costs.

    python -m bench.accuracy.diverse

Similarity is the mean Tanimoto similarity of all pairs of the twenty: by the atom environments
that --diverse itself uses, and by RDKit's Morgan bits of radius 2, which it does not.
"""

from itertools import combinations

import click
import numpy as np
from rdkit import DataStructs
from rdkit.Chem import rdFingerprintGenerator

from bench.measuring import print_table
from osc_featurize.similarity.index import SimilarityIndex
from osc_screen.design import Designer, Space
from osc_screen.molecules import closed

TOP = 20
CASES = [("y-series", "PM6"), ("fused-ring", "PM6"), ("donor-polymers", "Y6")]


def similarities(smiles: list[str]) -> tuple[float, float]:
    """Return the mean similarity of all pairs: by our environments, and by Morgan bits."""
    ours = SimilarityIndex(smiles).similarities(smiles)[np.triu_indices(len(smiles), 1)]
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2)
    bits = [generator.GetFingerprint(closed(text)) for text in smiles]
    morgan = [DataStructs.TanimotoSimilarity(*pair) for pair in combinations(bits, 2)]
    return float(ours.mean()), float(np.mean(morgan))


@click.command(help=__doc__)
@click.option("--budget", default=60_000, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(budget: int, seed: int) -> None:
    """Print a row for each space, with and without --diverse."""
    rows = []
    for name, partner in CASES:
        designer = Designer(Space(name, partners=partner))
        for diverse in (False, True):
            best = designer.best(TOP, diverse=diverse, budget=budget, seed=seed).to_pydict()
            ours, morgan = similarities(best["smiles"])
            rows.append(
                {
                    "space": f"{name} with {partner}",
                    "--diverse": "yes" if diverse else "no",
                    "similarity": ours,
                    "by Morgan bits": morgan,
                    "cores": len(set(best["core"])),
                    "parts in slot 1": len(set(best["part_1"])),
                    "mean PCE": f"{np.mean(best['pce']):.2f}",
                }
            )
    print_table(f"The best {TOP} designs", rows)


if __name__ == "__main__":
    main()
