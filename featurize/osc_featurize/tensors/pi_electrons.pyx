"""Counts the electrons that each atom gives to a pi system."""

from libc.string cimport memset

from osc_featurize.molecule.elements cimport (
    BORON, CARBON, ELEMENTS, NITROGEN, OXYGEN, PHOSPHORUS, SELENIUM, SULFUR, TELLURIUM,
)
from osc_featurize.molecule.record cimport MAX_ATOMS, Atom, Order

import itertools

cdef enum:
    LAST_USUAL = 53    # iodine

cdef struct Electrons:    # of one atom; -1 where it has none to give in that way
    signed char unsaturated
    signed char offered


cdef inline int unsaturated_electrons(const Atom* atom, int multiple_bonds) noexcept nogil:
    """Returns the pi electrons of an unsaturated atom, or -1 for any other atom."""
    cdef int partners = atom.degree + atom.hydrogens
    if atom.aromatic:
        if multiple_bonds:
            return 1
        if atom.element == CARBON:
            return 1 - atom.charge
        # What is left after the sigma bonds, and after a lone pair in the plane if there is room.
        return min(max(
            ELEMENTS[atom.element].outer_electrons - atom.charge - partners - 2 * (partners < 3), 0
        ), 2)
    if multiple_bonds:    # sulfones and phosphine oxides are not flat
        return -1 if atom.element >= PHOSPHORUS and partners > 2 else multiple_bonds
    if atom.element == CARBON and partners == 3:
        return 1 - atom.charge
    return -1


cdef inline int offered_electrons(const Atom* atom) noexcept nogil:
    """Returns what a saturated atom offers to an unsaturated neighbour, or -1 if it has nothing."""
    cdef int partners = atom.degree + atom.hydrogens
    if atom.element == NITROGEN:
        return 2 if partners <= 3 else -1
    if atom.element in (OXYGEN, SULFUR, SELENIUM, TELLURIUM):
        return 2 if partners <= 2 else -1
    return 0 if atom.element == BORON and partners == 3 else -1


cdef Electrons electrons_of(const Atom* atom, int multiple_bonds) noexcept nogil:
    cdef int unsaturated = unsaturated_electrons(atom, multiple_bonds)
    return Electrons(unsaturated, offered_electrons(atom) if unsaturated < 0 else -1)


# The same for a neutral atom, by its element, whether it is aromatic, multiple bonds and partners.
cdef Electrons USUAL[LAST_USUAL + 1][2][3][5]


cdef void tabulate_electrons() noexcept:
    cdef Atom atom
    cdef int element, aromatic, multiple_bonds, partners
    memset(&atom, 0, sizeof(Atom))
    for element, aromatic, multiple_bonds, partners in itertools.product(
        range(LAST_USUAL + 1), range(2), range(3), range(5)
    ):
        atom.element, atom.aromatic, atom.degree = element, aromatic, partners
        USUAL[element][aromatic][multiple_bonds][partners] = electrons_of(&atom, multiple_bonds)


tabulate_electrons()


cdef void count_electrons(const Molecule* m, signed char* electrons) noexcept nogil:
    """Writes each atom's electrons, or -1 for an atom that is in no pi system."""
    cdef unsigned char multiple_bonds[MAX_ATOMS]
    cdef short offering[MAX_ATOMS]
    cdef signed char offered[MAX_ATOMS]
    cdef const Atom* atom
    cdef Electrons own
    cdef int index, bond, half, is_multiple, multiple, partners, is_taken, count = 0
    memset(multiple_bonds, 0, m.atom_count)
    for bond in range(m.bond_count):
        is_multiple = (m.order[bond] == Order.DOUBLE) | (m.order[bond] == Order.TRIPLE)
        multiple_bonds[m.target[2 * bond]] += is_multiple
        multiple_bonds[m.target[2 * bond + 1]] += is_multiple
    for index in range(m.atom_count):
        atom = &m.atoms[index]
        multiple, partners = multiple_bonds[index], atom.degree + atom.hydrogens
        if (atom.element <= LAST_USUAL) & (atom.charge == 0) & (multiple < 3) & (partners < 5):
            own = USUAL[atom.element][atom.aromatic != 0][multiple][partners]
        else:
            own = electrons_of(atom, multiple)
        electrons[index] = own.unsaturated
        offering[count], offered[count] = index, own.offered
        count += own.offered >= 0
    for index in range(count):
        half, is_taken = m.atoms[offering[index]].first, False
        while half >= 0:
            is_taken |= electrons[m.target[half]] >= 0
            half = m.following[half]
        offered[index] = offered[index] if is_taken else -1
    for index in range(count):
        electrons[offering[index]] = offered[index]
