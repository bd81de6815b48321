"""From a corrected model to its folder, which keeps what the model before it knew."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from osc_screen.model.domain import Domain
from osc_screen.model.folder import LEARNT, ModelFolder
from osc_screen.model.learnt import pack_learnt
from osc_screen.model.manifest import Interval, Manifest, Output
from osc_train.data.dataset import Dataset
from osc_train.data.examples import Examples
from osc_train.evaluation.comparison import Comparison
from osc_train.evaluation.questions import MODEL, NEW_CONDITIONS
from osc_train.fit.frozen import Frozen
from osc_train.networks.model import Model
from osc_train.publish.card import Story
from osc_train.publish.domain_fitting import Flags, batches_of, fit_domains, widened
from osc_train.publish.packaging import known_reactions, new_manifest, target_outputs
from osc_train.publish.writing import Assessment, write_folder

AS_GIVEN = Interval(0, 1)
"""A correction's spread is the half-width already."""


@dataclass(frozen=True)
class Scope:
    """This is what a new model vouches for, and the model whose scope it took over, if any."""

    family: str
    domains: list[Domain]
    reactions: dict[str, str]
    held_out_is_ok: Flags
    """With folds: would each training row have been in the domain, had its fold been left out?"""
    earlier: ModelFolder | None

    def admits(self, examples: Examples) -> Flags:
        """Tell for each example whether its molecules are in the domains."""
        return _admits(self.domains, self.family, examples)


def _admits(domains: Sequence[Domain], family: str, examples: Examples) -> Flags:
    is_ok = np.ones(len(examples), np.bool_)
    for domain, column in zip(domains, examples.smiles.T, strict=True):
        codes = [domain.check(batch) for batch in batches_of(column.tolist(), family)]
        is_ok &= np.concatenate([np.empty(0, np.int32), *codes]) == 0
    return is_ok


def fit_scope(model: Model, data: Dataset, earlier: ModelFolder | None) -> Scope:
    """Fit the domains to the data, or widen an earlier model's to take in the data's molecules."""
    family, reactions = model.encoder.family, known_reactions(model, data.train)
    is_ok = np.ones(len(data.train), np.bool_)
    if earlier is None:
        domains, held_out = fit_domains(data, not reactions, family)
        return Scope(family, domains, reactions, is_ok if data.folds is None else held_out, None)

    def wider(seen: Examples) -> list[Domain]:
        pairs = zip(earlier.manifest.domains, seen.smiles.T, strict=True)
        return [widened(domain, column.tolist(), family) for domain, column in pairs]

    for fold in () if data.folds is None else np.unique(data.folds):
        own = data.folds == fold
        is_ok[own] = _admits(wider(data.train[~own]), family, data.train[own])
    # A reaction's note says that it rests on no labels of its own, which the new ones change.
    return Scope(family, wider(data.train), earlier.manifest.reactions | reactions, is_ok, earlier)


def learnt_keys(data: Dataset, earlier: ModelFolder | None) -> bytes:
    """Return the keys of the training rows, and the earlier model's if it has any."""
    has_record = earlier and (LEARNT in earlier.manifest.checksums or earlier.own_table())
    before = earlier.learnt_keys() if earlier and has_record else None
    return pack_learnt(data.train.smiles.T.tolist(), data.train.conditions, before)


def _metrics(name: str, errors: Mapping[str, Comparison]) -> dict[str, float]:
    """Return the last question's metrics, and those for new conditions under a prefix."""
    by_question = {title: comparison[name][MODEL] for title, comparison in errors.items()}
    for_conditions = by_question.get(NEW_CONDITIONS, {})
    last = list(by_question.values())[-1] if by_question else {}
    return last | {f"new_conditions_{key}": value for key, value in for_conditions.items()}


def save_corrected(
    model: Model,
    frozen: Frozen,
    data: Dataset,
    story: Story,
    path: Path,
    scope: Scope,
    is_calibrated: Sequence[bool],
    errors: Mapping[str, Comparison],
) -> Manifest:
    """Write the folder. Its outputs are the targets, and then the earlier model's other ones."""
    outputs: list[Output] = []
    for at, output in enumerate(target_outputs(data, {})):
        if frozen.earlier and at in frozen.shared:
            before = frozen.earlier[frozen.shared[at]]
            output = replace(output, unit=before.unit, better=before.better)
        interval = AS_GIVEN if is_calibrated[at] and output.kind == "value" else None
        outputs.append(replace(output, interval=interval, metrics=_metrics(output.name, errors)))
    outputs += [replace(kept, interval=kept.interval and AS_GIVEN) for kept in frozen.kept_outputs]

    method = f"The targets' errors are for: {list(errors)[-1]}." if errors else "None are known."
    if data.folds is not None and data.folds.any():
        method += f" Held out, {scope.held_out_is_ok.mean():.1%} of the materials would be `ok`."
    if scope.earlier and frozen.kept_outputs:
        method += f" The other outputs' errors are those that {scope.earlier.name} reports."
    manifest = new_manifest(model, data, story, outputs, scope.domains, scope.reactions)
    keys = learnt_keys(data, scope.earlier)
    return write_folder(
        model, manifest, data, story, path, keys, lambda _: Assessment(outputs, method)
    )
