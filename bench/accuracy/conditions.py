"""Models of a lab's conditions, beside a forest that gets the same columns.

    python -m bench.accuracy.conditions [DATA] [--seeds N]

Generated sheets have known effects, and are tested on 500 further devices. With DATA, two real
tables are cross-validated too, and blend is fine-tuned to see what it keeps. Nothing is exported.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import torch

from bench.accuracy.sheets import ANNEAL, NOISE_COLUMN, Lab
from bench.measuring import Row, print_table
from osc_featurize import CURRENT_FAMILY, featurize
from osc_screen.model.conditions import encode_conditions
from osc_train.data.dataset import Dataset, prepare
from osc_train.data.examples import Examples, Floats
from osc_train.data.tables import read_table
from osc_train.evaluation.forest import forest_predictions
from osc_train.evaluation.questions import NEW_MATERIALS, Question
from osc_train.fit.correction_trials import Answers, calibrate
from osc_train.fit.fine_tuning import ENCODER, Start
from osc_train.fit.frozen import Frozen
from osc_train.networks.corrected import CorrectedModel
from osc_train.networks.running import predict, run_batches

SIZES = (100, 200, 500)
TESTED = 500
REAL_ROWS = 500
TEMPERATURES = range(40, 181, 2)


def fit(
    data: Dataset, start: str | None = None
) -> tuple[CorrectedModel, list[Question], list[Answers]]:
    """Fit and calibrate the model that osc-train would, and return its two questions' answers."""
    assert data.folds is not None
    opened = Start.open(start or ENCODER, data.targets, len(data.inputs))
    frozen = Frozen.of(opened if start else opened.encoder_only(), data.targets, len(data.inputs))
    questions = [
        Question.of_new_conditions(data.train, 0),
        Question.of_folds(NEW_MATERIALS, data.train, data.folds),
    ]
    answers = [Answers.to(question, frozen, classifies=False) for question in questions]
    correction = frozen.fit(frozen.encode(data.train), data.train.labels)
    calibrate(correction, *answers)
    return frozen.corrected(correction), questions, answers


def mae(values: Floats, labels: Floats) -> float:
    """Return the mean absolute error of the first output."""
    return float(np.abs(values[:, 0] - labels[:, 0]).mean())


def on_a_sheet(size: int, seed: int, is_messy: bool) -> Row:
    """Learn one generated sheet, and compare the model with the truth."""
    lab, rng = Lab.generate(seed, is_messy), np.random.default_rng(seed)
    data = prepare(read_table(lab.sheet(size, seed)), conditions=lab.conditions)
    model, (_, new), (_, answers) = fit(data)

    def examples_of(devices: dict[str, list[str]]) -> Examples:
        vectors = encode_conditions(data.conditions, devices)
        return Examples.of(
            [devices["donor"], devices["acceptor"]], lab.measure(devices, rng), vectors
        )

    tested = examples_of(lab.devices(TESTED, rng))
    pairs = {tuple(pair) for pair in data.train.smiles}
    tested = tested[np.array([tuple(pair) in pairs for pair in tested.smiles])]
    values, widths = predict(model, tested)
    shares = torch.cat(run_batches(model, model.condition_shares, tested)).abs().mean(dim=0)[:, 0]
    sweep = {name: values[:1] * len(TEMPERATURES) for name, values in lab.choices.items()}
    curve, _ = predict(model, examples_of(sweep | {ANNEAL: list(map(str, TEMPERATURES))}))
    return {
        "new conditions": mae(values, tested.labels),
        "their forest": mae(forest_predictions(data.train, tested), tested.labels),
        "covered": float((np.abs(values - tested.labels) <= widths).mean()),
        "new materials": mae(answers.values, new.labels),
        "that forest": mae(new.answer(forest_predictions), new.labels),
        "optimum missed by, °C": abs(TEMPERATURES[int(curve.argmax())] - lab.best_anneal),
        "share of noise": float(shares[lab.conditions.index(NOISE_COLUMN)] / (shares.sum() + 1e-9)),
    }


def on_real_tables(folder: Path) -> Iterator[Row]:
    """Cross-validate on dyes in their solvents, and on polymers with their molecular weights."""
    dyes = read_table(folder / "optical/absorption_peaks.csv.gz", "smiles").only("test")
    polymers = read_table(folder / "as_published/pfd.csv", "SMILES")
    for name, table, target, conditions in (
        ("absorption peak by solvent, nm", dyes, "peak_nm", ["solvent"]),
        ("PCE by Mw and PDI", polymers, "PCE_max(%)", ["Mw", "PDI"]),
    ):
        _, molecules, counts = np.unique(table.smiles[0], return_inverse=True, return_counts=True)
        # Molecules with several rows come first, each with all of its rows.
        order = np.random.default_rng(0).permutation(len(counts)) + len(counts) * (counts == 1)
        rows = np.argsort(order[molecules], kind="stable")[:REAL_ROWS]
        records = table.records.select([*table.smiles_columns, target, *conditions]).take(rows)
        part = replace(table, records=records, smiles_columns=[0], numbers=table.numbers[rows])
        _, questions, answers = fit(prepare(part, [target], conditions=conditions))
        for question, own in zip(questions, answers, strict=True):
            yield {
                "table": name,
                "question": question.title,
                "n": len(own.labels),
                "MAE": mae(own.values, own.labels),
                "forest": mae(question.answer(forest_predictions), own.labels),
            }


def after_fine_tuning(folder: Path) -> Iterator[Row]:
    """Fine-tune blend on a generated sheet, whose PCEs contradict the published ones."""
    columns = ["Donor SMILES", "Acceptor SMILES"]
    table = read_table(folder / "as_published/opv2d.csv", columns, repeat_units=["Donor SMILES"])
    old = Examples.of(table.smiles, table.labels("PCE")[0])
    is_read = featurize(table.smiles[0], CURRENT_FAMILY).valid
    is_read &= featurize(table.smiles[1], CURRENT_FAMILY).valid
    old = old[is_read & ~np.isnan(old.labels[:, 0])]
    data = prepare(read_table(Lab.generate(0).sheet(120, 0)))
    blend, (tuned, _, (known, _)) = Start.open("blend", (), 2).model, fit(data, "blend")
    before = predict(blend, data.train)[0]
    yield {"rows": "the sheet, new conditions", "blend": mae(before, data.train.labels)} | {
        "fine-tuned": mae(known.values, known.labels)
    }
    yield {"rows": f"{len(old):,} published pairs"} | {
        name: mae(predict(model, old)[0], old.labels)
        for name, model in (("blend", blend), ("fine-tuned", tuned))
    }


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, path_type=Path), required=False)
@click.option("--seeds", default=5, show_default=True, help="Generated sheets of each size.")
def main(data_folder: Path | None, seeds: int) -> None:
    """Print the tables."""
    for is_messy in (False, True) if seeds else ():
        rows = []
        for size in SIZES:
            runs = [on_a_sheet(size, seed, is_messy) for seed in range(seeds)]
            means = {key: np.mean([run[key] for run in runs]) for key in runs[0]}
            wins = sum(run["new conditions"] < run["their forest"] for run in runs)
            rows.append({"devices": size} | means | {"beats the forest": f"{wins} of {seeds}"})
        print_table(f"MAE of PCE on {'messy' if is_messy else 'generated'} sheets", rows)
    if data_folder:
        print_table("Real tables, by cross-validation", list(on_real_tables(data_folder)))
        print_table(
            "MAE of PCE, before and after fine-tuning", list(after_fine_tuning(data_folder))
        )


if __name__ == "__main__":
    main()
