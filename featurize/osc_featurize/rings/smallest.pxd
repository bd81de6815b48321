from osc_featurize.molecule.record cimport Molecule, Problem

cdef Problem find_rings(Molecule* m) noexcept nogil
