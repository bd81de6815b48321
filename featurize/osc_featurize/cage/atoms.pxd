from osc_featurize.molecule.record cimport Molecule

cpdef enum:
    CAGE_FEATURES = 120

cdef void describe_atoms(const Molecule* m, float* features) noexcept nogil
