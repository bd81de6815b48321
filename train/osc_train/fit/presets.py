"""The recipes that osc-train offers: a family's preset, or fine-tuning a trained encoder."""

import math
from dataclasses import replace

from osc_screen.errors import WrongCall
from osc_train.families import FAMILIES
from osc_train.families.cage import FAST_CAGE, PAPER_CAGE
from osc_train.families.ringformer import fast_ringformer
from osc_train.families.schedule import Schedule, muon_schedule
from osc_train.fit.fine_tuning import Start
from osc_train.fit.fitting import Recipe

__all__ = ["FAST_CAGE", "PAPER_CAGE", "choose", "fast_ringformer", "fine_tuning"]

NOISY_TABLE = 2000
FEWEST_STEPS = 250


def fine_tuning(start: Start, examples: int, is_pair: bool) -> Recipe:
    """Return a short recipe. Small tables are mostly measured, so a long one learns noise."""
    if examples < NOISY_TABLE:
        epochs = max(30, math.ceil(FEWEST_STEPS / math.ceil(examples / 64)))
        schedule = Schedule(epochs, 64, 2e-3, "adam")
    else:
        usual = muon_schedule(examples)
        schedule = replace(usual, epochs=30, rate=usual.rate / 2)
    if start.keeps_head:
        schedule = replace(schedule, rate=schedule.rate / 4)
    return Recipe(start.architecture(is_pair), schedule, start)


def choose(family: str, name: str | None, examples: int, is_pair: bool) -> Recipe:
    """Return the recipe of a family's preset, or without a name that of its first."""
    presets = FAMILIES[family].presets
    if name and name not in presets:
        raise WrongCall(f"{family} has no preset {name!r}; choose from {', '.join(presets)}")
    architecture, schedule = presets[name or next(iter(presets))](examples)
    width = architecture.pair_width or 2 * architecture.encoder.width
    return Recipe(replace(architecture, pair_width=width if is_pair else 0), schedule)
