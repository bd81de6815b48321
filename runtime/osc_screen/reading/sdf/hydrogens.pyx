"""The elements of a plain molfile, and the hydrogen atoms that their valences imply."""

from osc_screen.reading.sdf.drawing cimport HYDROGEN, Atom

cdef struct Element:
    char symbol[3]
    bint needs_brackets
    int valences[3]    # of the anion, the neutral atom and the cation; 0 where RDKit must decide
    int highest_valence

cdef Element[54] ELEMENTS
cdef unsigned char[26][27] NUMBERS    # by a symbol's two letters

for number, symbol, valences, highest_valence in (
    (1, b"H", (0, 1, 0), 1),
    (5, b"B", (4, 3, 0), 3),
    (6, b"C", (3, 4, 3), 4),
    (7, b"N", (2, 3, 4), 3),
    (8, b"O", (1, 2, 3), 2),
    (9, b"F", (0, 1, 0), 1),
    (14, b"Si", (0, 4, 0), 4),
    (15, b"P", (0, 3, 4), 5),
    (16, b"S", (1, 2, 3), 6),
    (17, b"Cl", (0, 1, 0), 1),
    (32, b"Ge", (0, 4, 0), 4),
    (34, b"Se", (0, 2, 0), 6),
    (35, b"Br", (0, 1, 0), 1),
    (52, b"Te", (0, 2, 0), 2),
    (53, b"I", (0, 1, 0), 1),
):
    ELEMENTS[number].symbol = symbol.ljust(3, b"\0")
    ELEMENTS[number].needs_brackets = symbol in (b"Si", b"Ge", b"Se", b"Te")
    ELEMENTS[number].valences = valences
    ELEMENTS[number].highest_valence = highest_valence
    NUMBERS[symbol[0] - ord("A")][symbol[1] - ord("a") if len(symbol) == 2 else 26] = number


cdef int element_of(const char* symbol, int length) noexcept nogil:
    """Return a symbol's atomic number, or 0 if it is none of the common elements."""
    if not (1 <= length <= 2 and c'A' <= symbol[0] <= c'Z'):
        return 0
    if length == 1:
        return NUMBERS[symbol[0] - c'A'][26]
    return NUMBERS[symbol[0] - c'A'][symbol[1] - c'a'] if c'a' <= symbol[1] <= c'z' else 0


cdef const char* symbol_of(int element) noexcept nogil:
    return ELEMENTS[element].symbol


cdef bint needs_brackets(int element) noexcept nogil:
    """Tell whether SMILES writes even a neutral atom of this element in brackets."""
    return ELEMENTS[element].needs_brackets


cdef bint add_hydrogens(Drawing* drawing) noexcept nogil:
    """Count each atom's hydrogen atoms, and tell whether all valences are the usual ones."""
    cdef Atom* atom
    cdef int index, slot, usual, valence, drawn
    for index in range(drawing.atom_count):
        atom = &drawing.atoms[index]
        if not -1 <= atom.charge <= 1:
            return False
        usual = ELEMENTS[atom.element].valences[atom.charge + 1]
        valence = drawn = 0
        for slot in range(atom.degree):
            valence += drawing.bonds[atom.bonds[slot]].order
            drawn += drawing.atoms[atom.neighbours[slot]].element == HYDROGEN
        if not usual or (atom.element == HYDROGEN and (valence != 1 or drawn)):
            return False
        if valence > usual:    # as in a sulfone or a phosphine oxide
            if atom.charge or drawn or (valence - usual) % 2:
                return False
            if valence > ELEMENTS[atom.element].highest_valence:
                return False
            usual = valence
        if atom.stated_valence not in (0, usual):
            return False
        atom.hydrogens = drawn + usual - valence
    return True
