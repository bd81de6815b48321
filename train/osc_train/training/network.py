"""Learns a table by training a network's weights."""

import torch

from osc_screen.model.manifest import Manifest
from osc_train.data.examples import Examples
from osc_train.evaluation.comparison import Comparison, compare
from osc_train.evaluation.questions import MODEL, Question
from osc_train.fit.cross_validation import cross_validate
from osc_train.fit.fitting import Recipe
from osc_train.fit.hardware import best_device
from osc_train.networks.model import Model
from osc_train.publish.packaging import save_model
from osc_train.training.run import Run


def train_network(run: Run, recipe: Recipe) -> tuple[Manifest, dict[str, Comparison]]:
    """Train, cross-validate if the data have folds, save, and compare with the baselines."""
    data, seed = run.data, run.options.seed
    story = run.announce(f"{recipe.schedule.epochs} epochs on {best_device()}", recipe.start)
    with run.checkpoints(recipe) as kept:

        def without(fold: int, seen: Examples) -> Model:
            run.say(f"cross-validating: fold {fold + 1}")
            return recipe.train(seen, seed=seed, checkpoint=kept.root / f"fold{fold}")

        held_out = None if data.folds is None else cross_validate(data.train, data.folds, without)
        model = recipe.train(data.train, data.choosing, seed, kept.root)
        units = recipe.start.units(data.targets) if recipe.start else {}
        manifest = save_model(model, data, story, run.path, units, held_out=held_out)
    if data.folds is None:
        question = Question.of_split("test split", data.train, data.test)
    else:
        question = Question.of_folds("cross-validation", data.train, data.folds)
    if not question.trials:
        return manifest, {}
    by_method = {MODEL: [output.metrics for output in manifest.outputs]}
    by_method |= question.baselines(data.classifies, seed, torch.get_num_threads())
    return manifest, {question.title: compare(data.targets, by_method)}
