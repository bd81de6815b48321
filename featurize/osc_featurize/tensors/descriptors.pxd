"""Atom, ring and link types, each packed into 64 bits. descriptors.pyx unpacks them."""

from libc.stdint cimport uint64_t

from osc_featurize.molecule.record cimport Atom, Order

# A ring or link type is sixteen counts of four bits. Where each kind of count starts:
cdef enum:
    RING_ELEMENTS = 0         # ten classes of element
    RING_DOUBLE_BONDS = 10
    RING_AROMATIC_BONDS = 11
    RING_HYDROGENS = 12
    RING_SIZE = 13
    RING_DEGREE = 14
    RING_CONJUGATION = 15     # no count, but conjugation.pyx's class
    SHARED_ELEMENTS = 0       # six classes
    CHAIN_ELEMENTS = 6        # six classes
    CHAIN_BONDS = 12          # single, double, triple, other

cdef unsigned char RING_CLASS[119]
cdef unsigned char LINK_CLASS[119]


cdef inline uint64_t one(int field) noexcept nogil:
    return 1ULL << 4 * field


cdef inline uint64_t count_up(uint64_t counts, int field) noexcept nogil:
    """Adds one to a count, which stops at 15."""
    return counts + (one(field) if counts >> 4 * field & 15 < 15 else 0)


cdef inline int bond_kind(int order) noexcept nogil:
    """1 to 5: single, double, triple, aromatic, other."""
    return min(order, <int>Order.DATIVE)


cdef inline uint64_t atom_type(const Atom* atom, uint64_t ring_counts) noexcept nogil:
    """A byte each: element, charge, hydrogens, degree and marks; then the atom's rings by size."""
    return (
        atom.element
        | <uint64_t><unsigned char>atom.charge << 8
        | <uint64_t>atom.hydrogens << 16
        | <uint64_t>min(atom.degree, 255) << 24
        | <uint64_t>(atom.aromatic | atom.in_ring << 1 | (atom.radicals > 0) << 2) << 32
        | ring_counts << 40
    )


cdef inline int ring_size_field(int size) noexcept nogil:
    """Rings of 3 or 4, of 5, of 6, and of more atoms are counted apart."""
    return min(max(size, 4), 7) - 4
