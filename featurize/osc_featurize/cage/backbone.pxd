from osc_featurize.molecule.record cimport Molecule

cpdef enum:
    BACKBONE_FEATURES = 32

cdef void describe_backbone(
    const Molecule* m, const int* sites, int site_count, float* features
) noexcept nogil
