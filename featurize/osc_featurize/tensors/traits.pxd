from osc_featurize.molecule.record cimport Molecule
from osc_featurize.tensors.conjugation cimport Conjugation


cdef bint is_fullerene(const Molecule* m) noexcept nogil
cdef bint looks_capped(const Molecule* m, const Conjugation* conjugation) noexcept nogil
