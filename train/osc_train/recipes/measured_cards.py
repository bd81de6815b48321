"""The words of the `levels`, `acceptor`, `donor` and `blend` cards."""

import numpy as np
from numpy.typing import NDArray

from osc_train.data.examples import Examples
from osc_train.evaluation import metrics
from osc_train.publish.card import Story, table
from osc_train.recipes.held_out import CrossValidation
from osc_train.recipes.students import TARGETS
from osc_train.recipes.tables.cells import Cells
from osc_train.recipes.workshop import ANALOGUES, FOLD_ANALOGUES

UNTOUCHED_FOLD = 0
"""No setting was chosen on it."""

_SUMMARIES = {
    "levels": """\
Energy levels and optical gaps of conjugated molecules and polymers.

It speaks the scale on which solar-cell materials are published: `homo` and `lumo` as from cyclic
voltammetry, and `optical_gap` as the absorption onset of a film. `gap` is `lumo` − `homo`.""",
    "acceptor": """\
Measured properties of acceptors, such as Y6, ITIC and N2200.

`pce` is that of the best published cell with this acceptor, whatever the donor. The levels are on
the scale of `levels`.""",
    "donor": """\
Measured properties of donors, such as PM6 and P3HT.

`pce` is that of the best published cell with this donor, whatever the acceptor. The levels are on
the scale of `levels`.""",
    "blend": """\
Measured cells of a donor with an acceptor, fullerenes included.

The figures are those of the pair's best published cell; `ff` is a fraction. `pce` is `voc` × `jsc`
× `ff`. `voc` stays 0.3 V below the smaller optical gap, and `jsc` below what sunlight gives above
that gap. Each offset is the donor's level minus the acceptor's, so both are positive in a cell
that separates charges.""",
}

HUCKEL_TEACHER = """\
The first teacher is a Hückel model whose parameters a small network corrects. It learnt the train
splits of these sets, each on its own scale:"""

COMPUTED_TABLES = """\
| set | credit | copy taken from, and its terms |
| --- | --- | --- |
| `cep` | Harvard Clean Energy Project, Hachmann et al. 2011 | HIPS/neural-fingerprint (MIT); \
Bsamuel-tech/opv-causal-ml (none stated) |
| `acceptors` | Lopez et al. 2017 | PSPhi/CNN-for-NFA (none stated) |
| `chromophores` | OCELOT, Bhat et al. 2022 | daenuprobst/molzip (MIT; OCELOT's own terms not \
read) |
| `oligomers` | Liu, Yan and Liu 2025 | Liu-Group-UF (MIT) |
| `sensitizers` | Xu, Li et al. | jiali1025/ML_System_for_Photosensitizer_Design (none stated) |
| `excited_oligomers` | Yuan et al. 2020 | qyuan7/RNN_RL_molecule (MIT) |
| `peaks` (measured) | Greenman et al. 2022, from five sets | learningmatter-mit/uvvisml (MIT; the \
sets' own terms not read) |"""

_DATA = """\
{count:,} published {things}, merged from:

| table | credit | copy taken from, and its terms |
| --- | --- | --- |
| OPV2D | Qiu et al., arXiv 2503.23766 | sunyrain/OPV2D (MIT by its README) |
| non-fullerene cells | Miyake and Saeki 2021 | TommyDzh/RingFormer (none stated) |
| polymers with fullerenes | Nagasawa et al. 2018 | the same |
| HOPV15, its small molecules' levels only | Lopez et al. 2016 | the same |
| pairs, acceptors and small donors | Sun et al. | JinYSun/BiBERTa, JinYSun/DeepAcceptor and \
JinYSun/DeepDonor (BSD-3) |
| curated polymer cells | Shetty et al. 2024 | pranav-s/PolymerSolarCellsML (MIT) |

Capped repeat units are read as polymers; {ambiguous} SMILES whose ends stayed ambiguous are left
out. So are salts, radicals and impossible numbers. Levels are medians of those reported. A gap
that merely repeats LUMO − HOMO is not taken as optical in the first two tables. Nagasawa's
fullerene is taken as PC71BM. No table has a fullerene's levels, so the LUMO and the optical gap of
the common ones are inferred from their cells' voltages.

{teacher}

{tables}

A Gaussian process carries its levels over to the measured scale.{own}

The recipe is `osc_train.recipes.measured`."""

_OWN_DATA = {
    "levels": """ Together they labelled the
encoder's library of about a million materials, and {analogues:,} further analogues of each role.
This network is the encoder, trained on with those model-labelled materials.""",
    "acceptor": """ A second one, averaged with
randomized trees, learnt the PCE. They labelled the published materials and about {analogues:,}
analogues, and this network is `levels`, trained on with those model-labelled materials. No table
has failures, so an analogue whose conjugation we broke is given a PCE near 0 by assumption.""",
    "blend": """ Four more learnt the cell's figures.
They labelled the published pairs and about {pairs:,} pairs of analogues, and this network learnt
those model-labelled pairs, the much-reported ones last and most. No table has failures, so a
pair with a broken backbone, or with the donor's levels well below the acceptor's, is
given almost no current by assumption.""",
}
_OWN_DATA["donor"] = _OWN_DATA["acceptor"]

_RESULTS = """\
These errors are those of the same recipe without the fold in question, with {fold_analogues:,}
analogues in place of {analogues:,}. The five folds are split by a molecule's Murcko scaffold and \
by a
polymer's ring systems. A held-out material is in neither role, and no analogue is made of it; only
the encoder has seen its structure, with computed labels. Fullerenes are never held out.

Beside a random forest on Morgan counts, trained and scored on the same rows, `ok` or not:

{everything}

Settings were chosen on four of the folds. On the fifth alone:

{untouched}"""

_PAIR_RESULTS = """

A pair is held out with its acceptor, or with its donor if that is a fullerene, so its other
material is usually known. Where both are new:

{all_new}"""

_LEVEL_LIMITS = """\
- The levels come from many laboratories, which differ by about 0.1 eV. Some LUMOs were measured,
  and others are the HOMO plus the optical gap.
- Twists, packing and stereochemistry count only as far as the data show them.
"""
_PCE_LIMITS = """\
- A cell's PCE also depends on its processing, the polymer's weight and the year, none of which the
  model sees. Use it to rank and discard, not to tell close designs apart.
- A best PCE grows with how often a material was tried, and failures are seldom published.
- The best cell in the tables has a PCE of {best:.1f}%. Predictions lean towards the mean, so the
  best materials get less than their records.
"""
_OWN_LIMITS = {
    "levels": """\
- **The intervals rest on measured labels only for materials like published donors and acceptors**,
  whose pi systems have 20 atoms or more and whose optical gaps lie between 1.2 and 2.5 eV. For
  small molecules and dyes the values rest on computed levels and on absorption peaks in solution,
  moved to the measured scale by a straight line. Their intervals are wider, by extrapolation, and
  their coverage is unmeasured. The encoder's card has the errors on those sets.
- HOMO and LUMO may lie in different pi systems of a molecule. The optical gap is that of one.""",
    "acceptor": "- A fullerene's levels are inferred, not measured.",
    "donor": """\
- Most donors were tried only with fullerenes, so a low `pce` may only mean an old design.""",
    "blend": """\
- A fullerene's levels are inferred, not measured.
- A third of the pairs have only a PCE. Each material's levels are the same with every partner.""",
}


def _beside_forest(name: str, judged: CrossValidation, rows: NDArray[np.bool_]) -> str:
    scores = {}
    for at, target in enumerate(TARGETS[name][:4] if name == "blend" else TARGETS[name]):
        for method, values in (("this recipe", judged.student.values), ("forest", judged.forest)):
            found = metrics.regression(values[rows, at], judged.rows.labels[rows, at])
            scores[f"`{target}`: {method}"] = {key: found[key] for key in ("n", "mae", "spearman")}
    return table("output", scores)


def story(name: str, cells: Cells, learnt: Examples, judged: CrossValidation) -> Story:
    """Return the card's words for a model that learnt these published rows."""
    things = {"blend": "pairs", "levels": "materials with measured levels"}.get(name, f"{name}s")
    data = _DATA.format(
        count=len(learnt),
        things=things,
        ambiguous=cells.ambiguous,
        teacher=HUCKEL_TEACHER,
        tables=COMPUTED_TABLES,
        own=_OWN_DATA[name].format(analogues=ANALOGUES, pairs=2 * ANALOGUES),
    )
    results = _RESULTS.format(
        fold_analogues=FOLD_ANALOGUES,
        analogues=ANALOGUES,
        everything=_beside_forest(name, judged, judged.folds >= 0),
        untouched=_beside_forest(name, judged, judged.folds == UNTOUCHED_FOLD),
    )
    if name == "blend":
        results += _PAIR_RESULTS.format(all_new=_beside_forest(name, judged, judged.is_all_new))
    limits = _LEVEL_LIMITS + _OWN_LIMITS[name]
    if name != "levels":
        limits = _PCE_LIMITS.format(best=np.nanmax(learnt.labels[:, 0])) + limits
    return Story(_SUMMARIES[name], data, results, limits)
