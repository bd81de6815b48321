"""The bundled `cage` model: simulated imine cages, and model-labelled cages of other reactions.

    python -m osc_train.recipes.cage DATA -o FOLDER

DATA holds cages/computed_imine.csv and cages/library_model_labelled.csv.gz.
"""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from osc_export.folder import check_destination
from osc_featurize import featurize
from osc_screen.cli.shell import reporting
from osc_screen.molecules import canonical
from osc_screen.predict.reactions import REACTIONS
from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable
from osc_train.data.dataset import Dataset
from osc_train.data.examples import Examples
from osc_train.evaluation.metrics import classification
from osc_train.fit.fitting import Recipe, Schedule
from osc_train.fit.presets import FAST_CAGE
from osc_train.networks.model import Model
from osc_train.networks.running import predict
from osc_train.publish.card import Story, table
from osc_train.publish.packaging import calibrate_probabilities, save_model

ROLES = ["building_block", "linker"]
SIMULATED = "aldehyde3amine2"
UNCHECKED = "learnt from model labels: only trialdehyde imine cages were checked against simulation"
ARCHITECTURE = replace(FAST_CAGE, classifies=True, members=8)
SCHEDULE = Schedule(epochs=3, batch_size=256, rate=1e-2, weight_decay=0.5)
REPEATS = 12
"""Of each simulated cage in an epoch, so that they weigh about as much as the library."""
SMALL_LINKER = 30
HELD_OUT = 0.15

STORY = Story(
    summary="""\
Will a [4+6] organic cage collapse?

It takes a building block with three reacting groups and a linker with two. **Only trialdehyde
imine cages were checked against simulation.** For the other reactions it imitates the cage
paper's networks, and nothing here shows how right they are.""",
    data="""\
- {simulated:,} simulated cages of a trialdehyde and a diamine: the train split of the logs of
  Bennett et al.'s evolutionary search (stevenkbennett/synthetic_accessibility_project, MIT). A
  cage counts as collapsed where its optimised structure got no window score.
- {library:,} model-labelled cages of five other reactions, whose label is the mean of the
  networks of Yuan et al. 2022 (qyuan7/Cage_GNN, no terms stated). The precursors' cores are
  from Turcani et al. (lukasturcani/cage_prediction, MIT). No published weights are part of this
  model.

It is an ensemble of {members} narrow networks of the paper's kind, which also see the paths
between the reacting groups: their length, their rotatable bonds and the rings that they cross.
Settings were chosen by cross-validation over the train and validation splits, and the
probabilities calibrated on the validation split. The recipe is `osc_train.recipes.cage`.""",
    results="""\
The test split's linkers are unseen, but its building blocks occur in training, and linkers of
over 30 heavy atoms nearly always collapse. So these views are harder. The last row is a second
model from the same recipe, trained without {held_out:.0%} of the building blocks. It has seen
most of their linkers, so that row is no test of a wholly new cage.

{views}

On library cages whose linkers were held out, it agrees with the model labels as follows. This
is agreement, not accuracy.

{agreement}""",
    limits="""\
- Stereochemistry is ignored, though a cis and a trans diamine can give different cages.
- The [4+6] topology is assumed. The model does not say whether that cage would form.
- The labels come from force-field simulations without solvent, not from experiments.
- A pair is `ok` only if the building block has exactly three and the linker exactly two groups
  that react with each other. The NH2 of an amide, a sulfonamide or an amidine is no amine.""",
)


def _held_out(names: np.ndarray) -> np.ndarray:
    """For each row, whether its molecule is among a fixed share of the distinct ones."""
    distinct = np.random.default_rng(0).permutation(np.unique(names))
    return np.isin(names, distinct[: round(HELD_OUT * len(distinct))])


def _train(simulated: Examples, valid: Examples, library: Examples) -> Model:
    mixed = simulated[np.tile(np.arange(len(simulated)), REPEATS)] + library
    model = Recipe(ARCHITECTURE, SCHEDULE).train(mixed, valid)
    calibrate_probabilities(model, valid)
    return model


def _score(model: Model, examples: Examples) -> dict[str, float]:
    return classification(predict(model, examples)[0][:, 0], examples.labels[:, 0])


def _brief(rows: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
    return {name: {key: row[key] for key in ("n", "auc", "accuracy")} for name, row in rows.items()}


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True)
def main(data_folder: Path, output: Path) -> None:
    """Run the recipe."""
    with reporting():
        check_destination(output)
        computed, labelled = (
            LabelledTable.read(str(data_folder / "cages" / name), ColumnRequest(ROLES))
            for name in ("computed_imine.csv", "library_model_labelled.csv.gz")
        )
        simulated = Examples.of(computed.smiles, computed.labels("collapsed")[0])
        split = np.array(computed.splits())
        train, valid, test = (simulated[split == name] for name in ("train", "valid", "test"))
        library = Examples.of(labelled.smiles, labelled.labels("p_consensus")[0])
        reaction, unseen = np.array(labelled.cells("reaction")), _held_out(library.smiles[:, 1])
        # The library's diamines for amides could also be linkers that the simulated cages hold out.
        reserved = set(map(canonical, (valid + test).smiles[:, 1]))
        taken = {linker for linker in set(library.smiles[:, 1]) if canonical(linker) in reserved}
        unseen |= np.array([linker in taken for linker in library.smiles[:, 1]])
        others = library[(reaction != SIMULATED) & ~unseen]
        model = _train(train, valid, others)

        new_block = _held_out(simulated.smiles[:, 0])
        seen = [simulated[(split == name) & ~new_block] for name in ("train", "valid")]
        blind = _train(seen[0], seen[1], others)
        is_small = featurize(test.smiles[:, 1]).facts["atoms"] <= SMALL_LINKER
        published = computed.labels("p_published")[0][split == "test"]
        views = {
            "test split, the paper's networks": classification(published, test.labels[:, 0]),
            "test split, linkers of at most 30 atoms": _score(model, test[is_small]),
            "unseen building blocks, mostly known linkers": _score(blind, simulated[new_block]),
        }
        notes = {name: UNCHECKED for name in REACTIONS if name != SIMULATED}
        agreement = {name: _score(model, library[(reaction == name) & unseen]) for name in notes}
        story = replace(
            STORY,
            data=STORY.data.format(
                simulated=len(train), library=len(others), members=ARCHITECTURE.members
            ),
            results=STORY.results.format(
                held_out=HELD_OUT,
                views=table("cages", _brief(views)),
                agreement=table("reaction", _brief(agreement)).replace("accuracy", "agreement"),
            ),
        )
        data = Dataset(ROLES, ["collapsed"], train + others, valid, test, True, [])
        save_model(model, data, story, output, reaction_notes=notes)


if __name__ == "__main__":
    main()
