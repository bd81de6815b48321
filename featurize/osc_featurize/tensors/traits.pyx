"""Recognises two kinds of molecule that the domain and the notes treat apart."""

from osc_featurize.molecule.elements cimport CARBON, NITROGEN, SELENIUM, SULFUR
from osc_featurize.molecule.record cimport Atom, ring_size


cdef bint is_fullerene(const Molecule* m) noexcept nogil:
    """Every fullerene has twelve five-membered rings, in a cage of some thirty rings or more."""
    cdef int ring, pentagons = 0
    if m.most_fused < 29:
        return False
    for ring in range(m.ring_count):
        pentagons += ring_size(m, ring) == 5
    return pentagons >= 12


cdef bint looks_capped(const Molecule* m, const Conjugation* conjugation) noexcept nogil:
    """Tells whether a molecule looks like a repeat unit with methyl or hydrogen ends.

    Such a unit has side chains and no acceptor's end group. It has either two methyl groups on the
    rings of its main pi system, or none and two free positions beside a thiophene's sulfur.
    """
    cdef int index, half, holder, methyls = 0, free_positions = 0
    cdef const Atom* atom
    if m.backbone_bonds or conjugation.chain_atoms < 3 or not m.ring_count:
        return False
    for index in range(m.atom_count):
        atom = &m.atoms[index]
        if atom.degree == 1:
            if atom.element == NITROGEN and not atom.hydrogens or atom.element == SULFUR:
                return False
            holder = m.target[atom.first]
            methyls += (
                atom.element == CARBON and atom.hydrogens == 3 and m.atoms[holder].aromatic != 0
                and m.atoms[holder].element == CARBON
                and conjugation.size[holder] == conjugation.largest
            )
        elif atom.aromatic and atom.element in (SULFUR, SELENIUM):
            half = atom.first
            while half >= 0:
                free_positions += m.atoms[m.target[half]].hydrogens
                half = m.following[half]
    return methyls == 2 or methyls == 0 and free_positions == 2
