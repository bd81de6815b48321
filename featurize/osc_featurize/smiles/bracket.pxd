from osc_featurize.molecule.record cimport Molecule, Problem

cdef struct Bracket:
    int element
    int charge
    int hydrogens
    bint aromatic
    int length               # in characters, both brackets included

cdef Problem read_bracket(
    Molecule* m, const unsigned char* start, const unsigned char* end, Bracket* atom
) noexcept nogil
