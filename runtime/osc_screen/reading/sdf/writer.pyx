"""Writes a drawing as a Kekulé SMILES, in the order of its atoms and without hydrogen atoms."""

from libc.string cimport memset

from osc_screen.reading.sdf.drawing cimport HYDROGEN, MAX_ATOMS, MAX_BONDS, Atom, Bond
from osc_screen.reading.sdf.hydrogens cimport needs_brackets, symbol_of
from osc_screen.reading.sdf.vectors cimport signed_volume

cdef enum:
    RING_NUMBERS = 100
    ROOM = 13 * MAX_ATOMS + 7 * MAX_BONDS    # the longest that an atom and a bond can be written

cdef struct Writer:
    Drawing* drawing
    bint is_reached[MAX_ATOMS]
    bint is_in_tree[MAX_BONDS]
    unsigned char ring_number[MAX_BONDS]
    bint is_open[RING_NUMBERS]
    bint has_run_out
    int length
    char text[ROOM]


cdef inline void put(Writer* writer, char character) noexcept nogil:
    writer.text[writer.length] = character
    writer.length += 1


cdef void grow_tree(Writer* writer, int index) noexcept nogil:
    """Go depth first. The bonds that are left out of the tree close rings."""
    cdef Atom* atom = &writer.drawing.atoms[index]
    cdef int slot, other
    writer.is_reached[index] = True
    for slot in range(atom.degree):
        other = atom.neighbours[slot]
        if not writer.is_reached[other] and writer.drawing.atoms[other].element != HYDROGEN:
            writer.is_in_tree[atom.bonds[slot]] = True
            grow_tree(writer, other)


cdef void write_bond(Writer* writer, int index, int start) noexcept nogil:
    cdef Bond* bond = &writer.drawing.bonds[index]
    if bond.order > 1:
        put(writer, c'=' if bond.order == 2 else c'#')
    elif bond.shows_slope:
        put(writer, c'/' if (bond.slope > 0) == (bond.start == start) else c'\\')


cdef void write_atom(Writer* writer, Atom* atom, bint is_clockwise) noexcept nogil:
    cdef const char* symbol = symbol_of(atom.element)
    cdef bint is_bracketed = atom.charge or atom.is_stereocentre or needs_brackets(atom.element)
    if is_bracketed:
        put(writer, c'[')
    put(writer, symbol[0])
    if symbol[1]:
        put(writer, symbol[1])
    if not is_bracketed:
        return
    if atom.is_stereocentre:
        put(writer, c'@')
        if is_clockwise:
            put(writer, c'@')
    if atom.hydrogens:
        put(writer, c'H')
    if atom.hydrogens > 1:
        put(writer, c'0' + atom.hydrogens)
    if atom.charge:
        put(writer, c'+' if atom.charge > 0 else c'-')
    put(writer, c']')


cdef void write_ring_closure(Writer* writer, int bond, int atom) noexcept nogil:
    """Open a ring with the lowest free number, or write the number with which it was opened."""
    cdef int number = writer.ring_number[bond]
    if not number:
        number = 1
        while number < RING_NUMBERS - 1 and writer.is_open[number]:
            number += 1
        writer.has_run_out |= writer.is_open[number]
        writer.is_open[number], writer.ring_number[bond] = True, number
        write_bond(writer, bond, atom)
    if number >= 10:
        put(writer, c'%')
        put(writer, c'0' + number // 10)
    put(writer, c'0' + number % 10)


cdef bint runs_clockwise(
    Drawing* drawing, Atom* atom, int parent, const int* slots, int count
) noexcept nogil:
    """Take the neighbours in SMILES order: the parent, a hydrogen atom, and then these slots."""
    cdef const float* corners[4]
    cdef int slot, known = 0
    if parent >= 0:
        corners[known] = drawing.atoms[parent].position
        known += 1
    if atom.hydrogens:
        corners[known] = atom.position    # an implied hydrogen lies on the centre's side
        for slot in range(atom.degree):
            if drawing.atoms[atom.neighbours[slot]].element == HYDROGEN:
                corners[known] = drawing.atoms[atom.neighbours[slot]].position
        known += 1
    for slot in range(count):
        corners[known + slot] = drawing.atoms[atom.neighbours[slots[slot]]].position
    return signed_volume(corners[0], corners[1], corners[2], corners[3]) > 0


cdef void write_tree(Writer* writer, int index, int parent) noexcept nogil:
    cdef Drawing* drawing = writer.drawing
    cdef Atom* atom = &drawing.atoms[index]
    cdef int[4] slots    # those of the ring closures, and then those of the branches
    cdef int[4] closed
    cdef int slot, k, closures = 0, count = 0
    cdef bint is_clockwise
    for slot in range(atom.degree):
        if not writer.is_in_tree[atom.bonds[slot]]:
            if drawing.atoms[atom.neighbours[slot]].element != HYDROGEN:
                slots[closures] = slot
                closures += 1
    count = closures
    for slot in range(atom.degree):
        if writer.is_in_tree[atom.bonds[slot]] and atom.neighbours[slot] != parent:
            slots[count] = slot
            count += 1

    is_clockwise = atom.is_stereocentre and runs_clockwise(drawing, atom, parent, slots, count)
    write_atom(writer, atom, is_clockwise)
    for k in range(closures):
        closed[k] = writer.ring_number[atom.bonds[slots[k]]]
        write_ring_closure(writer, atom.bonds[slots[k]], index)
    for k in range(closures):    # only now, so that no atom closes and opens the same number
        writer.is_open[closed[k]] = False
    for k in range(closures, count):
        if k < count - 1:
            put(writer, c'(')
        write_bond(writer, atom.bonds[slots[k]], index)
        write_tree(writer, atom.neighbours[slots[k]], index)
        if k < count - 1:
            put(writer, c')')


cdef int write_smiles(Drawing* drawing, string& out) except -1 nogil:
    """Append the SMILES and return 1, or return 0 if over 99 rings would be open at once."""
    cdef Writer writer
    cdef int index
    writer.drawing, writer.length, writer.has_run_out = drawing, 0, False
    memset(writer.is_reached, 0, drawing.atom_count * sizeof(bint))
    memset(writer.is_in_tree, 0, drawing.bond_count * sizeof(bint))
    memset(writer.ring_number, 0, drawing.bond_count)
    memset(writer.is_open, 0, sizeof(writer.is_open))
    for index in range(drawing.atom_count):
        if not writer.is_reached[index] and drawing.atoms[index].element != HYDROGEN:
            if writer.length:
                put(&writer, c'.')
            grow_tree(&writer, index)
            write_tree(&writer, index, -1)
    if writer.has_run_out:
        return 0
    out.append(writer.text, writer.length)
    return 1
