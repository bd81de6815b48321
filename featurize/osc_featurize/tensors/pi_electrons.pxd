from osc_featurize.molecule.record cimport Molecule

cdef void count_electrons(const Molecule* m, signed char* electrons) noexcept nogil
