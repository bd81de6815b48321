"""The cage paper's two protocols, for its network beside its random forest.

    python -m bench.accuracy.cage_protocols TABLE [--label COLUMN]

TABLE has a `reaction` column, two columns of SMILES, and a label that is 1 for collapsed, as in the
authors' filtered_all_smi.csv. All-vs-All tests on a random fifth; All-vs-One leaves out each
reaction in turn. Labels between 0 and 1 are taken for a model's, and the result is called
agreement.
"""

from dataclasses import replace

import click
import numpy as np

from bench.measuring import Row, print_table
from osc_featurize import featurize
from osc_screen import ScreenError
from osc_screen.cli.shell import reporting, table_options
from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable
from osc_train.data.examples import Examples
from osc_train.evaluation.forest import forest_predictions
from osc_train.evaluation.metrics import classification
from osc_train.fit import presets
from osc_train.fit.fitting import Recipe
from osc_train.networks.running import predict

LABELS = ("label", "collapsed", "p_consensus")
FINGERPRINT_BITS = 512
VALIDATION_SHARE = 0.05


def compare(train: Examples, test: Examples, epochs: int | None, measure: str) -> Row:
    """Train the network and the forest, and return their scores on the test cages."""
    preset = presets.choose("cage", "paper", len(train), is_pair=True)
    held = max(round(VALIDATION_SHARE * len(train)), 1)
    schedule = replace(preset.schedule, epochs=epochs or preset.schedule.epochs)
    recipe = Recipe(replace(preset.architecture, classifies=True), schedule)
    model = recipe.train(train[held:], train[:held])
    found = {
        "network": predict(model, test)[0],
        "forest": forest_predictions(train, test, FINGERPRINT_BITS),
    }
    scores = {name: classification(p[:, 0], test.labels[:, 0]) for name, p in found.items()}
    return {"cages": len(test)} | {
        f"{name} {measure if key == 'accuracy' else key}": scores[name].get(key, "")
        for key in ("accuracy", "precision", "recall")
        for name in scores
    }


@click.command(help=__doc__)
@click.argument("path", metavar="TABLE")
@click.option("--label", help=f"[default: the first there is of {', '.join(LABELS)}]")
@click.option("--epochs", type=click.IntRange(1))
@table_options
def main(
    path: str,
    label: str | None,
    epochs: int | None,
    smiles_columns: tuple[str, ...],
    sheets: tuple[str, ...],
) -> None:
    """Print the table."""
    with reporting():
        table = LabelledTable.read(
            path, ColumnRequest(["building_block", "linker"], smiles_columns, sheets)
        )
        labels, _ = table.labels(label or next(filter(table.has, LABELS), LABELS[0]))
        usable = (labels >= 0) & (labels <= 1)
        for column in table.smiles:
            usable &= featurize(column).valid
        if usable.sum() < 10:
            raise ScreenError(f"{path} has too few rows with two molecules and a label from 0 to 1")
        measure = "accuracy" if set(labels[usable].tolist()) <= {0, 1} else "agreement"
        order = np.random.default_rng(0).permutation(np.flatnonzero(usable))
        cages = Examples.of(table.smiles, labels >= 0.5)[order]
        tests = {"All-vs-All": np.arange(len(cages)) < len(cages) // 5}
        reactions = (
            np.array(table.cells("reaction"))[order] if table.has("reaction") else np.array([])
        )
        if len(set(reactions)) > 1:
            tests |= {f"All-vs-One, {name}": reactions == name for name in np.unique(reactions)}
        rows = [
            {"protocol": name} | compare(cages[~test], cages[test], epochs, measure)
            for name, test in tests.items()
        ]
    print_table(f"{len(cages):,} cages ({(~usable).sum():,} rows left out)", rows)


if __name__ == "__main__":
    main()
