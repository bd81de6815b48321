"""From osc-train's options and a table to a recipe."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from osc_screen.errors import ScreenError, WrongCall
from osc_train.data.dataset import Dataset
from osc_train.families import DEFAULT_FAMILY, FAMILIES
from osc_train.families.record import LARGE_TABLE
from osc_train.fit import presets
from osc_train.fit.fine_tuning import ENCODER, Start
from osc_train.fit.fitting import Recipe
from osc_train.fit.physics import physical

__all__ = ["TrainingOptions", "choose_recipe", "physical"]


@dataclass(frozen=True)
class TrainingOptions:
    """These are the user's choices of network and schedule. None leaves one to the program."""

    family: str | None = None
    preset: str | None = None
    members: int | None = None
    epochs: int | None = None
    seed: int = 0
    start: str | None = None
    encoder: Mapping[str, Any] = field(default_factory=dict)
    """Fields of the encoder's configuration that replace the preset's."""


def _from_preset(choices: TrainingOptions, data: Dataset) -> Recipe:
    family = choices.family or DEFAULT_FAMILY.name
    recipe = presets.choose(family, choices.preset, len(data.train), len(data.inputs) == 2)
    if foreign := choices.encoder.keys() - vars(recipe.architecture.encoder).keys():
        raise ScreenError(f"the {family} network has no {min(foreign).replace('_', ' ')}")
    try:
        return replace(recipe, architecture=recipe.architecture.with_encoder(choices.encoder))
    except ValueError as error:
        raise ScreenError(str(error)) from error


def choose_recipe(choices: TrainingOptions, data: Dataset) -> Recipe:
    """Start from the model that the user names, from the pre-trained encoder, or from nothing."""
    if choices.family not in (None, *FAMILIES):
        raise WrongCall(
            f"there is no network {choices.family!r}; choose from {', '.join(FAMILIES)}"
        )
    is_shaped = bool(choices.preset or choices.encoder)
    if choices.start and is_shaped:
        raise WrongCall("--from keeps that model's network; leave out --preset and its variants")
    suits_encoder = len(data.train) < LARGE_TABLE and choices.family in (None, DEFAULT_FAMILY.name)
    if choices.start or (suits_encoder and not is_shaped):
        start = Start.open(choices.start or ENCODER, data.targets, len(data.inputs))
        if choices.start:
            start.check_labels(data.targets, data.train.labels, data.classifies)
        else:
            start = start.encoder_only()
        recipe = presets.fine_tuning(start, len(data.train), len(data.inputs) == 2)
    else:
        recipe = _from_preset(choices, data)
    architecture, schedule = recipe.architecture, recipe.schedule
    family = FAMILIES[architecture.family]
    if choices.family not in (None, family.name):
        raise WrongCall(f"{choices.start} is no {choices.family} network; leave out --architecture")
    if family.is_for_cages and len(data.inputs) != 2:
        raise ScreenError(
            f"the {family.name} network takes pairs; the table needs two columns of SMILES"
        )
    architecture = replace(
        architecture,
        head=physical(architecture.head, data.targets, data.train.labels),
        targets=len(data.targets),
        classifies=data.classifies,
        members=choices.members or architecture.members,
    )
    schedule = replace(schedule, epochs=choices.epochs or schedule.epochs)
    return replace(recipe, architecture=architecture, schedule=schedule)
