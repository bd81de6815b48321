from osc_featurize.molecule.record cimport Atom, Molecule, Problem

cdef int usual_valence(const Atom* atom) noexcept nogil
cdef Problem fill_valences(Molecule* m) noexcept nogil
