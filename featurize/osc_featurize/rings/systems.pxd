from osc_featurize.molecule.record cimport Molecule, Problem

cdef int closed_path(const Molecule* m, int closure, short* bonds) noexcept nogil
cdef Problem find_ring_systems(Molecule* m) noexcept nogil
