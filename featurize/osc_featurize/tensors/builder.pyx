"""Builds the three-level tensors that layout.py describes, molecule by molecule."""

from libc.string cimport memset

from osc_featurize.tensors.descriptors cimport atom_type, bond_kind

import numpy as np

from osc_featurize.tensors.layout import RADIUS

cdef class Builder:
    """A builder collects molecules into the tensors of one batch.

    With `merge`, atoms of equal environments are one node, and have no atom-level tables.
    """

    def __cinit__(self, bint merge):
        self.merge, self.ends = merge, Ends.CAPPED
        self.environments = Environments(RADIUS)
        self.ring_graph = RingGraph()
        self.atom_environment, self.atom_rings = Table(), Table()
        self.atom_neighbours, self.atom_bond_kinds = Table(), Table()
        self.groups = Groups(8)

    cdef int add(self, const Molecule* m, int row) except -1 nogil:
        cdef uint64_t types[MAX_ATOMS]
        cdef int atom
        self.ring_graph.select(m)
        for atom in range(m.atom_count):
            types[atom] = atom_type(&m.atoms[atom], self.ring_graph.ring_counts[atom])
        self.environments.describe(m, types)
        self.environments.number_all(m, self.nodes)
        if not self.merge:
            self.add_atom_level(m)
        self.ring_graph.add(m, row, self.nodes)
        return self.groups.add(row, self.nodes, m.atom_count)

    cdef void add_facts(self, const Molecule* m, Facts* facts) noexcept nogil:
        """Sets the facts that only this family learns of the molecule that it has just added."""

    cdef int add_atom_level(self, const Molecule* m) except -1 nogil:
        cdef short filled[MAX_ATOMS]
        cdef int atom, half, ring, member, source, degree = 1, first = self.atoms
        cdef int32_t* environments = self.atom_environment.claim(1, first, m.atom_count)
        for atom in range(m.atom_count):
            environments[atom] = self.nodes[atom]
            self.nodes[atom] = first + atom
            degree = max(degree, m.atoms[atom].degree)
        cdef int32_t* neighbours = self.atom_neighbours.claim(degree, first, m.atom_count)
        cdef int32_t* kinds = self.atom_bond_kinds.claim(degree, first, m.atom_count)
        memset(filled, 0, m.atom_count * sizeof(short))
        for half in range(2 * m.bond_count):
            atom = m.target[half ^ 1]
            neighbours[filled[atom] * self.atom_neighbours.room + atom] = first + m.target[half] + 1
            kinds[filled[atom] * self.atom_bond_kinds.room + atom] = bond_kind(m.order[half >> 1])
            filled[atom] += 1
        memset(filled, 0, m.atom_count * sizeof(short))
        for ring in range(self.ring_graph.count):
            source = self.ring_graph.source[ring]
            for member in range(m.ring_start[source], m.ring_start[source + 1]):
                atom = m.ring_atoms[member]
                self.atom_rings.put(filled[atom], first + atom, self.ring_graph.rings + ring + 1)
                filled[atom] += 1
        self.atoms += m.atom_count
        return 0

    cdef tuple take(self, int molecules):
        """Returns the tensors, and the keys of the environments at each radius."""
        tensors = {}
        keys = self.environments.take(tensors)
        atoms = len(keys[RADIUS]) if self.merge else self.atoms
        group_atoms, molecule_groups = self.groups.take(molecules)
        tensors.update(
            atom_environment=(
                np.arange(atoms, dtype=np.int32) if self.merge
                else self.atom_environment.take_vector(atoms)
            ),
            atom_neighbours=self.atom_neighbours.take(atoms),
            atom_bond_kinds=self.atom_bond_kinds.take(atoms),
            atom_rings=self.atom_rings.take(atoms),
            group_atoms=group_atoms,
            molecule_groups=molecule_groups,
        )
        self.ring_graph.take(tensors, molecules)
        self.atoms = 0
        return tensors, keys
