from osc_featurize.molecule.record cimport ATOM_ROOM, BOND_ROOM, Molecule, Problem

cdef struct Matching:
    int bond_count
    short bonds[BOND_ROOM]            # those that could be double
    unsigned char usable[BOND_ROOM]
    short partner[ATOM_ROOM]          # across the atom's double bond, or -1

cdef Problem kekulize(Molecule* m, Matching* matching) noexcept nogil
cdef bint leaves_a_choice(const Molecule* m, Matching* matching) noexcept nogil
