"""The Python interface to training."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from osc_export.folder import check_destination
from osc_screen.model.folder import ModelFolder, training_table
from osc_screen.model.inputs import RepeatUnits
from osc_screen.predict.roles import check_roles
from osc_train.data.dataset import prepare
from osc_train.data.tables import Table, as_list, read_table
from osc_train.training.outcome import Training


def train(
    table: Table,
    output: str | os.PathLike[str],
    *,
    targets: str | Sequence[str] = (),
    conditions: str | Sequence[str] | None = None,
    start: str | os.PathLike[str] | None = None,
    smiles_columns: str | Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    repeat_units: RepeatUnits = False,
    architecture: str | None = None,
    preset: str | None = None,
    variant: Mapping[str, Any] | None = None,
    ensemble: int | None = None,
    epochs: int | None = None,
    seed: int = 0,
    resume: bool = False,
    device: str = "auto",
    threads: int | None = None,
    say: Callable[[str], None] | None = None,
) -> Training:
    """Train a model on a table, and write a folder that `Screener` and osc-screen can use.

    Args:
        table: A file's path, a pandas or Polars data frame, an Arrow table, or a dictionary of
            columns. Two columns of SMILES make a pair model.
        output: The folder to write. It must not hold anything yet.
        targets: The columns to learn, each as "COLUMN" or "COLUMN=NAME". By default they are the
            columns named like known properties, or if there are none, all columns of numbers.
        conditions: The columns that the model takes beside the molecules. By default they are
            those that vary between rows of the same molecules. An empty list means none.
        start: A bundled model or a folder to fine-tune.
        smiles_columns: The one or two columns of molecules, where that is ambiguous.
        sheet: The sheet of a workbook, where that is ambiguous.
        encoding: The encoding of a text file, such as "gbk".
        repeat_units: Read capped repeat units as polymers: in all columns, or in those named.
        architecture: "ringformer" or "cage".
        preset: "fast" or "paper", to train from random weights.
        variant: Changes to the preset's encoder, such as `{"width": 64}`.
        ensemble: How many networks to average.
        epochs: How often the network sees each row.
        seed: The seed of the splits and of the weights.
        resume: Go on where an interrupted run stopped.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: The most threads to use. By default, one for each core.
        say: A function, such as `print`, that is given each remark as it is made.

    Returns:
        The folder's path, its errors beside those of a forest, and the remarks.

    Raises:
        ScreenError: If the table or the options cannot be used. Nothing is written then.

    Example:
        >>> lab = train("examples/generated_lab.csv", "lab")  # doctest: +SKIP
        >>> Screener(lab).predict(donor, acceptor, conditions={"solvent": "CF"})  # doctest: +SKIP
    """
    path, remarks = Path(output), list[str]()

    def remark(line: str) -> None:
        remarks.append(line)
        if say:
            say(line)

    start = start if start is None or isinstance(start, str) else str(Path(start).absolute())
    earlier = ModelFolder.open(start).manifest if start else None
    rows = read_table(table, smiles_columns, sheet, encoding, repeat_units)
    if earlier and earlier.is_pair:
        rows = rows if smiles_columns else rows.in_roles(earlier.inputs)
        check_roles(earlier, rows)
    is_alike = earlier is not None and len(earlier.inputs) == len(rows.smiles_columns)
    inherited = earlier.conditions if earlier and is_alike else []
    named = None if conditions is None else as_list(conditions)
    data = prepare(rows, as_list(targets), seed, named, inherited)
    if earlier and is_alike:
        data = replace(data, inputs=earlier.inputs)
    check_destination(path)
    for line in data.remarks:
        remark(line)

    # PyTorch takes seconds to import, so a faulty table is refused before that.
    from osc_train.fit.hardware import use_hardware
    from osc_train.fit.options import TrainingOptions
    from osc_train.training.methods import train_and_save
    from osc_train.training.run import Run

    use_hardware(device, threads)
    options = TrainingOptions(architecture, preset, ensemble, epochs, seed, start, variant or {})
    manifest, errors = train_and_save(
        Run(data, options, Path(rows.name).name, path, resume, remark)
    )
    for own in manifest.outputs[: len(data.targets)]:
        if own.kind == "value" and not own.interval:
            remark(f"too few held-out labels to calibrate on, so {own.error_column} stays empty")
    beside = training_table(path.resolve().name, manifest.training_checksum)
    remark(f"wrote {path}, and beside it the training molecules for --nearest: {beside}")
    return Training(path, errors, remarks)
