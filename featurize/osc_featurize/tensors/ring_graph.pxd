cimport cython
from libc.stdint cimport int32_t, uint64_t

from osc_featurize.molecule.record cimport MAX_ATOMS, MAX_RING_NODE, RING_ROOM, Molecule
from osc_featurize.tensors.conjugation cimport Conjugation
from osc_featurize.tensors.tables cimport Numbering, Table

cdef struct Membership:
    short ring
    short following    # the atom's next membership, or -1


@cython.final
cdef class RingGraph:
    cdef Numbering ring_types, link_types
    cdef Table ring_type, ring_atoms, ring_links, ring_molecule, molecule_rings
    cdef Table link_type, link_source, link_target, link_atoms
    cdef int rings, links    # in the batch, before the molecule in hand

    # The molecule in hand.
    cdef const Conjugation* conjugation    # NULL in a family that does not describe it
    cdef int count
    cdef short source[RING_ROOM]    # each ring node's number in the record
    cdef short degree[RING_ROOM]
    cdef uint64_t ring_counts[MAX_ATOMS]
    cdef short first[MAX_ATOMS]     # membership, or -1
    cdef Membership memberships[RING_ROOM * MAX_RING_NODE]
    cdef const int32_t* nodes       # each atom's row in the batch

    cdef void select(self, const Molecule* m) noexcept nogil
    cdef int add(self, const Molecule* m, int row, const int32_t* nodes) except -1 nogil
    cdef int add_link(self, int source, int target) except -1 nogil
    cdef int link_fused(self, const Molecule* m) except -1 nogil
    cdef int link_across(self, int start, int end, uint64_t chain) except -1 nogil
    cdef int link_chains(self, const Molecule* m) except -1 nogil
    cdef take(self, dict tensors, int molecules)
