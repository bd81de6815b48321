from osc_featurize.molecule.record cimport Molecule, Problem

cdef Problem scan(Molecule* m, const unsigned char* text, Py_ssize_t length) noexcept nogil
