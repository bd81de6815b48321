"""Names, sizes and meaning of the tensors: one layout for training, screening and attribution.

A *feature* tensor is float32, [rows, features]. A *vector* is int32, [rows], and counts from 0.
A *table* is int32, [slots, rows]; it counts from 1, and 0 marks an empty slot. Rows and slots of
zeros may be added to any tensor without changing a result.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

FEATURE_VERSION = 1
"""Changes whenever a molecule's tensors or environment keys do."""

RADIUS = 2
"""Of the largest atom environments that a batch shares between its atoms, in bonds."""

Tensors = dict[str, NDArray[Any]]


class Spec(NamedTuple):
    """A spec names a tensor's axes, and the axis whose rows its numbers point to."""

    rows: str
    slots: str | None = None
    refers_to: str | None = None

    @property
    def axes(self) -> tuple[str, ...]:
        """These are the names of the free sizes, which are a tensor's first axes."""
        return (self.slots, self.rows) if self.slots else (self.rows,)


def _environment_specs(radius: int) -> dict[str, Spec]:
    rows, inner, slots = f"environments_{radius}", f"environments_{radius - 1}", f"degree_{radius}"
    return {
        f"centres_{radius}": Spec(rows, refers_to=inner),
        f"neighbours_{radius}": Spec(rows, slots, inner),
        f"bond_kinds_{radius}": Spec(rows, slots),  # single, double, triple, aromatic, other
    }


LAYOUT: dict[str, Spec] = {
    "atom_types": Spec("environments_0"),
    **{k: v for radius in range(1, RADIUS + 1) for k, v in _environment_specs(radius).items()},
    "atom_environment": Spec("atoms", refers_to=f"environments_{RADIUS}"),
    "atom_neighbours": Spec("atoms", "atom_degree", "atoms"),
    "atom_bond_kinds": Spec("atoms", "atom_degree"),
    "atom_rings": Spec("atoms", "rings_per_atom", "rings"),
    "group_atoms": Spec("groups", "atoms_per_group", "atoms"),
    "molecule_groups": Spec("molecules", "groups_per_molecule", "groups"),
    "ring_types": Spec("ring_kinds"),
    "ring_type": Spec("rings", refers_to="ring_kinds"),
    "ring_atoms": Spec("rings", "ring_size", "atoms"),
    "ring_links": Spec("rings", "ring_degree", "links"),  # those that end at the ring
    "link_types": Spec("link_kinds"),
    "link_type": Spec("links", refers_to="link_kinds"),
    "link_source": Spec("links", refers_to="rings"),
    "link_target": Spec("links", refers_to="rings"),
    "link_atoms": Spec("links", "atoms_per_link", "atoms"),  # where it leaves its source
    # A molecule's row is also its virtual node, which these two join to each of its rings.
    "ring_molecule": Spec("rings", refers_to="molecules"),
    "molecule_rings": Spec("molecules", "rings_per_molecule", "rings"),
    # Only in the family ringformer-v2: the conjugation of each ring and molecule, and the atoms of
    # the main pi system that are in no ring.
    "ring_conjugation": Spec("ring_kinds"),
    "molecule_conjugation": Spec("molecules"),
    "pi_group_atoms": Spec("pi_groups", "atoms_per_pi_group", "atoms"),
    "molecule_pi_groups": Spec("molecules", "pi_groups_per_molecule", "pi_groups"),
    # Only in the cage family.
    "cage_features": Spec("atoms"),
    "backbone_features": Spec("atoms"),
    "reacting_groups": Spec("molecules"),
}
REACTING_GROUPS = ("aldehyde", "amine", "acid", "alkyne", "alkene")


def sizes_of(tensors: Mapping[str, NDArray[Any]]) -> dict[str, int]:
    """Return the size of each of the tensors' free axes."""
    return {
        axis: size
        for name, tensor in tensors.items()
        for axis, size in zip(LAYOUT[name].axes, tensor.shape, strict=False)
    }


def pad(tensors: Mapping[str, NDArray[Any]], sizes: Mapping[str, int]) -> Tensors:
    """Return the same batch at larger sizes."""
    padded = {}
    for name, tensor in tensors.items():
        free = [sizes[axis] for axis in LAYOUT[name].axes]
        padded[name] = np.zeros((*free, *tensor.shape[len(free) :]), tensor.dtype)
        padded[name][tuple(map(slice, tensor.shape))] = tensor
    return padded


def concatenate(parts: list[Tensors]) -> Tensors:
    """Return one batch of all the parts' molecules."""
    sizes = [sizes_of(part) for part in parts]
    joined = {}
    for name in parts[0]:
        spec = LAYOUT[name]
        pieces, offset = [], 0
        for part, size in zip(parts, sizes, strict=True):
            piece = part[name]
            if spec.refers_to:
                is_empty_slot = piece == 0 if spec.slots else False
                piece = np.where(is_empty_slot, piece, piece + offset)
                offset += size[spec.refers_to]
            if spec.slots:
                missing = max(other[spec.slots] for other in sizes) - len(piece)
                piece = np.pad(piece, ((0, missing), (0, 0)))
            pieces.append(piece)
        joined[name] = np.concatenate(pieces, axis=1 if spec.slots else 0)
    return joined
