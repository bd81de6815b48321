"""Turns SMILES text into atoms and bonds as written, and checks characters and sizes."""

from libc.string cimport memchr, memset

from osc_featurize.smiles.bracket cimport Bracket, read_bracket
from osc_featurize.molecule.elements cimport (
    BROMINE, CHLORINE, ELEMENTS, HYDROGEN, NITROGEN, OXYGEN, PHOSPHORUS, SULFUR, element_named,
)
from osc_featurize.molecule.record cimport (
    ATOM_ROOM, BOND_ROOM, MAX_ATOMS, MAX_CHARACTERS, MAX_RINGS, Atom, Order,
    add_atom, add_bond, clear, fail,
)

cdef enum:
    PLAIN_LABELS = 100
    LABEL_ROOM = PLAIN_LABELS + MAX_CHARACTERS // 6    # "%(100)" has six characters
    DATIVE_BACKWARDS = 7    # the order of "<-" until its two atoms are known

cdef enum After:    # the last token
    START
    ATOM
    OPENING
    BOND
    BRANCH_BOND

cdef struct OpenRings:
    int count
    int slots
    int label[LABEL_ROOM]    # of the slots from PLAIN_LABELS on; below that a slot is its label
    short atom[LABEL_ROOM]
    unsigned char order[LABEL_ROOM]

cdef unsigned char ORGANIC[256]
cdef unsigned char ALLOWED[256]
for letter in map(ord, "BCNOFPSIbcnops"):
    ORGANIC[letter] = element_named(letter & ~32, 0)
for letter in range(128):
    ALLOWED[letter] = chr(letter).isalnum() or chr(letter) in "[]()-=#$:/\\~<>.%*@+"


cdef inline bint is_blank(unsigned char c) noexcept nogil:
    return c == c' ' or c'\t' <= c <= c'\r'


cdef inline bint is_digit(const unsigned char* p, const unsigned char* end) noexcept nogil:
    return p < end and c'0' <= p[0] <= c'9'


cdef int code_point(const unsigned char* p, const unsigned char* end) noexcept nogil:
    cdef int extra = (p[0] >= 0xC0) + (p[0] >= 0xE0) + (p[0] >= 0xF0)
    cdef int i, point = p[0] & (0x3F >> extra if extra else 0xFF)
    for i in range(1, min(extra + 1, end - p)):
        point = point << 6 | p[i] & 0x3F
    return min(point, 0x10FFFF)


cdef const unsigned char* without_extension(
    Molecule* m, const unsigned char* p, const unsigned char* end
) noexcept nogil:
    """Where the SMILES ends if a CXSMILES |...| follows it. RDKit reads one that alters bonding."""
    cdef const unsigned char* bar = <const unsigned char*>memchr(p, c'|', end - p)
    if bar == p or bar == end - 1 or not is_blank((bar - 1)[0]):
        return end
    p = bar
    while p < end - 1:
        m.unusual |= p[0] == c'^' or p[1] == c':' and p[0] in b"CHZ"
        p += 1
    while is_blank((bar - 1)[0]):
        bar -= 1
    return bar


cdef int donate(Molecule* m, Atom* donor, const Atom* acceptor) noexcept nogil:
    """Keep a dative bond out of its donor's valence. Only a ligand's bond to a metal is usual."""
    if donor.donates or donor.element not in (NITROGEN, OXYGEN, PHOSPHORUS, SULFUR):
        m.unusual = True
    m.unusual |= not ELEMENTS[acceptor.element].takes_any_valence
    m.has_forest = False
    donor.donates = 1
    donor.valence -= 1
    return Order.DATIVE


cdef inline int implied(Molecule* m, int a, int b, int order) noexcept nogil:
    """Return the order of the bond that is written from `a` to `b`."""
    cdef bint both_aromatic = m.atoms[a].aromatic & m.atoms[b].aromatic
    if order == Order.UNWRITTEN:
        return Order.AROMATIC if both_aromatic else Order.SINGLE
    if order == Order.DATIVE:
        return donate(m, &m.atoms[a], &m.atoms[b])
    if order == DATIVE_BACKWARDS:
        return donate(m, &m.atoms[b], &m.atoms[a])
    m.unusual |= order == Order.AROMATIC and not both_aromatic
    return order


cdef const unsigned char* read_label(
    const unsigned char* p, const unsigned char* end, int* label
) noexcept nogil:
    """Reads %12 or %(345), and returns where it ends, or NULL if it is neither."""
    cdef int digits = 0
    if is_digit(p + 1, end) and is_digit(p + 2, end) and p[1] != c'0':
        label[0] = (p[1] - c'0') * 10 + p[2] - c'0'
        return p + 3
    if p + 1 == end or p[1] != c'(':
        return NULL
    p += 2
    label[0] = 0
    while is_digit(p, end) and digits < 5:
        label[0] = label[0] * 10 + p[0] - c'0'
        digits += 1
        p += 1
    return p + 1 if digits and p < end and p[0] == c')' else NULL


cdef inline Problem open_or_close(
    Molecule* m, OpenRings* rings, int label, int atom, int order
) noexcept nogil:
    cdef int half, other, slot = label
    if label >= PLAIN_LABELS:
        slot = PLAIN_LABELS
        while slot < rings.slots and rings.label[slot] != label:
            slot += 1
        if slot == rings.slots:
            rings.slots += 1
            rings.label[slot] = label
            rings.atom[slot] = -1
    other = rings.atom[slot]
    if other < 0:
        rings.atom[slot] = atom
        rings.order[slot] = order
        rings.count += 1
        return Problem.NONE
    rings.atom[slot] = -1
    rings.count -= 1
    half = m.atoms[atom].first
    while half >= 0 and m.target[half] != other:
        half = m.following[half]
    if half >= 0 or other == atom:
        return fail(m, Problem.REPEATED_BOND, label)
    if m.bond_count == BOND_ROOM:
        return fail(m, Problem.TOO_MANY_RINGS, MAX_RINGS)
    if rings.order[slot] != Order.UNWRITTEN:    # where the two ends disagree, the first holds
        m.unusual |= order != Order.UNWRITTEN and max(order, rings.order[slot]) >= Order.DATIVE
        order = implied(m, other, atom, rings.order[slot])
    else:
        order = implied(m, atom, other, order)
    m.closures[m.closure_count] = add_bond(m, other, atom, order)
    m.closure_count += 1
    return Problem.NONE


cdef Problem read_tokens(
    Molecule* m, const unsigned char* p, const unsigned char* end
) noexcept nogil:
    cdef OpenRings rings
    cdef short branches[ATOM_ROOM + 1]
    cdef Bracket bracket
    cdef Atom* atom
    cdef Problem problem
    cdef After after = START
    cdef int previous = -1, order = Order.UNWRITTEN, depth = 0, hydrogen_atoms = 0
    cdef int element, label, index
    cdef bint led_by_hydrogen = False
    cdef unsigned char c
    rings.count = 0
    rings.slots = PLAIN_LABELS
    memset(rings.atom, 0xFF, PLAIN_LABELS * sizeof(short))

    while p < end:
        c = p[0]
        element = ORGANIC[c]
        if element or c == c'[' or c == c'*':
            if m.atom_count == ATOM_ROOM:
                return fail(m, Problem.TOO_MANY_ATOMS, MAX_ATOMS)
            if m.bond_count == BOND_ROOM:
                return fail(m, Problem.TOO_MANY_RINGS, MAX_RINGS)
            if c == c'[':
                problem = read_bracket(m, p, end, &bracket)
                if problem:
                    return problem
                p += bracket.length
                if bracket.element == HYDROGEN:
                    if not (bracket.charge or bracket.hydrogens) and order <= Order.SINGLE:
                        if previous >= 0 and (p == end or p[0] == c')'):
                            atom = &m.atoms[previous]
                            m.unusual |= atom.hydrogens > 8
                            atom.hydrogens += 1
                            m.has_folded_hydrogens = True
                            order, after = Order.UNWRITTEN, ATOM
                            continue
                        if after == START and not led_by_hydrogen and p < end and (
                            ORGANIC[p[0]] or p[0] == c'['
                        ):
                            led_by_hydrogen = m.has_folded_hydrogens = True
                            continue
                    m.unusual = True
                    hydrogen_atoms += 1
                atom = add_atom(m, bracket.element, bracket.aromatic)
                atom.charge = bracket.charge
                atom.hydrogens = bracket.hydrogens
                atom.bracketed = True
            else:
                p += 1
                if p < end and p[0] == c'l' and c == c'C':
                    element = CHLORINE
                    p += 1
                elif p < end and p[0] == c'r' and c == c'B':
                    element = BROMINE
                    p += 1
                atom = add_atom(m, element, c >= c'a')
            index = m.atom_count - 1
            if previous >= 0:
                atom.up = 2 * add_bond(m, previous, index, implied(m, previous, index, order)) + 1
                atom.depth = m.atoms[previous].depth + 1
            else:
                atom.hydrogens += led_by_hydrogen
                led_by_hydrogen = False
            previous, order, after = index, Order.UNWRITTEN, ATOM
        elif c'0' <= c <= c'9' or c == c'%':
            if after != ATOM and after != BOND:
                break
            if c == c'%':
                p = read_label(p, end, &label)
                if p == NULL:
                    return fail(m, Problem.MISPLACED_CHARACTER, c)
            else:
                label = c - c'0'
                p += 1
            problem = open_or_close(m, &rings, label, previous, order)
            if problem:
                return problem
            order, after = Order.UNWRITTEN, ATOM
        elif c == c'(' and after == ATOM:
            branches[depth] = previous
            depth += 1
            after = OPENING
            p += 1
        elif c == c')' and after == ATOM and depth:
            depth -= 1
            previous = branches[depth]
            p += 1
        elif c == c'.' and after == ATOM:
            m.has_forest = False    # a ring number may join the fragments
            previous, after = -1, START
            p += 1
        elif after == ATOM or after == OPENING:
            if c == c'=':
                order = Order.DOUBLE
            elif p + 1 < end and (c == c'-' and p[1] == c'>' or c == c'<' and p[1] == c'-'):
                order = <int>Order.DATIVE if c == c'-' else <int>DATIVE_BACKWARDS
                p += 1
            elif c == c'-':
                order = Order.SINGLE
            elif c == c'#':
                order = Order.TRIPLE
            elif c == c':':
                order = Order.AROMATIC
            elif c == c'$' or c == c'~':
                order, m.unusual = Order.UNUSUAL, True
            elif c == c'\\':
                p += p + 1 < end and p[1] == c'\\'    # RDKit forgives a doubled backslash
            elif c != c'/':
                break
            after = BOND if after == ATOM else BRANCH_BOND
            p += 1
        else:
            break

    if p < end:
        return fail(m, Problem.MISPLACED_CHARACTER, p[0])
    if m.atom_count - hydrogen_atoms > MAX_ATOMS:
        return fail(m, Problem.TOO_MANY_ATOMS, MAX_ATOMS)
    if depth:
        return Problem.UNCLOSED_BRANCH
    if after != ATOM:
        return Problem.CUT_SHORT
    if rings.count:
        index = 0
        while rings.atom[index] < 0:
            index += 1
        return fail(m, Problem.UNCLOSED_RING, index if index < PLAIN_LABELS else rings.label[index])
    return Problem.NONE


cdef Problem scan(Molecule* m, const unsigned char* text, Py_ssize_t length) noexcept nogil:
    cdef const unsigned char* end = text + length
    cdef Problem problem
    clear(m)
    m.has_forest = True
    while text < end and is_blank(text[0]):
        text += 1
    while text < end and is_blank((end - 1)[0]):
        end -= 1
    if text == end:
        return Problem.EMPTY
    if end - text > MAX_CHARACTERS:
        return fail(m, Problem.TOO_LONG, MAX_CHARACTERS)
    if (end - 1)[0] == c'|':
        end = without_extension(m, text, end)
    problem = read_tokens(m, text, end)
    if problem:    # the grammar takes no stray character, so only a failure needs the search
        while text < end:
            if not ALLOWED[text[0]]:
                return fail(m, Problem.STRAY_CHARACTER, code_point(text, end))
            text += 1
    return problem
