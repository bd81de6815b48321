"""Which model scores a space, and which role each side of a pair has in it."""

from collections import Counter

import numpy as np

from osc_featurize import Texts
from osc_screen.design.space import Space
from osc_screen.errors import ScreenError, WrongCall
from osc_screen.model.inputs import Inputs
from osc_screen.model.manifest import Manifest
from osc_screen.predict.roles import SAMPLE, partner_role
from osc_screen.predict.selection import Selection
from osc_screen.screener import Screener


def model_for(space: Space, screener: Screener) -> Screener:
    """Return what auto means for a space, and refuse a model that takes other rows."""
    is_pair = len(space.sides) == 2
    own = space.bundled.model if space.bundled else None
    if is_pair:
        screener = screener.for_pairs("cage" if own == "cage" else "blend")
    elif own:
        screener = screener.for_pairs(own)
    if is_pair and not screener.manifest.is_pair:
        raise WrongCall(f"these designs are pairs, and {screener.name} is no pair model like blend")
    if screener.manifest.is_pair and not is_pair:
        roles = " and ".join(screener.manifest.inputs)
        raise WrongCall(f"{screener.name} takes {roles}; name the partners with --with")
    return screener


def second_sides_role(space: Space, manifest: Manifest) -> int:
    """Return the partner's role: as a bundled space says, or else as the model does."""
    first, second = space.sides
    if first.role and first.role == second.role:
        raise WrongCall(f"both spaces make {first.role}s; give partners of the other role")
    if first.role in manifest.inputs:
        return 1 - manifest.inputs.index(first.role)
    if second.role in manifest.inputs:
        return manifest.inputs.index(second.role)
    return partner_role(manifest, *_sample(space))


def commonest_model(space: Space, auto: Screener, selection: Selection) -> str:
    """Return the model that auto gives most designs to, of those that can rank them."""
    predictions = auto.run(Inputs(_sample(space)))
    usable = predictions.has_prediction
    outputs = {output.column for output in auto.manifest.outputs}
    for name in outputs.intersection(selection.completed(auto.manifest).columns):
        usable = usable & ~np.isnan(predictions.column(name))
    counts = Counter(predictions.models[at] for at in predictions.model_numbers[usable].tolist())
    if not counts:
        why = predictions.verdicts.of_row(0).note or "its model does not give that column"
        raise ScreenError(
            f"no bundled model can rank a sample of these designs (the first: {why}); "
            "choose another column with --by, or a model with --model"
        )
    return str(counts.most_common(1)[0][0])


def _sample(space: Space) -> list[Texts]:
    return space.smiles(space.without_unused(space.random(SAMPLE, np.random.default_rng(0))))
