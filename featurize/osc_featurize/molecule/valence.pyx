"""Counts hydrogens and radicals, checks valences, and finds the atoms owed a double bond."""

from osc_featurize.molecule.elements cimport (
    CARBON, ELEMENTS, FLUORINE, IODINE, NITROGEN, OXYGEN, PHOSPHORUS, Element,
)
from osc_featurize.molecule.record cimport Order, fail


cdef int usual_valence(const Atom* atom) noexcept nogil:
    """That of the neutral atom with as many electrons: N+ has carbon's."""
    cdef int electrons = ELEMENTS[atom.element].outer_electrons - atom.charge
    return min(electrons, 8 - electrons)


cdef int count_bonds(const Molecule* m, const Atom* atom, int order) noexcept nogil:
    cdef int count = 0, half = atom.first
    while half >= 0:
        count += m.order[half >> 1] == order
        half = m.following[half]
    return count


cdef bint separate_charges(Molecule* m, Atom* nitrogen) noexcept nogil:
    """Rewrites a five-valent N=O as [N+][O-], as RDKit does."""
    cdef int half = nitrogen.first, first = -1
    cdef Atom* oxygen
    while half >= 0:    # from the last bond written to the first
        if m.atoms[m.target[half]].element == OXYGEN and m.order[half >> 1] == Order.DOUBLE:
            first = half
        half = m.following[half]
    if first < 0:
        return False
    oxygen = &m.atoms[m.target[first]]
    if oxygen.degree > 1 or oxygen.charge or oxygen.hydrogens or oxygen.aromatic:
        return False
    m.order[first >> 1] = Order.SINGLE
    oxygen.charge, oxygen.valence, oxygen.bracketed = -1, 1, True
    nitrogen.charge = 1
    nitrogen.valence -= 1
    return True


cdef Problem mend_or_refuse(Molecule* m, Atom* atom) noexcept nogil:
    """For an atom with too many bonds. RDKit mends some of these rather than refuse them."""
    cdef int total = atom.valence + atom.hydrogens, metals = 0, to_metal = 0, half = atom.first
    cdef bint plain_nitrogen = atom.element == NITROGEN and not atom.charge
    if m.has_folded_hydrogens or ELEMENTS[atom.element].is_metal:
        return Problem.DECLINED
    while half >= 0:
        if ELEMENTS[m.atoms[m.target[half]].element].is_metal:
            metals += 1
            to_metal = half
        half = m.following[half]
    if metals:
        if not (
            metals == 1 and plain_nitrogen and total == 4 and m.order[to_metal >> 1] == Order.SINGLE
            and ELEMENTS[m.atoms[m.target[to_metal]].element].takes_any_valence
        ):
            return Problem.DECLINED
        m.order[to_metal >> 1] = Order.DATIVE
        m.has_forest = False
        atom.donates = 1
        atom.valence -= 1
        return Problem.NONE
    if plain_nitrogen and total == 5:
        return Problem.NONE if separate_charges(m, atom) else Problem.DECLINED
    if atom.element > FLUORINE and (atom.charge or ELEMENTS[atom.element].outer_electrons == 7):
        return Problem.DECLINED
    return fail(m, Problem.VALENCE, atom.element << 16 | min(total, 0xFFFF))


cdef inline Problem fill_aromatic(Molecule* m, Atom* atom, int usual) noexcept nogil:
    cdef int used = atom.valence + atom.hydrogens
    if atom.degree + atom.hydrogens > 3 or atom.hydrogens and not atom.bracketed and (
        atom.element != CARBON and atom.element != NITROGEN or atom.aromatic_bonds < 2
    ):
        return Problem.DECLINED
    if not atom.bracketed:    # an aromatic bond counts one and a half, and the sum is rounded up
        atom.hydrogens += max(usual - used - (atom.aromatic_bonds + 1) // 2, 0)
        used = atom.valence + atom.hydrogens
    atom.needs_double = used < usual
    return Problem.NONE if 0 <= usual - used <= 1 else Problem.DECLINED


cdef inline Problem fill_aliphatic(Molecule* m, Atom* atom, int usual) noexcept nogil:
    cdef const Element* element = &ELEMENTS[atom.element]
    cdef int used = atom.valence + atom.hydrogens, full = usual
    if used > usual:
        if atom.charge or used > element.highest_valence:
            return mend_or_refuse(m, atom)
        if (
            atom.element == IODINE or atom.hydrogens and not atom.bracketed
            or atom.element == PHOSPHORUS and count_bonds(m, atom, Order.DOUBLE) > 1
        ):
            return Problem.DECLINED
        full = used + (used - usual) % 2
    if atom.bracketed:
        atom.radicals = full - used
    else:
        atom.hydrogens += full - used
    return Problem.NONE


cdef bint is_plain(const Molecule* m, const Atom* atom) noexcept nogil:
    """Is this atom, of an element without fixed valences, one that needs no further thought?"""
    if atom.hydrogens or count_bonds(m, atom, Order.DOUBLE) or count_bonds(m, atom, Order.TRIPLE):
        return False
    if atom.element == 0:
        return atom.degree == 1 and not atom.charge
    if atom.element in (3, 11, 19):    # the cations of lithium, sodium and potassium salts
        return atom.degree == 0 and atom.charge == 1
    return ELEMENTS[atom.element].takes_any_valence and atom.degree > 0


cdef Problem fill_valences(Molecule* m) noexcept nogil:
    cdef Atom* atom
    cdef Problem problem
    cdef int index, usual
    for index in range(m.atom_count):
        atom = &m.atoms[index]
        if not ELEMENTS[atom.element].outer_electrons:
            if is_plain(m, atom):
                continue
            return Problem.DECLINED
        if atom.charge < -1 or atom.charge > 1:
            return Problem.DECLINED
        usual = usual_valence(atom)
        if atom.aromatic:
            problem = fill_aromatic(m, atom, usual)
        else:
            problem = fill_aliphatic(m, atom, usual)
        if problem:
            return problem
    return Problem.NONE
