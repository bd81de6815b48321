"""Finds the ends of capped repeat units, and writes them into the SMILES, without the GIL."""

from libc.stdint cimport int64_t
from libc.string cimport memchr, memset
from libcpp.string cimport string

from osc_featurize.molecule.elements cimport CARBON, NITROGEN, OXYGEN, SELENIUM, SULFUR, TELLURIUM
from osc_featurize.molecule.record cimport ATOM_ROOM, Atom, Molecule, Order, ring_size
from osc_featurize.smiles.reader cimport Ends, Reader, is_other_notation

import contextlib

import numpy as np

from osc_featurize.molecule.problems import AMBIGUOUS_ENDS_MARK, Unreadable

cdef string AMBIGUOUS = f" {AMBIGUOUS_ENDS_MARK}".encode()
cdef string STARS = b".*%(9001).*%(9002)"
cdef const char** RING_NUMBERS = [b"%(9001)", b"%(9002)"]


cdef bint is_unsaturated_carbon(const Molecule* m, const Atom* atom) noexcept nogil:
    """Is it an aromatic, vinyl or ethynyl carbon?"""
    cdef int half = atom.first
    cdef bint is_unsaturated = atom.aromatic
    while half >= 0:
        if m.order[half >> 1] in (Order.DOUBLE, Order.TRIPLE):
            is_unsaturated |= m.atoms[m.target[half]].element == CARBON
        half = m.following[half]
    return is_unsaturated and atom.element == CARBON


cdef int mark_methyls(const Molecule* m, unsigned char* is_end) noexcept nogil:
    """Mark the methyl groups on unsaturated carbons, and return their number."""
    cdef const Atom* atom
    cdef int index, count = 0
    for index in range(m.atom_count):
        atom = &m.atoms[index]
        if atom.element == CARBON and atom.hydrogens == 3 and atom.degree == 1:
            is_end[index] = is_unsaturated_carbon(m, &m.atoms[m.target[atom.first]])
            count += is_end[index]
    return count


cdef inline bint gives_a_lone_pair(const Atom* atom) noexcept nogil:
    if atom.element == NITROGEN:
        return atom.aromatic and atom.degree + atom.hydrogens == 3
    return atom.aromatic and atom.element in (OXYGEN, SULFUR, SELENIUM, TELLURIUM)


cdef int mark_free_positions(const Molecule* m, unsigned char* is_end) noexcept nogil:
    """Mark the CH beside the heteroatom of each thiophene, furan, pyrrole or the like."""
    cdef int ring, member, side, half, atom, count = 0
    for ring in range(m.ring_count):
        if ring_size(m, ring) != 5:
            continue
        for member in range(m.ring_start[ring], m.ring_start[ring + 1]):
            for side in range(2):
                half = 2 * m.ring_bonds[member] + side
                atom = m.target[half]
                if (
                    gives_a_lone_pair(&m.atoms[m.target[half ^ 1]]) and not is_end[atom]
                    and m.atoms[atom].element == CARBON and m.atoms[atom].hydrogens
                ):
                    is_end[atom] = True
                    count += 1
    return count


cdef inline bint is_letter(char c) noexcept nogil:
    return c'a' <= c | 32 <= c'z'


cdef inline bint is_hydrogen(const char* symbol) noexcept nogil:
    """Is a bracket's symbol H or #1, and not merely the start of Hg or #16?"""
    if symbol[0] == c'#':
        return symbol[1] == c'1' and not c'0' <= symbol[2] <= c'9'
    return symbol[0] == c'H' and not c'a' <= symbol[1] <= c'z'


cdef bint write_unit(
    const char* text, const char* end, const unsigned char* is_end, bint are_methyls, string& out
) noexcept nogil:
    """Append a valid SMILES with `*` in place of the marked atoms, or else joined to them.

    Return False if they are to be joined but hydrogens are written as atoms, and may be in the way.
    """
    cdef const char* copied = text
    cdef const char* start
    cdef const char* symbol
    cdef int atom = -1, ends = 0
    while text < end and text[0] > c' ':
        start = symbol = text
        text += 1
        if start[0] == c'[':
            text = <const char*>memchr(start, c']', end - start) + 1
            while not is_letter(symbol[0]) and symbol[0] != c'#':
                symbol += 1
            if is_hydrogen(symbol):
                if not are_methyls:
                    return False
                continue
        elif not is_letter(start[0]) or start[0] in b"lr":    # of Cl and Br
            continue
        atom += 1
        if is_end[atom]:
            out.append(copied, start - copied)
            copied = text
            if are_methyls:
                out.push_back(c'*')
            else:    # ring closures let the ends come after all the written atoms
                out.push_back(c'c' if symbol[0] == c'c' else c'C')
                out.append(RING_NUMBERS[ends])
                ends += 1
    out.append(copied, end - copied)
    if not are_methyls:
        out.append(STARS)
    return True


cdef int add_unit(const Molecule* m, const char* text, size_t length, string& out) except -1 nogil:
    """Append the SMILES of `m` with its two ends, or with a mark if they are ambiguous."""
    cdef unsigned char is_end[ATOM_ROOM]
    cdef const char* end = text + length
    cdef size_t before = out.size()
    while text[0] <= c' ':
        text += 1
    while (end - 1)[0] <= c' ':
        end -= 1
    memset(is_end, 0, ATOM_ROOM)
    cdef int methyls = mark_methyls(m, is_end)
    cdef int ends = methyls or mark_free_positions(m, is_end)
    if ends != 2 or not write_unit(text, end, is_end, methyls, out):
        out.resize(before)
        out.append(text, end - text)
        out.append(AMBIGUOUS)
    return 0


cdef int add_other_notation(Reader reader, const char* text, size_t length, string& out) except -1:
    from osc_featurize.smiles.notations import plain_smiles    # it imports RDKit, which is slow

    given = text[:length].decode(errors="replace").strip()
    with contextlib.suppress(Unreadable):    # the reader has taken it, so its |...| means nothing
        given = plain_smiles(given)
    cdef bytes plain = given.split()[0].encode()
    if reader.read(plain, len(plain), Ends.KEPT):
        out.append(text, length)
        return 0
    return add_unit(reader.molecule, plain, len(plain), out)


def write_ends(const unsigned char[::1] data, const int64_t[::1] offsets):
    """Return the bytes and the offsets of what `as_repeat_units` makes of a column of texts."""
    cdef Reader reader = Reader()
    cdef string out
    cdef const unsigned char* text
    cdef Py_ssize_t row, length
    new_offsets = np.zeros(offsets.shape[0], np.int64)
    cdef int64_t[::1] stops = new_offsets
    with nogil:
        for row in range(offsets.shape[0] - 1):
            text, length = &data[offsets[row]], offsets[row + 1] - offsets[row]
            if reader.read(text, length, Ends.KEPT) or reader.molecule.stars:
                out.append(<const char*>text, length)
            elif is_other_notation(text, length):
                with gil:
                    add_other_notation(reader, <const char*>text, length, out)
            else:
                add_unit(reader.molecule, <const char*>text, length, out)
            stops[row + 1] = out.size()
    return np.frombuffer(<bytes>out, np.uint8), new_offsets
