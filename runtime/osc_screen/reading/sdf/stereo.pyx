"""Reads cis and trans from a drawing's coordinates, and finds the stereocentres of a 3D one.

No prediction depends on these, but the SMILES in the output must be the molecule that was given.
"""

from libc.math cimport fabs, sqrt

from osc_screen.reading.sdf.drawing cimport CARBON, HYDROGEN, NITROGEN, SILICON, Atom, Bond
from osc_screen.reading.sdf.vectors cimport dot, signed_volume, subtract

cdef enum:
    LARGEST_RIGID_RING = 7    # a double bond in a ring of up to this size can only be cis

cdef float LEAST_SINE = 0.1    # an angle or a twist that is nearer the border is left to RDKit
cdef float LEAST_VOLUME = 0.3


cdef bint closes_ring(
    Drawing* drawing, Bond* bond, int atom, int previous, int steps
) noexcept nogil:
    """Tell whether a walk from a bond's start can go on from this atom to the bond's end."""
    cdef Atom* here = &drawing.atoms[atom]
    cdef int slot, other
    for slot in range(here.degree):
        other = here.neighbours[slot]
        if other == previous or other == bond.start:
            continue
        if other == bond.end or (steps > 1 and closes_ring(drawing, bond, other, atom, steps - 1)):
            return True
    return False


cdef bint are_equal_chains(Drawing* drawing, int centre, int a, int b) noexcept nogil:
    """Tell whether two neighbours of an atom start the same unbranched chain, such as CN."""
    cdef int[2] atoms = [a, b]
    cdef int[2] previous = [centre, centre]
    cdef int side, slot, onward, following
    cdef Atom* here
    cdef Atom* twin
    while True:
        here, twin = &drawing.atoms[atoms[0]], &drawing.atoms[atoms[1]]
        if here.element != twin.element or here.charge != twin.charge:
            return False
        if here.hydrogens != twin.hydrogens:
            return False
        for side in range(2):
            here, onward, following = &drawing.atoms[atoms[side]], 0, -1
            for slot in range(here.degree):
                if here.neighbours[slot] != previous[side]:
                    if drawing.atoms[here.neighbours[slot]].element != HYDROGEN:
                        if drawing.bonds[here.bonds[slot]].order == 2:    # it could be cis or trans
                            return False
                        onward, following = onward + 1, here.neighbours[slot]
            if onward > 1 or following == centre:
                return False
            previous[side], atoms[side] = atoms[side], following
        if atoms[0] < 0 or atoms[1] < 0:
            return atoms[0] == atoms[1]


cdef struct End:
    # One atom of a double bond, with the one or two single bonds that lead on to heavy atoms.
    int atom
    int count
    int bonds[3]
    int neighbours[3]


cdef bint find_end(Drawing* drawing, int atom, int other, End* end) noexcept nogil:
    """Fill in one end of a double bond, and tell whether its two sides differ."""
    cdef Atom* here = &drawing.atoms[atom]
    cdef int slot
    end.atom, end.count = atom, 0
    for slot in range(here.degree):
        if here.neighbours[slot] != other:
            if drawing.bonds[here.bonds[slot]].order != 1:
                return False
            if drawing.atoms[here.neighbours[slot]].element != HYDROGEN:
                end.bonds[end.count] = here.bonds[slot]
                end.neighbours[end.count] = here.neighbours[slot]
                end.count += 1
    if end.count == 2:
        return not are_equal_chains(drawing, atom, end.neighbours[0], end.neighbours[1])
    return end.count > 0


cdef bint find_sideways(
    Drawing* drawing, const float* axis, const End* end, int which, float* sideways
) noexcept nogil:
    """Find the unit vector in which a substituent leaves a double bond's axis, if it does."""
    cdef float[3] bond
    cdef float along, length
    cdef int k
    subtract(drawing.atoms[end.neighbours[which]].position, drawing.atoms[end.atom].position, bond)
    along = dot(bond, axis) / dot(axis, axis)
    for k in range(3):
        sideways[k] = bond[k] - along * axis[k]
    length = sqrt(dot(sideways, sideways))
    for k in range(3):
        sideways[k] /= length
    return length > LEAST_SINE * sqrt(dot(bond, bond))


cdef inline int outwards(Bond* bond, int atom) noexcept nogil:
    return 1 if bond.start == atom else -1


cdef bint set_slopes(Drawing* drawing, const End* ends) noexcept nogil:
    """Give the single bonds around a double bond their slopes, in keeping with those they have."""
    cdef float[3] axis, first, sideways
    cdef int[2][2] slopes
    cdef int side, k, flip = 0
    cdef float cosine
    cdef Bond* bond
    subtract(drawing.atoms[ends[1].atom].position, drawing.atoms[ends[0].atom].position, axis)
    if not dot(axis, axis) or not find_sideways(drawing, axis, &ends[0], 0, first):
        return False
    for side in range(2):
        for k in range(ends[side].count):
            if not find_sideways(drawing, axis, &ends[side], k, sideways):
                return False
            cosine = dot(first, sideways)
            slopes[side][k] = 1 if cosine > 0 else -1
            if fabs(cosine) < 5 * LEAST_SINE or (k and slopes[side][k] == slopes[side][0]):
                return False
    for side in range(2):
        for k in range(ends[side].count):
            bond = &drawing.bonds[ends[side].bonds[k]]
            slopes[side][k] *= outwards(bond, ends[side].atom)
            if bond.slope:
                if flip == -bond.slope * slopes[side][k]:
                    return False
                flip = bond.slope * slopes[side][k]
    for side in range(2):
        for k in range(ends[side].count):
            drawing.bonds[ends[side].bonds[k]].slope = slopes[side][k] * (flip or 1)
        if not drawing.bonds[ends[side].bonds[ends[side].count - 1]].shows_slope:
            drawing.bonds[ends[side].bonds[0]].shows_slope = True
    return True


cdef bint shows_slope(Drawing* drawing, int atom) noexcept nogil:
    cdef int slot
    for slot in range(drawing.atoms[atom].degree):
        if drawing.bonds[drawing.atoms[atom].bonds[slot]].shows_slope:
            return True
    return False


cdef bint is_imine_with_drawn_hydrogen(Atom* atom) noexcept nogil:
    return atom.element == NITROGEN and atom.hydrogens and atom.degree == 2


cdef bint find_cis_and_trans(Drawing* drawing) noexcept nogil:
    cdef End[2] ends
    cdef Bond* bond
    cdef Atom* start
    cdef Atom* end
    cdef int index
    for index in range(drawing.bond_count):
        bond = &drawing.bonds[index]
        start, end = &drawing.atoms[bond.start], &drawing.atoms[bond.end]
        if bond.order != 2 or bond.is_crossed or start.degree == 1 or end.degree == 1:
            continue
        if closes_ring(drawing, bond, bond.start, bond.end, LARGEST_RIGID_RING - 1):
            continue
        if start.element not in (CARBON, NITROGEN) or end.element not in (CARBON, NITROGEN):
            return False
        if is_imine_with_drawn_hydrogen(start) or is_imine_with_drawn_hydrogen(end):
            return False
        if find_end(drawing, bond.start, bond.end, &ends[0]):
            if find_end(drawing, bond.end, bond.start, &ends[1]) and not set_slopes(drawing, ends):
                return False
    for index in range(drawing.bond_count):
        bond = &drawing.bonds[index]
        if bond.is_crossed and shows_slope(drawing, bond.start) and shows_slope(drawing, bond.end):
            return False    # its neighbours' slopes would decide what the drawing leaves open
    return True


cdef bint has_equal_substituents(Drawing* drawing, int index) noexcept nogil:
    cdef Atom* atom = &drawing.atoms[index]
    cdef int a, b
    if atom.hydrogens > 1:
        return True
    for a in range(atom.degree):
        for b in range(a):
            if are_equal_chains(drawing, index, atom.neighbours[a], atom.neighbours[b]):
                return True
    return False


cdef bint find_stereocentres(Drawing* drawing) noexcept nogil:
    cdef const float* corners[4]
    cdef Atom* atom
    cdef int index, slot, corner, substituents
    for index in range(drawing.atom_count):
        atom = &drawing.atoms[index]
        substituents = atom.hydrogens
        for slot in range(atom.degree):
            substituents += drawing.atoms[atom.neighbours[slot]].element != HYDROGEN
        if atom.element not in (CARBON, SILICON):
            if substituents > (3 if atom.element <= NITROGEN else 2):
                return False
        elif substituents == 4 and not has_equal_substituents(drawing, index):
            for slot in range(4):
                corner = atom.neighbours[slot] if slot < atom.degree else index
                corners[slot] = drawing.atoms[corner].position
            if fabs(signed_volume(corners[0], corners[1], corners[2], corners[3])) < LEAST_VOLUME:
                return False
            atom.is_stereocentre = True
    return True


cdef bint find_stereochemistry(Drawing* drawing) noexcept nogil:
    """Mark the stereocentres and the slopes of bonds, and tell whether the geometry is clear."""
    cdef bint is_drawn = False, is_3d = False
    cdef const float* position
    cdef int index
    for index in range(drawing.atom_count):
        position = drawing.atoms[index].position
        is_drawn |= position[0] != 0 or position[1] != 0
        is_3d |= fabs(position[2]) > 0.001
    if not (is_drawn or is_3d):    # some programs write no coordinates
        return True
    return find_cis_and_trans(drawing) and (not is_3d or find_stereocentres(drawing))
