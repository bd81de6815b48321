"""Replays campaigns of experiments, to count the rounds until a device among the best 1%.

    python -m bench.accuracy.campaigns DATA

A campaign starts from 30 devices, none of them among the best 1%, and adds ten a round. After
each round the model is fitted again as osc-train would, from the encoder, and not from `blend`,
which has learnt the published blends. The devices are the published blends with their measured
PCE, or 3,000 planned devices of a generated lab, which are measured with noise.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import torch
from numpy.typing import NDArray

from bench.accuracy.sheets import Lab, Numbers
from bench.measuring import print_table
from osc_featurize import Texts
from osc_screen.model.conditions import encode_conditions
from osc_screen.suggest.choosing import Floats, choose
from osc_screen.suggest.likeness import Likeness
from osc_train.data.conditions import learn_conditions
from osc_train.fit.lab import LabLearner
from osc_train.recipes.tables.cells import read_cells

FIRST_DEVICES, DEVICES_A_ROUND, MOST_ROUNDS = 30, 10, 40
PLANNED_DEVICES = 3000

Rows = NDArray[np.intp]


class Campaign(NamedTuple):
    """These are all the devices that a campaign could make."""

    learner: LabLearner
    likeness: Likeness
    measured: Numbers
    is_best: NDArray[np.bool_]


Strategy = Callable[[Campaign, Rows, np.random.Generator], Rows]


def at_random(campaign: Campaign, done: Rows, rng: np.random.Generator) -> Rows:
    """Pick any devices that were not made yet."""
    others = np.setdiff1d(np.arange(len(campaign.measured)), done)
    return rng.choice(others, DEVICES_A_ROUND, replace=False)


def by_top(campaign: Campaign, done: Rows, _rng: np.random.Generator) -> Rows:
    """Pick the devices of the highest predicted PCE, of those not made yet."""
    scores, _ = _predict(campaign, done)
    return (-scores).argsort(kind="stable")[:DEVICES_A_ROUND]


def by_suggest(campaign: Campaign, done: Rows, _rng: np.random.Generator) -> Rows:
    """Pick as --suggest does, with every device taken to be in domain or merely new."""
    return choose(*_predict(campaign, done), campaign.likeness, DEVICES_A_ROUND).rows


def _predict(campaign: Campaign, done: Rows) -> tuple[Floats, Floats]:
    scores, errors = campaign.learner.predict(done, campaign.measured[done])
    scores[done] = -np.inf
    return scores, errors


STRATEGIES = {"random": at_random, "--top": by_top, "--suggest": by_suggest}


def rounds_needed(campaign: Campaign, strategy: Strategy, seed: int) -> int:
    """Return the round in which one of the best devices is made, or MOST_ROUNDS + 1."""
    rng = np.random.default_rng(seed)
    done = rng.choice(np.flatnonzero(~campaign.is_best), FIRST_DEVICES, replace=False)
    for number in range(1, MOST_ROUNDS + 1):
        done = np.append(done, strategy(campaign, done, rng))
        if campaign.is_best[done].any():
            return number
    return MOST_ROUNDS + 1


def _campaign(
    smiles: list[list[str]], cells: dict[str, list[str]], measured: Numbers, true: Numbers
) -> Campaign:
    vectors = np.empty((len(true), 0), np.float32)
    if cells:
        vectors = encode_conditions(learn_conditions(cells), cells)
    likeness = Likeness([Texts.of(column) for column in smiles], vectors)
    return Campaign(LabLearner(smiles, cells), likeness, measured, true >= np.quantile(true, 0.99))


def published(data: Path, seeds: range) -> Iterator[Campaign]:
    """Yield the campaign of the published blends, once for each seed."""
    blends = read_cells(data).blends()
    pce = blends.labels[:, 0].astype(float)
    yield from [_campaign(blends.smiles.T.tolist(), {}, pce, pce)] * len(seeds)


def generated(seeds: range) -> Iterator[Campaign]:
    """Yield a campaign in another generated lab for each seed."""
    for seed in seeds:
        lab, rng = Lab.generate(seed), np.random.default_rng([seed, PLANNED_DEVICES])
        devices = lab.devices(PLANNED_DEVICES, rng)
        smiles = [devices["donor"], devices["acceptor"]]
        cells = {name: devices[name] for name in lab.conditions}
        yield _campaign(smiles, cells, lab.measure(devices, rng), lab.true_pce(devices))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--seeds", default=20, show_default=True)
@click.option("--first-seed", default=0, help="The settings were chosen on seeds from 100 on.")
def main(data: Path, seeds: int, first_seed: int) -> None:
    """Print the median and the mean number of rounds for each way to choose."""
    torch.set_num_threads(1)
    own = range(first_seed, first_seed + seeds)
    table = []
    for title, campaigns in (("published", published(data, own)), ("generated", generated(own))):
        rounds = np.array(
            [
                [rounds_needed(campaign, strategy, seed) for strategy in STRATEGIES.values()]
                for seed, campaign in zip(own, campaigns, strict=True)
            ]
        )
        figures = [f"{np.median(column):g} ({column.mean():.1f})" for column in rounds.T]
        table.append({"devices": title} | dict(zip(STRATEGIES, figures, strict=True)))
    print_table(f"Rounds until one of the best 1%: median (mean) of {seeds} seeds", table)


if __name__ == "__main__":
    main()
