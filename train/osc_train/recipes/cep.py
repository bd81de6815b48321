"""The bundled `cep` model: teachers label recombined molecules, and a narrow student learns them.

    python -m osc_train.recipes.cep DATA -o FOLDER --work FOLDER

DATA holds osc/cepdb.csv.gz. All progress is kept in --work, and is not made again.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from osc_export.folder import check_destination
from osc_screen.cli.shell import reporting
from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable
from osc_train.data.dataset import Dataset, prepare
from osc_train.data.examples import Examples, Floats
from osc_train.data.label_units import UNITS
from osc_train.data.recombine import analogues
from osc_train.fit.checkpoints import Checkpoint
from osc_train.fit.fitting import Recipe, Schedule
from osc_train.fit.presets import fast_ringformer
from osc_train.networks import scharber
from osc_train.networks.model import Architecture, Model
from osc_train.networks.running import predict
from osc_train.publish.card import Story
from osc_train.publish.domain_fitting import fit_domain
from osc_train.publish.packaging import save_model

TEACHERS = 3
TEACHER_SCHEDULE = Schedule(epochs=120, batch_size=256, rate=8e-3, weight_decay=0.07)
RECOMBINED = 2_000_000
FUSED_SHARE = 0.7
STUDENT_SCHEDULE = Schedule(epochs=6, batch_size=512, rate=6e-3, weight_decay=0.01)

STORY = Story(
    summary="""\
Computed solar-cell properties of small conjugated donors.

It predicts what the Harvard Clean Energy Project's calculations would give: calibrated DFT
levels, and from them the Scharber model's cell with PCBM. These are no measured efficiencies.""",
    data="""\
{train:,} molecules, the train split of a 2% sample of the Clean Energy Project database
(Hachmann et al. 2011). All have a PCE, and about a quarter have the other five labels. The
copies were taken from HIPS/neural-fingerprint (MIT) and Bsamuel-tech/opv-causal-ml (no terms
stated).

An ensemble of {teachers} wider RingFormers was trained on that split. It labelled
{recombined:,} molecules made from halves of training molecules, none of them in the
validation or test split. This network, of width {width} with {layers} ring layers, learnt
from those model-labelled molecules and the training split. It predicts HOMO and the gap,
and derives the rest by the Scharber model. Settings were chosen, and the 90% intervals
calibrated, on the validation split. The recipe is `osc_train.recipes.cep`.""",
    limits="""\
- The molecules are bare chains and fusions of simple rings. Real donors and acceptors,
  with side chains and end groups, are out of domain: they get numbers, but no intervals and no
  trust.
- PCE, Voc and Jsc fall to 0 where the LUMO passes -4.0 eV, and the best molecules lie just
  above that. There a small error in the LUMO is a large one in PCE; `pce_err` is wide for such
  rows. The step is smoothed over about 0.1 eV, within which `pce` is more than 0.65 `voc`
  `jsc`.
- Stereochemistry and isotopes are ignored.
- The RingFormer paper trained on 1.3 million rows and tested on others, so its errors cannot be
  compared with these.""",
)


def load_data(folder: Path) -> Dataset:
    """Read the sample of the Clean Energy Project in its three splits."""
    return prepare(
        LabelledTable.read(str(folder / "osc/cepdb.csv.gz"), ColumnRequest()), scharber.TARGETS
    )


def with_physics(architecture: Architecture) -> Architecture:
    """Return the same network with the Scharber head."""
    head = replace(architecture.head, scharber=True)
    return replace(architecture, head=head, targets=len(scharber.TARGETS))


def teacher_architecture() -> Architecture:
    """Return the teachers' network, which is wider than the student's."""
    return with_physics(fast_ringformer(width=64, layers=4, head_width=256, virtual_node=True))


def _kept(path: Path, make: Callable[[], bytes]) -> bytes:
    if not path.exists():
        path.with_suffix(".partial").write_bytes(make())
        path.with_suffix(".partial").replace(path)
    return path.read_bytes()


def trained(
    recipe: Recipe, train: Examples, valid: Examples, seed: int, work: Path, name: str
) -> Model:
    """Train a model, or take it from its checkpoint, and print its error."""
    model = recipe.train(train, valid, seed, Checkpoint(work / f"{name}.checkpoint"))
    report(name, predict(model, valid)[0], valid)
    return model


def report(name: str, values: Floats, valid: Examples) -> None:
    """Print the validation errors of PCE, HOMO and LUMO."""
    errors = np.nanmean(np.abs(values - valid.labels), axis=0)
    listed = ", ".join(
        f"{target} {e:.4f}" for target, e in zip(scharber.TARGETS[:3], errors, strict=False)
    )
    click.echo(f"{name}: validation MAE {listed}", err=True)


def teach(teachers: list[Model], examples: Examples) -> Floats:
    """Return the Scharber model of the teachers' mean levels, so that the six labels agree."""
    homo, lumo = np.mean([predict(teacher, examples)[0][:, 1:3] for teacher in teachers], axis=0).T
    physics = teachers[0].networks[0].head.physics
    assert isinstance(physics, scharber.Scharber)
    return physics.labels(homo, lumo)


def recombined(data: Dataset) -> bytes:
    """Return unions of halves of training molecules, one SMILES on each line."""
    train, valid, test = (
        part.smiles[:, 0].tolist() for part in (data.train, data.valid, data.test)
    )
    domain = fit_domain(train, valid)
    found = analogues(
        train, RECOMBINED, FUSED_SHARE, lambda b: domain.check(b) == 0, train + valid + test
    )
    return "\n".join(found).encode()


def student_examples(data: Dataset, work: Path) -> Examples:
    """Return the training split, and the recombined molecules with the teachers' labels."""
    recipe = Recipe(teacher_architecture(), TEACHER_SCHEDULE)
    teachers = [
        trained(recipe, data.train, data.valid, seed, work, f"teacher_{seed}")
        for seed in range(TEACHERS)
    ]
    report("teachers together", teach(teachers, data.valid), data.valid)
    made = Examples.of([_kept(work / "recombined.smi", lambda: recombined(data)).decode().split()])
    labels = _kept(work / "recombined.float32", lambda: teach(teachers, made).tobytes())
    return data.train + Examples(
        made.smiles, np.frombuffer(labels, np.float32).reshape(len(made), -1)
    )


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True)
@click.option("--work", type=click.Path(path_type=Path), required=True)
@click.option("--width", default=32, show_default=True, help="Of the student.")
@click.option("--layers", default=4, show_default=True, help="Of the student.")
def main(data_folder: Path, output: Path, work: Path, width: int, layers: int) -> None:
    """Run the recipe."""
    with reporting():
        check_destination(output)
        work.mkdir(parents=True, exist_ok=True)
        data = load_data(data_folder)
        recipe = Recipe(with_physics(fast_ringformer(width, layers, 4 * width)), STUDENT_SCHEDULE)
        examples, name = student_examples(data, work), f"student_{width}x{layers}"
        student = trained(recipe, examples, data.valid, 0, work, name)
        facts = {"train": len(data.train), "teachers": TEACHERS, "recombined": RECOMBINED}
        story = replace(STORY, data=STORY.data.format(**facts, width=width, layers=layers))
        save_model(student, data, story, output, UNITS)


if __name__ == "__main__":
    main()
