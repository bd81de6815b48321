"""Adds a molecule's conjugation to the tensors that every family has."""

from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from osc_featurize.molecule.record cimport MAX_ATOMS, Molecule
from osc_featurize.smiles.reader cimport Ends
from osc_featurize.tensors.builder cimport Builder, Facts
from osc_featurize.tensors.conjugation cimport (
    MOLECULE_FEATURES, Conjugation, describe_molecule, find_conjugation,
)
from osc_featurize.tensors.tables cimport Groups, take_matrix
from osc_featurize.tensors.traits cimport is_fullerene, looks_capped


cdef class ConjugatedBuilder(Builder):
    """Builds the family in which a repeat unit is the infinite chain."""

    cdef Conjugation conjugation
    cdef Groups acyclic
    cdef vector[float] features

    def __cinit__(self, bint merge):
        self.ends = Ends.CLOSED
        self.acyclic = Groups(4)
        self.ring_graph.conjugation = &self.conjugation

    cdef int add(self, const Molecule* m, int row) except -1 nogil:
        cdef int32_t nodes[MAX_ATOMS]
        cdef int atom, count = 0
        find_conjugation(m, &self.conjugation)
        Builder.add(self, m, row)
        for atom in range(m.atom_count):
            nodes[count] = self.nodes[atom]
            count += (0 < self.conjugation.size[atom] == self.conjugation.largest) & (
                self.ring_graph.first[atom] < 0
            )
        self.acyclic.add(row, nodes, count)
        self.features.resize((row + 1) * MOLECULE_FEATURES)
        describe_molecule(&self.conjugation, &self.features[row * MOLECULE_FEATURES])
        return 0

    cdef void add_facts(self, const Molecule* m, Facts* facts) noexcept nogil:
        facts.conjugated_atoms = self.conjugation.main_atoms
        facts.pi_system = self.conjugation.largest
        facts.chain_atoms = self.conjugation.chain_atoms
        facts.polymer = m.backbone_bonds > 0
        facts.fullerene = is_fullerene(m)
        facts.looks_capped = looks_capped(m, &self.conjugation)

    cdef tuple take(self, int molecules):
        tensors, keys = Builder.take(self, molecules)
        atoms, groups = self.acyclic.take(molecules)
        tensors.update(
            pi_group_atoms=atoms,
            molecule_pi_groups=groups,
            molecule_conjugation=take_matrix(self.features, molecules, MOLECULE_FEATURES),
        )
        return tensors, keys
