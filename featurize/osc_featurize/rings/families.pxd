from osc_featurize.molecule.record cimport Molecule, Problem

cdef Problem find_ring_families(
    Molecule* m, int system, const short* bonds, int bond_count
) noexcept nogil
