"""The domains of the bundled models of measured values."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from osc_featurize import Featurizer, Texts
from osc_screen.model.domain import Domain, Role, encode_keys
from osc_screen.molecules import molecule
from osc_train.data.dataset import Dataset
from osc_train.data.examples import Examples
from osc_train.publish.domain_fitting import SIZE_MARGIN, batches_of, fit_domain, fit_domains
from osc_train.recipes.analogues.library import analogues_of, from_spaces
from osc_train.recipes.tables.cells import NO_FOLD, ROLES, Cells, folds_of

SMALLEST_PI_SYSTEM = 10
"""Naphthalene's and bithiophene's. Anything smaller absorbs only far in the ultraviolet."""

SMALLEST_ABSORBER = 20
"""All but one in a hundred published donors and acceptors have a larger pi system."""

LARGEST_BARE_SYSTEM, LEAST_CHAIN_SHARE = 36, 0.1
"""Smaller molecules can be evaporated. Larger ones need side chains to be processed at all."""

LEAST_POLYMER_CHAIN_SHARE = 0.45
"""Nine in ten published polymers have more. A screen would otherwise favour butyl chains."""

ROLE_MARGIN = 0.3
"""In logits. A material that could be either is vouched for as neither."""

LEVELS_ELEMENTS = "B C N O F Si P S Cl Zn Ge Se Br Te I".split()
"""The library has a few more, but only through analogues of one or two published materials."""

FEWEST_WITH_ELEMENT = 5
DOMAIN_ANALOGUES = 15_000
WEIGHT_UNITS = 100
LIBRARY_SAMPLE = 120_000

_LOST_DOUBLE_BOND = Chem.MolFromSmarts(
    "[CX4H1;$([x3]-[CX4H1;x3]),$([R](@[#6]=O)(@[X3,X2])!@[CX4])]"
)
_COMPLAINTS = {
    "donor": "more like the published acceptors than the donors",
    "acceptor": "more like the published donors than the acceptors",
}


def _environment_shares(smiles: Sequence[str]) -> tuple[sparse.csr_array, NDArray[np.uint64]]:
    """Return each environment's count over a material's conjugated atoms, and the columns' keys."""
    batch = Featurizer().batch(Texts.of(smiles))
    rows, nodes = batch.members()
    environments = batch.tensors["atom_environment"][nodes]
    keys = [
        batch.widen(radius, own)[environments] for radius, own in enumerate(batch.environment_keys)
    ]
    distinct, columns = np.unique(np.concatenate(keys), return_inverse=True)
    rows = np.tile(rows, len(keys))
    shares = 1 / np.maximum(batch.facts["conjugated_atoms"], 1)[rows]
    return sparse.csr_array((shares, (rows.astype(np.int32), columns.astype(np.int32)))), distinct


def fit_roles(donors: Sequence[str], acceptors: Sequence[str]) -> dict[str, Role]:
    """Return, for each role, the same logistic regression with its own side positive."""
    shares, keys = _environment_shares([*donors, *acceptors])
    is_acceptor = np.arange(len(donors) + len(acceptors)) >= len(donors)
    # Small donors are few, and are the ones that look like acceptors, so they count twice.
    emphasis = [1 if "*" in smiles else 2 for smiles in donors] + [1] * len(acceptors)
    fitted = LogisticRegression(alpha=0.01, max_iter=1000).fit(shares, is_acceptor, emphasis)
    weights = np.round(WEIGHT_UNITS * fitted.coef_[0]).astype(int)
    counts = np.abs(weights) > 0.1 * WEIGHT_UNITS
    return {
        role: Role(
            _COMPLAINTS[role],
            encode_keys(keys[counts]),
            (sign * weights[counts]).tolist(),
            WEIGHT_UNITS * (sign * float(fitted.intercept_[0]) - ROLE_MARGIN),
        )
        for role, sign in zip(ROLES, (-1, 1), strict=True)
    }


def role_domains(cells: Cells) -> dict[str, Domain]:
    """Return the domain of the donors and that of the acceptors, which `blend` has too."""
    materials = {}
    for role in ROLES:
        examples = cells.materials(role)
        materials[role] = examples[~np.isnan(examples.labels[:, 0])]
    roles = fit_roles(*(examples.smiles[:, 0].tolist() for examples in materials.values()))
    return {role: _role_domain(role, materials[role], roles[role]) for role in ROLES}


def _without_rare_elements(materials: Examples) -> Examples:
    """One or two materials, some of them mistyped, do not teach what an element does."""
    batch = Featurizer().batch(Texts.of(materials.smiles[:, 0]))
    elements = batch.widen(0, batch.elements)
    has_rare = np.zeros(len(materials), np.bool_)
    for element in np.unique(elements):
        holders = batch.reduce_atoms(np.maximum, (elements == element).astype(np.int32)) > 0
        if holders.sum() < FEWEST_WITH_ELEMENT:
            has_rare |= holders
    return materials[~has_rare]


@cache
def _is_mistyped(smiles: str) -> bool:
    """Some tables lose the double bond in a fused core, or the one before an end group."""
    return bool(molecule(smiles).HasSubstructMatch(_LOST_DOUBLE_BOND))


def _familiar_surroundings(name: str, smiles: list[str]) -> str:
    """Return the keys of each atom with its neighbours, in materials like the learnt ones."""
    learnt = smiles + analogues_of(smiles, DOMAIN_ANALOGUES, unusual=0.1).smiles
    learnt += from_spaces(name, DOMAIN_ANALOGUES)
    return encode_keys(np.concatenate([batch.environment_keys[1] for batch in batches_of(learnt)]))


def _role_domain(name: str, materials: Examples, role: Role) -> Domain:
    materials = _without_rare_elements(materials)
    materials = materials[[not _is_mistyped(smiles) for smiles in materials.smiles[:, 0]]]
    smiles = materials.smiles[:, 0].tolist()
    sizes = np.concatenate([batch.facts["atoms"] for batch in batches_of(smiles)])
    folds, none = folds_of(smiles), materials[:0]
    folds[folds == NO_FOLD] = np.resize(
        np.unique(folds[folds != NO_FOLD]), (folds == NO_FOLD).sum()
    )
    [domain], _ = fit_domains(Dataset(["smiles"], [], materials, none, none, False, [], folds))
    return replace(
        domain,
        max_atoms=round(np.quantile(sizes, 0.99) * (1 + SIZE_MARGIN)),  # a few giants teach little
        strict_radius=1,
        strict_keys=_familiar_surroundings(name, smiles),
        broken_backbones=False,
        min_pi_system=SMALLEST_ABSORBER,
        largest_bare_system=LARGEST_BARE_SYSTEM,
        min_chain_share=LEAST_CHAIN_SHARE,
        min_polymer_chain_share=LEAST_POLYMER_CHAIN_SHARE,
        role=role,
    )


def levels_domain(library: Sequence[str], held_out: Sequence[str]) -> Domain:
    """Return the domain of a sample of the library, which is in random order."""
    domain = fit_domain(library[:LIBRARY_SAMPLE], held_out)
    elements = [element for element in domain.elements if element in LEVELS_ELEMENTS]
    return replace(domain, elements=elements, min_pi_system=SMALLEST_PI_SYSTEM)


def is_inside(domains: Sequence[Domain], examples: Examples) -> NDArray[np.bool_]:
    """Tell which examples have every molecule inside its role's domain."""
    codes = [
        np.concatenate([domain.check(batch) for batch in batches_of(column.tolist())])
        for domain, column in zip(domains, examples.smiles.T, strict=True)
    ]
    return np.asarray(~np.any(codes, axis=0))
