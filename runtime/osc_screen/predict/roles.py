"""Which molecules have which role in a pair model."""

import numpy as np

from osc_featurize import Smiles, Texts, featurize
from osc_screen.errors import ScreenError
from osc_screen.model.domain import Reason, reason_of
from osc_screen.model.manifest import Manifest
from osc_screen.predict.reactions import reaction_of
from osc_screen.reading.labels import LabelledTable

SAMPLE = 500
CLEAR_LEAD = 0.5
"""Roles are turned round only if that suits the molecules better by this much, out of four."""


def partner_role(manifest: Manifest, smiles: Smiles, partners: Smiles) -> int:
    """Return the role of the molecules given by --with: the second, unless they suit the first.

    `smiles` are some of the molecules that they are paired with, and may be none.
    """
    own, theirs = _leaning(manifest, smiles), _leaning(manifest, partners)
    return 0 if theirs - own > CLEAR_LEAD else 1


def _leaning(manifest: Manifest, smiles: Smiles) -> float:
    """Say how much better the molecules suit the first role than the second, from -2 to 2."""
    batch = featurize(Texts.of(smiles).slice(0, SAMPLE), manifest.family)
    if not batch.valid.any():
        return 0.0
    if manifest.reactions:
        groups = batch.tensors["reacting_groups"][: len(batch)]
        first, second = ((groups == count).any(axis=1).astype(int) for count in (3, 2))
    else:
        codes = [domain.check(batch) for domain in manifest.domains]
        first, second = ((own == 0).astype(int) - (reason_of(own) == Reason.ROLE) for own in codes)
    return float((first - second)[batch.valid].mean())


def check_roles(manifest: Manifest, table: LabelledTable) -> None:
    """Refuse a table of pairs whose two columns are mostly the wrong way round for the model."""
    if not manifest.is_pair or len(table.smiles_columns) != 2 or not len(table.records):
        return
    step = len(table.records) // SAMPLE + 1
    batches = [featurize(column[::step], manifest.family) for column in table.smiles]
    if manifest.reactions:
        first, second = (batch.tensors["reacting_groups"].astype(int).tolist() for batch in batches)
        swapped = np.array([bool(reaction_of(b, a)) for a, b in zip(first, second, strict=True)])
    else:
        pairs = zip(manifest.domains, batches, strict=True)
        reasons = [reason_of(domain.check(batch)) for domain, batch in pairs]
        swapped = (np.array(reasons) == Reason.ROLE).any(axis=0)
    if swapped.mean() > 0.5:
        first_role, second_role = manifest.inputs
        one, two = (table.records.schema.names[at] for at in table.smiles_columns)
        raise ScreenError(
            f"in {table.name}, {one!r} looks like the {second_role} and {two!r} like the "
            f"{first_role}; call those columns {second_role} and {first_role}"
        )
