"""Hückel matrices for a batch of molecules, and their frontier orbitals.

Each pi system has a matrix of its own. A polymer's endless system has two, with the bond that
closes its unit positive and negative: these are the centre and the edge of the Brillouin zone,
where its bands begin and end.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from osc_featurize import Featurizer, Texts
from osc_featurize.tensors.layout import Tensors
from osc_featurize.tensors.pi_systems import list_pi_systems

SMALLEST_SYSTEM = 4
MINOR_SYSTEM, MAJOR_SYSTEM = 7, 14
"""Beside a system of the second size, one of the first, such as a phenyl group, sets no level."""
PADDING_STEP = 4
FAR_ABOVE = 50.0
"""The energy of a padding site, in units of the hopping."""
MIXED_ORBITALS = 5
MIXING_ENERGY = 0.03
"""Orbitals this close to the frontier are mixed into it, so that a crossing makes no jump."""


def huckel_tensors(smiles: Sequence[str], featurizer: Featurizer) -> Tensors:
    """Return the featurizer's tensors, and those that describe the matrices.

    A *site* is a row of a matrix, and a *hop* joins two sites. The matrices are sorted by size, so
    that those of one padded size can be solved together. A molecule that is not conjugated, or has
    an odd number of electrons in a system that counts, gets no matrix.
    """
    texts = Texts.of(smiles)
    batch = featurizer.batch(texts)
    atoms, bonds = list_pi_systems(texts.data, texts.offsets)
    molecule, node, leader, electrons, is_endless = atoms.T.astype(np.int64)
    leaders, system, sizes = np.unique(leader, return_inverse=True, return_counts=True)
    filled, unpaired = np.divmod(np.bincount(system, electrons).astype(np.int64), 2)
    owner, endless = molecule[leaders], is_endless[leaders] > 0
    is_minor = (sizes <= MINOR_SYSTEM) & (batch.facts["pi_system"][owner] >= MAJOR_SYSTEM)
    counts = endless | ((sizes >= SMALLEST_SYSTEM) & ~is_minor)
    is_open = counts & ((unpaired > 0) | (filled == 0) | (filled >= sizes))
    counts &= ~np.isin(owner, owner[is_open])

    solved = np.concatenate((np.flatnonzero(counts), np.flatnonzero(counts & endless)))
    is_zone_edge = np.arange(len(solved)) >= counts.sum()
    order = sizes[solved].argsort(kind="stable")
    solved, is_zone_edge = solved[order], is_zone_edge[order]
    site_matrix, site_atom, site_row = _members(system, solved)
    hop_matrix, hop_bond, _ = _members(system[bonds[:, 0]], solved, len(sizes))
    row_of_atom = np.zeros(len(atoms), np.int64)
    row_of_atom[site_atom] = site_row
    first_site = np.cumsum(sizes[solved]) - sizes[solved]
    hops = bonds[hop_bond].astype(np.int64)
    elements = batch.widen(0, batch.elements)[batch.tensors["atom_environment"]]
    return batch.tensors | {
        "matrix_molecule": owner[solved],
        "matrix_size": sizes[solved],
        "matrix_filled": filled[solved],
        "matrix_endless": endless[solved],
        "site_matrix": site_matrix,
        "site_row": site_row,
        "site_atom": node[site_atom],
        "site_element": elements[node[site_atom]].astype(np.int64),
        "site_electrons": electrons[site_atom].clip(0, 2),
        "hop_sites": (first_site[hop_matrix, None] + row_of_atom[hops[:, :2]]).T.copy(),
        "hop_kind": 2 * (hops[:, 2] - 1) + hops[:, 3],  # the order, and whether it is in a ring
        "hop_sign": np.where(is_zone_edge[hop_matrix] & (hops[:, 4] > 0), -1, 1).astype(np.float32),
    }


def _members(
    system: np.ndarray, solved: np.ndarray, systems: int = 0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """List each matrix's atoms or bonds: the matrix, the item, and its rank in the matrix."""
    counts = np.bincount(system, minlength=systems)
    own = counts[solved]
    matrix = np.repeat(np.arange(len(solved)), own)
    rank = np.arange(len(matrix)) - (np.cumsum(own) - own)[matrix]
    first = (np.cumsum(counts) - counts)[solved]
    return matrix, system.argsort(kind="stable")[first[matrix] + rank], rank


@torch.no_grad()
def frontier_orbitals(tensors: Mapping[str, Tensor], energies: Tensor, hoppings: Tensor) -> Tensor:
    """Return [sites, 2, MIXED_ORBITALS]: the coefficients of the HOMO's orbitals and the LUMO's.

    The squares add up to one for each level. No gradient passes, which would be unstable where
    levels are degenerate; a level's own gradient needs none (the Hellmann-Feynman theorem).
    """
    padded = (tensors["matrix_size"] + PADDING_STEP - 1) // PADDING_STEP * PADDING_STEP
    matrix, row = tensors["site_matrix"], tensors["site_row"]
    row_start = (padded.square().cumsum(0) - padded.square())[matrix] + row * padded[matrix]
    start, end = tensors["hop_sites"]
    cells = energies.new_zeros(int(padded.square().sum()))
    cells[row_start + row] = energies - FAR_ABOVE
    cells.index_add_(0, row_start[start] + row[end], hoppings)
    cells.index_add_(0, row_start[end] + row[start], hoppings)

    sizes, counts = torch.unique_consecutive(padded, return_counts=True)
    blocks = torch.split(cells, (sizes.square() * counts).tolist())
    steps = torch.arange(MIXED_ORBITALS, device=cells.device)
    steps = torch.stack((-1 - steps, steps))
    found = []
    for size, block, filled in zip(
        sizes.tolist(), blocks, torch.split(tensors["matrix_filled"], counts.tolist()), strict=True
    ):
        block = block.view(-1, size, size)
        block.diagonal(dim1=1, dim2=2).add_(FAR_ABOVE)
        levels, vectors = torch.linalg.eigh(block)
        wanted = filled[:, None, None] + steps
        numbers = wanted.clamp(0, size - 1).flatten(1)
        own = levels.gather(1, numbers).view_as(wanted)
        distance = torch.where(wanted == numbers.view_as(wanted), (own - own[..., :1]).abs(), 9.0)
        weights = torch.softmax(-distance / MIXING_ENERGY, dim=2).sqrt().flatten(1)
        chosen = vectors.gather(2, numbers[:, None].expand(-1, size, -1)) * weights[:, None]
        found.append(chosen.flatten(0, 1))
    places = (padded.cumsum(0) - padded)[matrix] + row
    return torch.cat(found)[places].view(-1, 2, MIXED_ORBITALS)
