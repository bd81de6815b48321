"""The groups by which a cage's precursors react."""

from osc_featurize.molecule.elements cimport CARBON, NITROGEN, OXYGEN, PHOSPHORUS, SULFUR
from osc_featurize.molecule.record cimport Atom, Order

from osc_featurize.tensors.layout import REACTING_GROUPS


cdef bint is_bonded(
    const Molecule* m, int atom, int order, int element, int hydrogens
) noexcept nogil:
    """Tell whether the atom has such a bond to this element, with at least so many hydrogens."""
    cdef int half = m.atoms[atom].first
    cdef const Atom* other
    while half >= 0:
        other = &m.atoms[m.target[half]]
        if m.order[half >> 1] == order and other.element == element:
            if other.hydrogens >= hydrogens:
                return True
        half = m.following[half]
    return False


cdef bint is_amide_like(const Molecule* m, int neighbour) noexcept nogil:
    """Tell whether an NH2 on this atom belongs to an amide, an amidine or the like."""
    return m.atoms[neighbour].element in (CARBON, SULFUR, PHOSPHORUS) and (
        is_bonded(m, neighbour, Order.DOUBLE, OXYGEN, 0)
        or is_bonded(m, neighbour, Order.DOUBLE, SULFUR, 0)
        or is_bonded(m, neighbour, Order.DOUBLE, NITROGEN, 0)
    )


cdef int reacting_group(const Molecule* m, int index) noexcept nogil:
    """Return the group in which this atom makes the new bond, or -1."""
    cdef const Atom* atom = &m.atoms[index]
    if atom.charge or atom.radicals or not atom.degree:
        return -1
    if atom.element == NITROGEN and atom.hydrogens == 2:
        return -1 if is_amide_like(m, m.target[atom.first]) else AMINE
    if atom.element != CARBON:
        return -1
    if is_bonded(m, index, Order.DOUBLE, OXYGEN, 0):
        if is_bonded(m, index, Order.SINGLE, OXYGEN, 1):
            return ACID
        # On oxygen or nitrogen, CHO is a formate or a formamide, which forms no imine.
        if atom.hydrogens == 1 and is_bonded(m, index, Order.SINGLE, CARBON, 0):
            return ALDEHYDE
        return -1
    if atom.hydrogens == 1 and is_bonded(m, index, Order.TRIPLE, CARBON, 0):
        return ALKYNE
    return ALKENE if atom.hydrogens == 2 and is_bonded(m, index, Order.DOUBLE, CARBON, 0) else -1


cdef int choose_group(const float* counts) noexcept nogil:
    """Return the first kind of group of which a precursor has two or three, or -1."""
    cdef int group
    for group in range(GROUP_KINDS):
        if 2 <= counts[group] <= 3:
            return group
    return -1


def chosen_group(counts):
    """Return the name of the group by which a precursor reacts, or None if it has none.

    `counts` is the precursor's row of the tensor `reacting_groups`. The backbone features
    describe the paths between these groups, so a reaction must use the same ones.
    """
    cdef float copy[GROUP_KINDS]
    cdef int group
    for group in range(GROUP_KINDS):
        copy[group] = counts[group]
    group = choose_group(copy)
    return REACTING_GROUPS[group] if group >= 0 else None
