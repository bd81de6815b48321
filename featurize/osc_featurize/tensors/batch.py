"""What featurizing gives: the tensors, and what the reader learnt of each molecule."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from osc_featurize.molecule.problems import describe
from osc_featurize.tensors import layout

FACTS = np.dtype(
    [
        ("problem", np.int32),
        ("detail", np.int32),
        ("atoms", np.int32),
        ("fragments", np.int32),
        ("pi_system", np.int32),  # atoms in the largest; ENDLESS along a polymer's backbone
        ("conjugated_atoms", np.int32),  # in all systems of that size; for a polymer, in one unit
        ("chain_atoms", np.int32),  # saturated and acyclic, without the terminal ones
        ("radical", np.bool_),
        ("capped", np.bool_),
        ("native", np.bool_),
        ("polymer", np.bool_),
        ("fullerene", np.bool_),
        ("looks_capped", np.bool_),  # like a repeat unit with methyl or hydrogen ends
    ]
)
"""What the reader learns of each row. Only the current family knows of conjugation and polymers."""

ENDLESS = 30_000


@dataclass(frozen=True)
class Batch:
    """A batch has a row for each input. One that could not be read is a molecule without atoms."""

    tensors: layout.Tensors
    environment_keys: list[NDArray[np.uint64]]
    """For each radius, a key for each environment that is the same in every batch."""
    facts: NDArray[Any]
    messages: dict[int, str] = field(default_factory=dict)
    """The reasons of the unread rows whose problem has no fixed wording."""

    def __len__(self) -> int:
        return len(self.facts)

    @property
    def native(self) -> NDArray[np.bool_]:
        """Was the row read without RDKit's help?"""
        return self.facts["native"].astype(np.bool_)

    @property
    def valid(self) -> NDArray[np.bool_]:
        """Does the row have a molecule?"""
        return ~self.facts["problem"].astype(np.bool_)

    def problem(self, row: int) -> str | None:
        """Say why the row has no molecule, or return None if it has one."""
        problem, detail = self.facts[["problem", "detail"]][row].item()
        return self.messages.get(row, describe(problem, detail)) if problem else None

    @property
    def elements(self) -> NDArray[np.int32]:
        """This is the atomic number of each of the batch's atom types."""
        return self.environment_keys[0].astype(np.uint8).astype(np.int32)

    @property
    def ring_counts(self) -> NDArray[np.intp]:
        """This is each molecule's number of ring nodes."""
        return np.asarray((self.tensors["molecule_rings"] > 0).sum(axis=0)[: len(self)])

    def without_tensors(self) -> Batch:
        """Return only what the reader learnt of the rows, which takes little memory."""
        return Batch({}, [], self.facts, self.messages)

    def widen(self, radius: int, values: NDArray[Any]) -> NDArray[Any]:
        """Give each largest environment the value of the one of this radius at its centre."""
        for larger in range(radius + 1, layout.RADIUS + 1):
            values = values.take(self.tensors[f"centres_{larger}"])
        return values

    def reduce_atoms(self, operation: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        """Combine over each molecule's atoms a value given for each largest environment."""
        return self.reduce_nodes(operation, values.take(self.tensors["atom_environment"]))

    def reduce_nodes(self, operation: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        """Combine a value given for each atom node. Zero must be neutral to the operation."""
        for table in ("group_atoms", "molecule_groups"):
            values = operation.reduce(gather(values, self.tensors[table]), dtype=values.dtype)
        return values[: len(self)]

    def members(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the row and the node of every atom of every molecule, in the order written."""
        groups = self.tensors["molecule_groups"].T
        rows, slots = np.nonzero(groups)
        nodes = self.tensors["group_atoms"].T[groups[rows, slots] - 1]
        group_of_atom, _ = np.nonzero(nodes)
        return rows[group_of_atom], nodes[nodes > 0].astype(np.intp) - 1


def gather(values: NDArray[Any], table: NDArray[np.int32]) -> NDArray[Any]:
    """Return the values that a table refers to, as [slots, rows], with zeros in its empty slots."""
    return np.concatenate((np.zeros(1, values.dtype), values)).take(table)


def concatenate(batches: list[Batch]) -> Batch:
    """Return one batch of all the batches' rows."""
    if len(batches) == 1:
        return batches[0]
    by_radius = zip(*(batch.environment_keys for batch in batches), strict=True)
    starts = np.cumsum([0, *map(len, batches)]).tolist()
    return Batch(
        layout.concatenate([batch.tensors for batch in batches]),
        [np.concatenate(keys) for keys in by_radius],
        np.concatenate([batch.facts.view(np.uint8) for batch in batches]).view(FACTS),
        {
            start + row: message
            for start, batch in zip(starts, batches, strict=False)
            for row, message in batch.messages.items()
        },
    )
