"""The RingFormer paper's four measured sets: test MAE of PCE over five seeds, on the given splits.

    python -m bench.accuracy.paper DATA --chemprop PROGRAM [--work FOLDER]

Each run's predictions are kept in --work, until the code or the data change.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np

from bench.accuracy import baselines
from bench.measuring import print_table
from osc_featurize import featurize
from osc_featurize.repeat_units import as_repeat_units, is_ambiguous
from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable
from osc_train.data.dataset import Dataset
from osc_train.data.examples import Examples, Floats
from osc_train.evaluation.forest import forest_predictions
from osc_train.fit.checkpoints import Checkpoint
from osc_train.fit.fine_tuning import ENCODER
from osc_train.fit.fingerprint import fingerprint
from osc_train.fit.options import TrainingOptions, choose_recipe
from osc_train.networks.model import Architecture
from osc_train.networks.running import predict
from osc_train.recipes import students
from osc_train.recipes.analogues.library import analogues_of
from osc_train.recipes.tables.cells import Cells, is_fullerene
from osc_train.recipes.tables.published import UNKNOWN
from osc_train.recipes.teachers.descriptions import Described
from osc_train.recipes.teachers.measured import EfficiencyTeacher
from osc_train.recipes.workshop import STUDENT_SCHEDULE, Workshop, work_option

SEEDS = 5
PUBLISHED = {
    "hopv": "1.477 ± 0.021",
    "pfd": "1.776 ± 0.014",
    "nfa": "2.259 ± 0.012",
    "pd": "2.482 ± 0.047",
}
"""Table 2 of Ding et al., on their own split, which is not published."""
ANALOGUES = 12_000

Method = Callable[[Dataset, int], Floats]


def load(folder: Path, name: str) -> Dataset:
    """Return every row that has a molecule and a label, as it is."""
    table = LabelledTable.read(str(folder / f"osc/{name}.csv"), ColumnRequest())
    examples, splits = Examples.of(table.smiles, table.labels("pce")[0]), np.array(table.splits())
    usable = featurize(table.smiles[0]).valid & ~np.isnan(examples.labels[:, 0])
    train, valid, test = (examples[usable & (splits == s)] for s in ("train", "valid", "test"))
    return Dataset(["smiles"], ["pce"], train, valid, test, False, [])


def as_polymers(examples: Examples) -> Examples:
    """Give capped units their ends, and leave those whose ends are ambiguous as they are."""
    given = examples.smiles[:, 0].tolist()
    units = [
        own if is_ambiguous(unit) else unit
        for own, unit in zip(given, as_repeat_units(given), strict=True)
    ]
    return Examples.of([units], examples.labels)


def with_other_tables(data: Dataset, cells: Cells, name: str) -> Dataset:
    """Add the materials of all like cells that cannot be a validation or test molecule's own."""
    cells = cells.without((data.valid + data.test).smiles[:, 0])
    acceptors = cells.smiles[:, 1]
    is_like = is_fullerene(acceptors.tolist()) | (acceptors == UNKNOWN)
    if name in ("nfa", "pd"):
        is_like = ~is_like
    more = cells[is_like].materials("acceptor" if name == "nfa" else "donor")
    more = replace(more, labels=more.labels[:, :1])[~np.isnan(more.labels[:, 0])]
    if name in ("pfd", "pd"):
        data = replace(data, train=as_polymers(data.train), test=as_polymers(data.test))
    return replace(data, train=data.train + more)


def osc_train(preset: str | None, data: Dataset, seed: int) -> Floats:
    """Train as osc-train does."""
    model = choose_recipe(TrainingOptions(preset=preset), data).train(data.train, data.valid, seed)
    return predict(model, data.test)[0]


def forest(data: Dataset, seed: int) -> Floats:
    """Train a random forest on Morgan counts."""
    return forest_predictions(data.train, data.test, seed=seed)


def best_recipe(workshop: Workshop, data: Dataset, seed: int) -> Floats:
    """Distil the bundled models' teacher of PCE into the encoder, with fewer analogues."""
    known = Described.of(workshop.huckel, data.train.smiles[:, 0].tolist())
    teacher = EfficiencyTeacher(known[known.has_levels], data.train.labels[known.has_levels, 0])
    made = analogues_of(known.smiles.tolist(), ANALOGUES, unusual=0, seed=seed)
    materials = known + Described.of(workshop.huckel, made.smiles)
    materials = materials[materials.has_levels]
    taught = Examples.of([materials.smiles.tolist()], teacher(materials).values)
    architecture = Architecture(students.ENCODER, students.HEAD)
    model = students.train_student(
        architecture, taught, STUDENT_SCHEDULE, Checkpoint(), workshop.encoder
    )
    return predict(model, data.test)[0]


def format_errors(errors: list[float]) -> str:
    """Format the mean and the standard deviation over seeds."""
    return f"{np.mean(errors):.3f} ± {np.std(errors, ddof=1):.3f}"


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, path_type=Path))
@click.option("--chemprop", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--only", multiple=True, help="Run only the rows whose names hold these words.")
@work_option
def main(data_folder: Path, chemprop: Path, only: tuple[str, ...], work: Path) -> None:
    """Run the benchmark."""
    report(Workshop(data_folder, work), chemprop, only)


def report(workshop: Workshop, chemprop: Path, only: tuple[str, ...]) -> None:
    """Print the table."""
    table = {"RingFormer, as published": {name.upper(): mae for name, mae in PUBLISHED.items()}}
    code = fingerprint(Path(__file__).parent, ENCODER)
    for name in PUBLISHED:
        data = load(workshop.data_folder, name)
        pooled = with_other_tables(data, workshop.cells, name)
        methods: dict[str, tuple[Method, Dataset]] = {
            "forest": (forest, data),
            "chemprop": (partial(baselines.chemprop, chemprop), data),
            "GINE": (partial(baselines.geometric, baselines.Gine), data),
            "AttentiveFP": (partial(baselines.geometric, baselines.attentive_fp), data),
            "plain RingFormer": (partial(osc_train, "fast"), data),
            "pre-trained RingFormer": (partial(osc_train, None), data),
            "forest, with other tables": (forest, pooled),
            "the bundled recipe, with other tables": (partial(best_recipe, workshop), pooled),
        }
        for method, (run, own) in methods.items():
            if only and not any(words in method for words in only):
                continue
            errors = []
            for seed in range(SEEDS):
                kept_as = f"paper-{name}-{method}-{seed}-{code}"
                values = workshop.kept_array(kept_as, partial(run, own, seed))
                errors.append(float(np.abs(values - data.test.labels).mean()))
            table.setdefault(method, {})[name.upper()] = format_errors(errors)
    print_table("Test MAE of PCE", [{"model": method} | row for method, row in table.items()])


if __name__ == "__main__":
    main()
