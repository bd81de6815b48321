"""Fits a model's networks to labelled examples."""

import copy
import math
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from tqdm import tqdm

from osc_screen.errors import ScreenError
from osc_train.data.examples import Examples
from osc_train.evaluation.metrics import log_loss
from osc_train.families.schedule import Schedule
from osc_train.fit.checkpoints import Checkpoint, State, under, with_prefix
from osc_train.fit.fine_tuning import Start
from osc_train.fit.hardware import best_device, threads_for
from osc_train.fit.stepper import Stepper
from osc_train.networks.head import Regressor
from osc_train.networks.model import Architecture, Model, Network
from osc_train.networks.running import featurized, predict

__all__ = ["Recipe", "Schedule", "best_device", "fit", "validation_error"]

VALIDATIONS = 20
MOST_VALIDATED = 20_000


def validation_error(network: Network, valid: Examples) -> float:
    """Return the log loss, or the absolute error in units of each target's standard deviation."""
    values, _ = predict(network, valid)
    if isinstance(network.head, Regressor):
        return float(np.nanmean(np.abs(values - valid.labels) / network.head.scale.cpu().numpy()))
    return log_loss(values, valid.labels)


def fit(
    network: Network,
    train: Examples,
    valid: Examples,
    schedule: Schedule,
    seed: int,
    checkpoint: Checkpoint,
) -> None:
    """Train on the network's device, and leave it with the weights that did best on `valid`.

    With no such examples the last weights stay.
    """
    rng = np.random.default_rng(seed)
    steps_per_epoch = math.ceil(len(train) / schedule.batch_size)
    steps = schedule.epochs * steps_per_epoch
    batches = (
        rows
        for _ in range(schedule.epochs)
        for rows in np.array_split(rng.permutation(len(train)), steps_per_epoch)
    )
    stepper = Stepper(network.train(), schedule.optimizer, schedule.weight_decay)
    valid = valid.sample(MOST_VALIDATED)
    count = min(VALIDATIONS, schedule.epochs * len(train) // (4 * len(valid)) + 1) if valid else 1
    checks = set(np.linspace(0, steps, count + 1).round().astype(int).tolist())
    done, best_error, best = 0, math.inf, State()
    if state := checkpoint.load():
        stepper.restore(state)
        done, best_error, best = int(state["step"]), float(state["error"]), under("best", state)
    remaining = featurized(network, train, islice(batches, done, None))
    rates = islice(schedule.rates(steps), done, None)
    with tqdm(initial=done, total=steps, unit="step", disable=None, leave=False) as bar:
        for step, batch in enumerate(remaining, start=done + 1):
            stepper(batch, next(rates))
            bar.update()
            if step in checks:
                error = validation_error(network, valid or train[: schedule.batch_size])
                if error < best_error:
                    best_error, best = error, copy.deepcopy(network.state_dict())
                    bar.set_postfix(error=f"{error:.4f}")
            if step == steps or checkpoint.is_due:
                error_so_far = torch.tensor(best_error, dtype=torch.float64)
                progress = {"step": torch.tensor(step), "error": error_so_far}
                checkpoint.save(stepper.state() | with_prefix("best", best) | progress)
    if not best:
        raise ScreenError("training diverged; look for labels that are far off the others")
    network.load_state_dict(best)


@dataclass(frozen=True)
class Recipe:
    """A recipe says which network to train, how, and from which weights."""

    architecture: Architecture
    schedule: Schedule
    start: Start | None = None

    def train(
        self,
        train: Examples,
        valid: Examples | None = None,
        seed: int = 0,
        checkpoint: Checkpoint | None = None,
    ) -> Model:
        """Return a new model, whose members differ in their seeds.

        `valid` chooses which weights are kept, so it must not also calibrate the intervals.
        """
        torch.manual_seed(seed)
        model, device = Model(self.architecture), best_device()
        for member, network in enumerate(model.networks):
            network.head.adapt(train.labels)
            if self.start:
                self.start.prepare(network, member, train)
            network.mixed_precision = device.type == "cuda" and torch.cuda.is_bf16_supported(False)
            kept, own_seed = (checkpoint or Checkpoint()) / str(member), 1000 * seed + member
            torch.manual_seed(own_seed)
            with threads_for(self.architecture.encoder.width, device):
                fit(network.to(device), train, valid or train[:0], self.schedule, own_seed, kept)
        return model.to(device).eval()
