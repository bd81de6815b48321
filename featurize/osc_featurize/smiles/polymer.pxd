from libc.stdint cimport uint64_t

from osc_featurize.molecule.record cimport ATOM_ROOM, Molecule, Problem


cdef struct Chain:
    # A block is the part of a repeat unit between two acyclic bonds of its backbone. The blocks
    # are numbered from 1, and the smallest repeating unit is the first `period` of them.
    int blocks
    int period
    int written_atoms
    short block[ATOM_ROOM]
    uint64_t colour[ATOM_ROOM]    # equal for atoms that have the same place in equal blocks
    short in_unit[ATOM_ROOM]      # each written atom's number in the closed unit, or -1


cdef Problem find_ends(Molecule* m) noexcept nogil
cdef Problem close_chain(Molecule* m, Chain* chain) noexcept nogil
