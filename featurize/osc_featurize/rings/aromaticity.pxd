from osc_featurize.molecule.record cimport Molecule

cdef void aromatize(Molecule* m) noexcept nogil
