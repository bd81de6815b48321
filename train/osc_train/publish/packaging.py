"""From a trained network to a folder that screens: calibration, domain, export, test and card."""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from osc_featurize import featurize
from osc_screen import Screener
from osc_screen.model.domain import Domain
from osc_screen.model.learnt import pack_learnt
from osc_screen.model.manifest import Manifest, Output, usual_direction
from osc_screen.predict.reactions import REACTIONS, reaction_of
from osc_train.data.dataset import Dataset
from osc_train.data.examples import Examples
from osc_train.evaluation.calibration import fit_interval, fit_sharpness
from osc_train.evaluation.scores import Evaluation
from osc_train.families import FAMILIES
from osc_train.fit import cross_validation
from osc_train.fit.cross_validation import HeldOut
from osc_train.networks.model import Model
from osc_train.networks.running import predict
from osc_train.publish.card import Story
from osc_train.publish.domain_fitting import fit_domains
from osc_train.publish.writing import Assessment, write_folder


def known_reactions(model: Model, examples: Examples) -> dict[str, str]:
    """Return the reactions that a cage model has seen, each with no note; else nothing."""
    if not FAMILIES[model.architecture.family].is_for_cages:
        return {}
    distinct, rows = np.unique(examples.smiles.astype(str), return_inverse=True)
    batch = featurize(distinct, model.encoder.family)
    groups = batch.tensors["reacting_groups"].astype(int).tolist()
    seen = {reaction_of(groups[a], groups[b]) for a, b in rows.reshape(-1, 2).tolist()}
    return {name: "" for name in REACTIONS if name in seen}


def calibrate_probabilities(model: Model, valid: Examples) -> None:
    """Temper a classifier's probabilities, in place, to suit these examples."""
    model.vote.sharpness.fill_(1)
    model.vote.sharpness.fill_(fit_sharpness(predict(model, valid)[0], valid.labels))


def target_outputs(data: Dataset, units: Mapping[str, str]) -> list[Output]:
    """Describe the targets as outputs, which have no intervals and no metrics yet."""
    outputs = []
    for name, labels in zip(data.targets, data.train.labels.T, strict=True):
        output = Output(name, kind="class", better=usual_direction(name))
        if not data.classifies:
            scale = float(np.nanstd(labels, dtype=np.float64)) or 1.0
            decimals = max(4, 3 - math.floor(math.log10(scale)))
            unit = units.get(name, data.units.get(name, ""))
            output = replace(output, kind="value", unit=unit, decimals=decimals)
        outputs.append(output)
    return outputs


def new_manifest(
    model: Model,
    data: Dataset,
    story: Story,
    outputs: list[Output],
    domains: list[Domain],
    reactions: dict[str, str],
) -> Manifest:
    """Return the manifest of a model that has yet to be exported."""
    return Manifest(
        story.summary.partition("\n")[0],
        model.encoder.family,
        data.inputs,
        outputs,
        domains,
        model.encoder.merge_atoms,
        model.architecture.to_json(),
        reactions,
        conditions=data.conditions,
    )


def _with_intervals(
    outputs: Sequence[Output], found: HeldOut, examples: Examples, is_ok: NDArray[np.bool_]
) -> list[Output]:
    """Only rows in domain get intervals, so only they calibrate them."""
    columns = zip(
        found.values[is_ok].T, found.spreads[is_ok].T, examples.labels[is_ok].T, strict=True
    )
    return [
        replace(output, interval=fit_interval(*own)) if output.kind == "value" else output
        for output, own in zip(outputs, columns, strict=True)
    ]


def _assess_by_folds(
    outputs: Sequence[Output], data: Dataset, held_out: HeldOut, is_ok: NDArray[np.bool_]
) -> Assessment:
    assert data.folds is not None
    outputs = _with_intervals(outputs, held_out, data.train, is_ok)
    found = cross_validation.scores(held_out, data.train.labels, data.folds, data.classifies, is_ok)
    return Assessment(
        [replace(output, metrics=own) for output, own in zip(outputs, found, strict=True)],
        f"By cross-validation, over all the folds. Held out, {is_ok.mean():.1%} of the rows "
        "would be `ok`:",
    )


def _assess_by_splits(screener: Screener, data: Dataset) -> Assessment:
    said = screener.run(data.calibrating.inputs())
    found = HeldOut(said.values, said.spread)
    outputs = _with_intervals(said.manifest.outputs, found, data.calibrating, said.verdicts.is_ok)
    if not data.test:
        return Assessment(outputs, "There was no test split.")
    said = screener.run(data.test.inputs())
    said = replace(said, manifest=replace(said.manifest, outputs=outputs))
    tested = Evaluation.of(said, data.test.labels)
    return Assessment(
        [replace(output, metrics=tested.metrics(at)) for at, output in enumerate(outputs)],
        f"On the test split, of which {tested.is_ok.mean():.1%} is `ok`:",
    )


def save_model(
    model: Model,
    data: Dataset,
    story: Story,
    path: Path,
    units: Mapping[str, str] | None = None,
    reaction_notes: Mapping[str, str] | None = None,
    held_out: HeldOut | None = None,
    environments: bool = True,
    learnt: Sequence[Sequence[str]] | None = None,
    domains: tuple[list[Domain], NDArray[np.bool_]] | None = None,
) -> Manifest:
    """Calibrate a copy of the model, fit its domain, test it, and write its folder.

    Args:
        model: It stays as it is.
        data: Without folds, `data.calibrating` sets the intervals and `data.test` only reports.
        story: What the card says beside the figures.
        path: The new folder.
        units: The outputs' units, by name.
        reaction_notes: For a cage model, reactions whose rows get a note.
        held_out: The cross-validated predictions, which data with folds need.
        environments: Should the domain ask that the atoms' surroundings are familiar?
        learnt: A column of SMILES for each role, if the model learnt from more than `data.train`.
        domains: What to use in place of the result of `fit_domains`.
    """
    model = copy.deepcopy(model)
    if data.classifies and held_out:
        model.vote.sharpness.mul_(fit_sharpness(held_out.values, data.train.labels))
    elif data.classifies:
        calibrate_probabilities(model, data.calibrating)
    reactions = known_reactions(model, data.train) | dict(reaction_notes or {})
    # Cage precursors vary without end; what makes one usable is its reacting groups.
    asks_environments = environments and not reactions
    by_role, is_ok = domains or fit_domains(data, asks_environments, model.encoder.family)
    outputs = target_outputs(data, units or {})
    manifest = new_manifest(model, data, story, outputs, by_role, reactions)

    def assess(screener: Screener) -> Assessment:
        if held_out and data.folds is not None:
            return _assess_by_folds(outputs, data, held_out, is_ok)
        return _assess_by_splits(screener, data)

    keys = pack_learnt(learnt or data.train.smiles.T.tolist())
    return write_folder(model, manifest, data, story, path, keys, assess)
