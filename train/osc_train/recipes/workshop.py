"""The steps from the data folder to the bundled students, each of which is kept once it is made."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import click
import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from torch import nn

from osc_screen.writing.destination import write_whole
from osc_train.data.examples import Examples, Floats
from osc_train.fit.checkpoints import Checkpoint
from osc_train.fit.fingerprint import fingerprint
from osc_train.fit.fitting import Schedule
from osc_train.networks.model import Architecture, Model
from osc_train.recipes import students
from osc_train.recipes.analogues.library import broad_library
from osc_train.recipes.lessons import Lessons
from osc_train.recipes.tables import computed
from osc_train.recipes.tables.cells import Cells, read_cells
from osc_train.recipes.teachers.descriptions import Described
from osc_train.recipes.teachers.huckel import QUANTITIES, SCALES, Huckel
from osc_train.recipes.teachers.huckel_fitting import fit_huckel, run_huckel

HUCKEL_SCHEDULE = Schedule(epochs=24, batch_size=128, rate=6e-3, weight_decay=0.03)
LIBRARY_SIZE = 1_000_000
ENCODER_SCHEDULE = Schedule(epochs=4, batch_size=384, rate=6e-3, weight_decay=0.01)
LEVELS_SCHEDULE = Schedule(epochs=2, batch_size=384, rate=4e-3, weight_decay=0.01)
STUDENT_SCHEDULE = Schedule(epochs=3, batch_size=256, rate=4e-3, weight_decay=0.01)
BLEND_SCHEDULE = replace(STUDENT_SCHEDULE, epochs=2)
REVISION_SCHEDULE = Schedule(epochs=2, batch_size=256, rate=1.2e-3)
REVISION_ANALOGUES = 8000
ANALOGUES = 140_000
FOLD_ANALOGUES = 45_000
"""Of each role. The students that only measure a fold's error get fewer, to save time."""

ENCODER_OUTPUTS = {
    f"{scale}_{quantity}": SCALES.index(scale) * len(QUANTITIES) + QUANTITIES.index(quantity)
    for scale, (_, columns) in computed.TABLES.items()
    for quantity in columns
}
"""Each is a column of the Hückel teacher's that has labels."""

work_option = click.option(
    "--work",
    type=click.Path(path_type=Path),
    default="build/recipes",
    show_default=True,
    help="Where each finished step is kept. Changed code or data start afresh.",
)


class Workshop:
    """Makes the teachers and the students, and keeps them in a folder for the next run."""

    def __init__(self, data_folder: Path, work: Path) -> None:
        self.data_folder = data_folder
        self.folder = work / fingerprint(Path(__file__).parent, data_folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._lessons: tuple[int | None, Lessons] | None = None

    def _kept(self, name: str, make: Callable[[], bytes]) -> bytes:
        path = self.folder / name
        if not path.exists():
            click.echo(f"making {path}", err=True)
            write_whole(path, make())
        return path.read_bytes()

    def kept_array(self, name: str, make: Callable[[], Floats]) -> Floats:
        """Return an array that is made only once."""
        content = self._kept(
            f"{name}.safetensors", lambda: safetensors.numpy.save({"array": make()})
        )
        return np.asarray(safetensors.numpy.load(content)["array"])

    def _kept_weights(self, name: str, network: nn.Module, train: Callable[[], nn.Module]) -> None:
        content = self._kept(
            f"{name}.safetensors", lambda: safetensors.torch.save(train().state_dict())
        )
        network.load_state_dict(safetensors.torch.load(content))
        network.eval()

    @cached_property
    def cells(self) -> Cells:
        """All the published cells."""
        return read_cells(self.data_folder)

    @cached_property
    def huckel(self) -> Huckel:
        """The teacher of computed levels and absorption peaks. It sees no measured cell."""
        torch.manual_seed(0)
        teacher = Huckel()

        def train() -> Huckel:
            fit_huckel(teacher, computed.read_computed(self.data_folder, "train"), HUCKEL_SCHEDULE)
            return teacher

        self._kept_weights("huckel", teacher, train)
        return teacher

    @cached_property
    def library(self) -> list[str]:
        """Real materials and their analogues, and broad small chemistry, in random order."""

        def make() -> bytes:
            return "\n".join(broad_library(self.data_folder, self.cells, LIBRARY_SIZE)).encode()

        return self._kept("library.smi", make).decode().split()

    def _labelled_library(self) -> tuple[list[str], Floats, Floats]:
        """Return the materials that the Hückel teacher can solve, and its two results."""

        def make() -> bytes:
            values, orbitals = map(torch.from_numpy, run_huckel(self.huckel, self.library))
            return safetensors.torch.save({"values": values, "orbitals": orbitals})

        kept = safetensors.torch.load(self._kept("library.safetensors", make))
        rows = np.flatnonzero(~kept["values"][:, 0, 0].isnan().numpy())
        values, orbitals = (kept[name].numpy()[rows] for name in ("values", "orbitals"))
        return [self.library[row] for row in rows], values, orbitals

    def _student(
        self,
        name: str,
        architecture: Architecture,
        schedule: Schedule,
        lesson: Callable[[], tuple[Examples, Model | None]],
    ) -> Model:
        def train() -> Model:
            (examples, start), checkpoint = lesson(), Checkpoint(self.folder / f"{name}.checkpoint")
            click.echo(f"{name} learns from {len(examples):,} examples", err=True)
            return students.train_student(architecture, examples, schedule, checkpoint, start)

        model = Model(architecture)
        self._kept_weights(name, model, train)
        return model

    @cached_property
    def encoder(self) -> Model:
        """The student of the Hückel teacher, from which all the others start."""

        def lesson() -> tuple[Examples, None]:
            smiles, values, _ = self._labelled_library()
            labels = values.reshape(len(values), -1)[:, list(ENCODER_OUTPUTS.values())]
            return Examples.of([smiles], labels), None

        architecture = Architecture(students.ENCODER, students.HEAD, len(ENCODER_OUTPUTS))
        return self._student("encoder", architecture, ENCODER_SCHEDULE, lesson)

    def student(self, name: str, fold: int | None = None) -> Model:
        """Return `levels`, `acceptor`, `donor` or `blend`, from all cells or without one fold."""

        def lesson() -> tuple[Examples, Model]:
            if self._lessons is None or self._lessons[0] != fold:
                count = ANALOGUES if fold is None else FOLD_ANALOGUES
                self._lessons = fold, Lessons(self.huckel, self.cells.without_fold(fold), count)
            lessons = self._lessons[1]
            if name == "levels":
                # The library holds analogues of every material, so a fold's student goes without.
                more = Described.from_huckel(*self._labelled_library()) if fold is None else None
                return lessons.levels(more), self.encoder
            start = self.student("levels", fold)
            return lessons.blends() if name == "blend" else lessons.materials(name), start

        def revision() -> tuple[Examples, Model]:
            lessons = Lessons(self.huckel, self.cells.without_fold(fold), REVISION_ANALOGUES)
            draft = self._student(f"draft-{kept_as}", architecture, BLEND_SCHEDULE, lesson)
            return lessons.much_reported_blends(), draft

        kept_as = name if fold is None else f"{name}-without-fold-{fold}"
        architecture = students.architecture_of(name)
        if name == "blend":
            return self._student(kept_as, architecture, REVISION_SCHEDULE, revision)
        schedule = LEVELS_SCHEDULE if name == "levels" else STUDENT_SCHEDULE
        return self._student(kept_as, architecture, schedule, lesson)
