from osc_featurize.molecule.record cimport Molecule

cdef enum:    # in the order of layout.REACTING_GROUPS
    ALDEHYDE
    AMINE
    ACID
    ALKYNE
    ALKENE
    GROUP_KINDS

cdef int reacting_group(const Molecule* m, int index) noexcept nogil
cdef int choose_group(const float* counts) noexcept nogil
