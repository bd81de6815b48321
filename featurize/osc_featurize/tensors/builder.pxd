from libc.stdint cimport int32_t, uint64_t

from osc_featurize.smiles.reader cimport Ends
from osc_featurize.tensors.environments cimport Environments
from osc_featurize.molecule.record cimport MAX_ATOMS, Molecule
from osc_featurize.tensors.ring_graph cimport RingGraph
from osc_featurize.tensors.tables cimport Groups, Table


cdef packed struct Facts:    # as batch.FACTS
    int32_t problem
    int32_t detail
    int32_t atoms
    int32_t fragments
    int32_t pi_system
    int32_t conjugated_atoms
    int32_t chain_atoms
    unsigned char radical
    unsigned char capped
    unsigned char native
    unsigned char polymer
    unsigned char fullerene
    unsigned char looks_capped


cdef class Builder:
    cdef Ends ends
    cdef bint merge
    cdef Environments environments
    cdef RingGraph ring_graph
    cdef Table atom_environment, atom_neighbours, atom_bond_kinds, atom_rings
    cdef Groups groups
    cdef int atoms
    cdef int32_t nodes[MAX_ATOMS]    # of the molecule in hand

    cdef int add(self, const Molecule* m, int row) except -1 nogil
    cdef int add_atom_level(self, const Molecule* m) except -1 nogil
    cdef void add_facts(self, const Molecule* m, Facts* facts) noexcept nogil
    cdef tuple take(self, int molecules)
