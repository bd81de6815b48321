"""Chooses how a table is learnt: by a network's weights, by a correction, or by both."""

from osc_screen.model.manifest import Manifest
from osc_train.data.dataset import FEWEST_TO_SPLIT
from osc_train.data.replicates import material_numbers
from osc_train.evaluation.comparison import Comparison
from osc_train.fit.options import choose_recipe
from osc_train.training.correction import train_correction, train_network_and_correction
from osc_train.training.network import train_network
from osc_train.training.run import Run


def train_and_save(run: Run) -> tuple[Manifest, dict[str, Comparison]]:
    """Write the run's folder, and return its manifest and its errors for each question."""
    data = run.data
    recipe = choose_recipe(run.options, data)
    start = recipe.start
    has_few_materials = material_numbers(data.train + data.valid).max() + 1 < FEWEST_TO_SPLIT
    needs_correction = bool(data.conditions or (start and start.keeps_outputs))
    if not needs_correction:
        return train_network(run, recipe)
    if start and has_few_materials:
        return train_correction(run, start)
    return train_network_and_correction(run, recipe)
