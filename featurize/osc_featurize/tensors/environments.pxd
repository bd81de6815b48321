cimport cython
from libc.stdint cimport int32_t, uint64_t

from osc_featurize.molecule.record cimport MAX_ATOMS, Molecule
from osc_featurize.tensors.tables cimport Numbering, Table


@cython.final
cdef class Environments:
    cdef int radius
    cdef Environments inner    # one bond smaller; None at radius 0
    cdef Numbering numbering
    cdef Table centres, neighbours, bond_kinds
    cdef uint64_t keys[MAX_ATOMS]    # of the molecule in hand

    cdef void describe(self, const Molecule* m, const uint64_t* atom_types) noexcept nogil
    cdef int add(self, const Molecule* m, int atom) except -1 nogil
    cdef int number_all(self, const Molecule* m, int32_t* numbers) except -1 nogil
    cdef list take(self, dict tensors)

    cdef inline int number(self, const Molecule* m, int atom) except -1 nogil:
        cdef int found = self.numbering.find(self.keys[atom])
        return found if found >= 0 else self.add(m, atom)
