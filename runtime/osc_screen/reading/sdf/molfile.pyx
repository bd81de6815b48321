"""Reads the atoms and bonds of a plain V2000 or V3000 molfile.

A plain one has common elements, single, double and triple bonds, and perhaps charges. Anything
else is declined: wedges, isotopes, radicals, labels, brackets, queries and every irregularity.
"""

from osc_screen.reading.sdf.drawing cimport MAX_ATOMS, MAX_BONDS, MAX_DEGREE, Atom, Bond
from osc_screen.reading.sdf.hydrogens cimport add_hydrogens, element_of
from osc_screen.reading.sdf.spans cimport (
    Span, columns, integer, is_all_zero, next_line, next_word, read_coordinate, starts_with,
)


cdef inline bint start_atom(Atom* atom, Span symbol) noexcept nogil:
    atom.element = element_of(symbol.start, symbol.end - symbol.start)
    atom.charge = atom.stated_valence = atom.degree = atom.is_stereocentre = 0
    return atom.element


cdef bint add_bond(Drawing* drawing, int start, int end, int order, bint is_crossed) noexcept nogil:
    """Add a bond between two atoms that are numbered from 1."""
    cdef int side, slot
    cdef Atom* atom
    start, end = start - 1, end - 1
    if not (0 <= start < drawing.atom_count and 0 <= end < drawing.atom_count and start != end):
        return False
    if not 1 <= order <= 3 or (is_crossed and order != 2):
        return False
    for side in range(2):
        atom = &drawing.atoms[end if side else start]
        if atom.degree == MAX_DEGREE:
            return False
        for slot in range(atom.degree):
            if atom.neighbours[slot] == (start if side else end):
                return False
        atom.bonds[atom.degree] = drawing.bond_count
        atom.neighbours[atom.degree] = start if side else end
        atom.degree += 1
    drawing.bonds[drawing.bond_count] = Bond(start, end, order, is_crossed, 0, False)
    drawing.bond_count += 1
    return True


cdef bint read_v2000_atom(Atom* atom, Span line) noexcept nogil:
    cdef int axis, charge_code = integer(columns(line, 36, 3))
    for axis in range(3):
        if not read_coordinate(columns(line, 10 * axis, 10), &atom.position[axis]):
            return False
    if not start_atom(atom, columns(line, 31, 3)) or integer(columns(line, 30, 1)):
        return False
    if not 0 <= charge_code <= 7 or charge_code == 4:    # 4 is a radical
        return False
    atom.charge = 4 - charge_code if charge_code else 0
    atom.stated_valence = integer(columns(line, 48, 3))
    # Columns 39 to 41 hold a parity, which the format itself says to ignore.
    return not (
        integer(columns(line, 34, 2)) or integer(columns(line, 42, 3))
        or integer(columns(line, 45, 3))
    ) and is_all_zero(line, 51)


cdef bint read_v2000_charges(Drawing* drawing, const char* text, const char* end) noexcept nogil:
    """Read the properties, which may only be charges. Those replace the atom lines' charges."""
    cdef Span line = next_line(&text, end)
    cdef int index, atom, count
    if starts_with(line, "M  CHG", 6):
        for index in range(drawing.atom_count):
            drawing.atoms[index].charge = 0
    while starts_with(line, "M  CHG", 6):
        count = integer(columns(line, 6, 3))
        if line.end - line.start != 9 + 8 * count:
            return False
        for index in range(count):
            atom = integer(columns(line, 9 + 8 * index, 4))
            if not 1 <= atom <= drawing.atom_count:
                return False
            drawing.atoms[atom - 1].charge = integer(columns(line, 13 + 8 * index, 4))
        line = next_line(&text, end)
    return starts_with(line, "M  END", 6)


cdef bint read_v2000(
    Drawing* drawing, Span counts, const char* text, const char* end
) noexcept nogil:
    cdef int index, stereo, bonds = integer(columns(counts, 3, 3))
    cdef Span line
    drawing.atom_count = integer(columns(counts, 0, 3))
    if drawing.atom_count < 1 or bonds < 0 or integer(columns(counts, 6, 3)):
        return False
    for index in range(drawing.atom_count):
        if not read_v2000_atom(&drawing.atoms[index], next_line(&text, end)):
            return False
    for index in range(bonds):
        line = next_line(&text, end)
        stereo = integer(columns(line, 9, 3))
        if stereo not in (0, 3) or not is_all_zero(line, 12) or not add_bond(
            drawing, integer(columns(line, 0, 3)), integer(columns(line, 3, 3)),
            integer(columns(line, 6, 3)), stereo == 3,
        ):
            return False
    return read_v2000_charges(drawing, text, end)


cdef inline Span next_v3000_line(const char** rest, const char* end) noexcept nogil:
    """Return the next line without its prefix, or an empty one if it has none."""
    cdef Span line = next_line(rest, end)
    line.start += 7 if starts_with(line, "M  V30 ", 7) else line.end - line.start
    return line


cdef bint read_v3000_atom(Atom* atom, int number, Span line) noexcept nogil:
    cdef Span word
    cdef int axis
    if integer(next_word(&line)) != number or not start_atom(atom, next_word(&line)):
        return False
    for axis in range(3):
        if not read_coordinate(next_word(&line), &atom.position[axis]):
            return False
    if integer(next_word(&line)):    # an atom map
        return False
    while line.start < line.end:
        word = next_word(&line)
        if starts_with(word, "CHG=", 4):
            atom.charge = integer(Span(word.start + 4, word.end))
        elif starts_with(word, "VAL=", 4):
            atom.stated_valence = integer(Span(word.start + 4, word.end))
        elif not starts_with(word, "CFG=", 4):    # a parity, as in V2000
            return False
    return True


cdef bint read_v3000_bond(Drawing* drawing, Span line) noexcept nogil:
    cdef int number = integer(next_word(&line))
    cdef int order = integer(next_word(&line))
    cdef int start = integer(next_word(&line))
    cdef int end = integer(next_word(&line))
    cdef bint is_crossed = line.end - line.start == 6 and starts_with(line, " CFG=2", 6)
    if number < 1 or (line.start < line.end and not is_crossed):
        return False
    return add_bond(drawing, start, end, order, is_crossed)


cdef bint read_v3000(Drawing* drawing, const char* text, const char* end) noexcept nogil:
    cdef Span line
    cdef int index, bonds
    if not starts_with(next_v3000_line(&text, end), "BEGIN CTAB", 10):
        return False
    line = next_v3000_line(&text, end)
    if not starts_with(next_word(&line), "COUNTS", 6):
        return False
    drawing.atom_count = integer(next_word(&line))
    bonds = integer(next_word(&line))
    if not (1 <= drawing.atom_count <= MAX_ATOMS and 1 <= bonds <= MAX_BONDS):
        return False
    if integer(next_word(&line)) or not starts_with(next_v3000_line(&text, end), "BEGIN ATOM", 10):
        return False
    for index in range(drawing.atom_count):
        if not read_v3000_atom(&drawing.atoms[index], index + 1, next_v3000_line(&text, end)):
            return False
    if not (
        starts_with(next_v3000_line(&text, end), "END ATOM", 8)
        and starts_with(next_v3000_line(&text, end), "BEGIN BOND", 10)
    ):
        return False
    for index in range(bonds):
        if not read_v3000_bond(drawing, next_v3000_line(&text, end)):
            return False
    return (
        starts_with(next_v3000_line(&text, end), "END BOND", 8)
        and starts_with(next_v3000_line(&text, end), "END CTAB", 8)
        and starts_with(next_line(&text, end), "M  END", 6)
    )


cdef bint read_molfile(Drawing* drawing, const char* text, const char* end) noexcept nogil:
    """Read a molfile from its counts line on, and tell whether it is a plain one."""
    cdef Span counts = next_line(&text, end)
    cdef Span version = columns(counts, 33, 6)
    drawing.bond_count = 0
    if starts_with(version, "V2000", 5):
        return read_v2000(drawing, counts, text, end) and add_hydrogens(drawing)
    if starts_with(version, "V3000", 5):
        return read_v3000(drawing, text, end) and add_hydrogens(drawing)
    return False
