"""What every way of training is given."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from osc_train.data.dataset import Dataset
from osc_train.fit.checkpoints import Checkpoints
from osc_train.fit.fine_tuning import Start
from osc_train.fit.fitting import Recipe
from osc_train.fit.options import TrainingOptions
from osc_train.publish.card import Story


@dataclass(frozen=True)
class Run:
    """A run turns one dataset into one model folder."""

    data: Dataset
    options: TrainingOptions
    table_name: str
    path: Path
    resume: bool
    say: Callable[[str], None]

    def announce(self, method: str, start: Start | None) -> Story:
        """Tell the user what is about to be learnt and how, and return the same for the card."""
        data, limits = self.data, ""
        sizes = f"{len(data.train):,} examples"
        if data.valid or data.test:
            sizes = f"{len(data.train):,} training, {len(data.valid):,} validation"
            sizes += f" and {len(data.test):,} test examples"
        if start:
            method += f", starting from {start.folder.name}"
        names = ", ".join(data.targets)
        self.say(f"learning {names} by {method}: {sizes}")
        if start and self.options.start:
            limits = (
                f"If {start.folder.name} has learnt any of these molecules, as the bundled models "
                "have most published ones, the errors for new materials may be too small and "
                "their intervals too narrow."
            )
            self.say(limits)
        inputs = " and ".join(data.inputs)
        if data.conditions:
            inputs += f", under {', '.join(condition.name for condition in data.conditions)}"
        return Story(
            f"Predicts {names} from {inputs}.",
            f"{sizes} from `{self.table_name}`, by {method}, with seed {self.options.seed}. "
            "The network is described in `manifest.json`.",
            limits=limits,
        )

    def checkpoints(self, recipe: Recipe) -> Checkpoints:
        """Open the run's checkpoints, and say whether there was anything to resume."""
        identity = (recipe, self.options.seed, self.data.train, self.data.valid)
        kept = Checkpoints.beside(self.path, identity, self.resume)
        if self.resume:
            self.say(
                "resuming" if kept.resumed else "there is nothing to resume, so starting afresh"
            )
        return kept
