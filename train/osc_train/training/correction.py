"""Learns a table as a correction to a frozen model: its conditions, or what fine-tuning adds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from osc_screen.model.manifest import Manifest
from osc_train.data.dataset import Dataset
from osc_train.data.replicates import material_numbers
from osc_train.data.splits import material_folds
from osc_train.evaluation.comparison import Comparison, compare, describe
from osc_train.evaluation.metrics import classification, regression
from osc_train.evaluation.questions import MODEL, NEW_MATERIALS, START, Question
from osc_train.fit import correction_trials
from osc_train.fit.correction_trials import Answers
from osc_train.fit.fine_tuning import Start
from osc_train.fit.fitting import Recipe
from osc_train.fit.frozen import Frozen
from osc_train.fit.hardware import best_device
from osc_train.networks.corrected import CorrectedModel
from osc_train.publish.card import Story
from osc_train.publish.corrected import fit_scope, save_corrected
from osc_train.training.run import Run

MOST_FOR_A_SHIFT = 2000
Result = tuple[Manifest, dict[str, Comparison]]


def train_correction(run: Run, start: Start) -> Result:
    """Correct a starting model or the pre-trained encoder, and cross-validate that."""
    data, options = run.data, run.options
    if options.epochs or options.members:
        run.say("--epochs and --ensemble have no effect here, as no network is trained")
    if not data.is_valid_given:  # no weights have to be chosen, so those rows can be learnt
        data = replace(data, train=data.train + data.valid, valid=data.valid[:0])
    if data.folds is None:
        data = replace(data, folds=material_folds(data.train, options.seed)[0])
    assert data.folds is not None
    run = replace(run, data=data)
    story = run.announce("a Gaussian process on a frozen network", start)
    frozen = Frozen.of(start, data.targets, len(data.inputs))
    known = Question.of_new_conditions(data.train, options.seed)
    new = Question.of_folds(NEW_MATERIALS, data.train, data.folds)
    return _correct(run, story, frozen, start if start.keeps_outputs else None, known, new)


def train_network_and_correction(run: Run, recipe: Recipe) -> Result:
    """Train a network on a table of many materials, and then a correction.

    A model that is fine-tuned stays whole, and answers for molecules that are unlike the table's.
    Each question has one trial, whose rows the network never sees.
    """
    data, seed = run.data, run.options.seed
    if data.folds is not None:  # a network that is trained once needs held-out rows instead
        held_out = data.folds == data.folds.max() if data.folds.any() else data.folds < 0
        data = replace(data, train=data.train[~held_out], valid=data.train[held_out], folds=None)
        run = replace(run, data=data)
    method = f"{recipe.schedule.epochs} epochs on {best_device()} and a Gaussian process"
    story = run.announce(method, recipe.start)
    known = Question.of_new_conditions(data.train, seed)
    known = replace(known, trials=known.trials[:1])
    unseen = np.isin(np.arange(len(data.train)), known.held_out)
    with run.checkpoints(recipe) as kept:
        network = recipe.train(data.train[~unseen], data.choosing, seed, kept.root).cpu()
        new = Question.of_split(NEW_MATERIALS, data.train, data.calibrating)
        if (start := recipe.start) and start.keeps_outputs:
            frozen = replace(Frozen.of(start, data.targets, len(data.inputs)), retrained=network)
            return _correct(run, story, frozen, start, known, new)
        model = CorrectedModel.of(network, len(data.inputs), uses_head=True)
        frozen = Frozen(model, data.targets, {at: at for at in range(len(data.targets))})
        return _correct(run, story, frozen, None, known, new)


def _correct(
    run: Run, story: Story, frozen: Frozen, start: Start | None, known: Question, new: Question
) -> Result:
    """`start` is the model that was fine-tuned, if the new one is to cover its materials too."""
    data = run.data
    if start and not data.classifies:
        _point_out_shifts(run, frozen, start)
    scope = fit_scope(frozen.model, _distinct_materials(data), start.folder if start else None)
    is_ok = scope.admits(new.examples[new.held_out])
    if data.folds is not None:  # the final domain has seen these rows
        is_ok = scope.held_out_is_ok[material_numbers(data.train)][new.held_out]
    of_known = Answers.to(known, frozen, data.classifies)
    of_new = replace(Answers.to(new, frozen, data.classifies), is_ok=is_ok)
    correction = frozen.fit(frozen.encode(data.train), data.train.labels, data.classifies)
    is_calibrated = correction_trials.calibrate(correction, of_known, of_new)

    errors = {}
    for question, answers in ((known, of_known), (new, of_new)):
        if question.trials:
            own = correction_trials.score(answers, of_known, of_new, data.classifies)
            errors[question.title] = _comparison(run, frozen, question, own)
    if (question := Question.of_split("test split", data.train, data.test)).trials:
        own = correction_trials.score_test_split(correction, frozen, data, scope.admits(data.test))
        errors[question.title] = _comparison(run, frozen, question, own)
    story = replace(story, results=f"## Beside the baselines\n\n{describe(errors)}")
    model = frozen.corrected(correction)
    manifest = save_corrected(model, frozen, data, story, run.path, scope, is_calibrated, errors)
    return manifest, errors


def _point_out_shifts(run: Run, frozen: Frozen, start: Start) -> None:
    """Say so if the labels seem to be on a scale of their own, which fine-tuning does not adopt."""
    rows = run.data.train.sample(MOST_FOR_A_SHIFT)
    before = frozen.encode(rows).values.numpy()
    for at, source in frozen.shared.items():
        name, misses = run.data.targets[at], rows.labels[:, at] - before[:, source]
        if np.isnan(misses).all() or abs(np.nanmean(misses)) <= np.nanstd(misses):
            continue
        model = start.folder.name
        run.say(
            f"{name} differs from what {model} predicts by {np.nanmean(misses):+.2g} on average. "
            f"Materials unlike yours keep the values of {model}; to put them all on your own "
            "scale, leave out --from."
        )


def _distinct_materials(data: Dataset) -> Dataset:
    """Keep one row of each molecule or pair, so that no material counts by its devices."""
    _, first = np.unique(material_numbers(data.train), return_index=True)
    folds = data.folds[first] if data.folds is not None and data.folds.any() else None
    return replace(data, train=data.train[first], folds=folds)


def _comparison(
    run: Run, frozen: Frozen, question: Question, own: Sequence[dict[str, float]]
) -> Comparison:
    data = run.data
    baselines = question.baselines(data.classifies, run.options.seed, torch.get_num_threads())
    comparison = compare(data.targets, {MODEL: own} | baselines)
    if frozen.earlier:
        before = frozen.encode(question.examples[question.held_out]).values.numpy()
        score = classification if data.classifies else regression
        for at, source in frozen.shared.items():
            comparison[data.targets[at]][START] = score(before[:, source], question.labels[:, at])
    return comparison
