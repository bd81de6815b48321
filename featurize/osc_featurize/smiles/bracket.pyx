"""Reads one bracket atom: [isotope symbol chirality hydrogens charge :map]."""

from libc.string cimport memchr

from osc_featurize.molecule.elements cimport ARSENIC, SELENIUM, SILICON, TELLURIUM, element_named


cdef inline bint is_digit(unsigned char c) noexcept nogil:
    return c'0' <= c <= c'9'


cdef inline bint is_small(unsigned char c) noexcept nogil:
    return c'a' <= c <= c'z'


cdef inline bint is_capital(unsigned char c) noexcept nogil:
    return c'A' <= c <= c'Z'


cdef const unsigned char* read_number(
    Molecule* m, const unsigned char* p, int* value, int largest
) noexcept nogil:
    """Leaves `value` alone if no digit follows. RDKit judges leading zeros and huge numbers."""
    if not is_digit(p[0]):
        return p
    m.unusual |= p[0] == c'0' and is_digit(p[1])
    value[0] = 0
    while is_digit(p[0]):
        value[0] = min(value[0] * 10 + p[0] - c'0', largest + 1)
        p += 1
    m.unusual |= value[0] > largest
    return p


cdef Problem read_bracket(
    Molecule* m, const unsigned char* start, const unsigned char* end, Bracket* atom
) noexcept nogil:
    cdef const unsigned char* close = <const unsigned char*>memchr(start, c']', end - start)
    cdef const unsigned char* p
    cdef int ignored, size = 1
    cdef unsigned char sign, capital
    if close == NULL:
        return Problem.BAD_BRACKET
    # Every step below stops at the closing bracket, so none needs a check of its own.
    atom[0] = Bracket(0, 0, 0, False, close - start + 1)
    p = read_number(m, start + 1, &ignored, 999)

    if p[0] == c'*' or p[0] == c'R' and p[1] == c']':
        p += 1
    elif p[0] == c'#' and is_digit(p[1]):
        m.unusual = True
        p = read_number(m, p + 1, &atom.element, 117)
    elif is_capital(p[0]) or is_small(p[0]):
        atom.aromatic = is_small(p[0])
        capital = p[0] - 32 * atom.aromatic
        atom.element = element_named(capital, p[1] if is_small(p[1]) else 0)
        p += 1 + is_small(p[1])
        if capital == c'U' and is_small(p[0]):    # Uut and Uup, which RDKit knows
            m.unusual = True
            atom.element = element_named(capital, 0)
            p += 1
        if atom.element == 0 or atom.aromatic and atom.element not in (
            5, 6, 7, 8, 15, 16, SILICON, ARSENIC, SELENIUM, TELLURIUM
        ):
            return Problem.UNKNOWN_ELEMENT
    else:
        return Problem.BAD_BRACKET

    if p[0] == c'@':
        p += 1 + (p[1] == c'@')
        if is_capital(p[0]) and p[0] != c'H' and is_capital(p[1]):    # @SP1 and its kin
            m.unusual = True
            p = read_number(m, p + 2, &ignored, 99)
    if p[0] == c'H':
        atom.hydrogens = 1
        p = read_number(m, p + 1, &atom.hydrogens, 8)
    if p[0] == c'+' or p[0] == c'-':
        sign = p[0]
        if p[1] == sign:
            size = 2
            p += 2
        else:
            p = read_number(m, p + 1, &size, 8)
        atom.charge = size if sign == c'+' else -size
    if p[0] == c':' and is_digit(p[1]):
        p = read_number(m, p + 1, &ignored, 99999999)
    return Problem.NONE if p == close else Problem.BAD_BRACKET
