"""Splits the lines of a .smi file into SMILES and names, without the GIL."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memchr, memcpy

import numpy as np

cdef enum:
    MAX_DIGITS = 19


cdef inline bint is_blank(unsigned char c) noexcept nogil:
    return c == c' ' or c == c'\t'


cdef inline const unsigned char* find(
    const unsigned char* start, const unsigned char* end, unsigned char c
) noexcept nogil:
    cdef const void* found = memchr(start, c, end - start)
    return <const unsigned char*>found if found else end


cdef inline const unsigned char* skip_blanks(
    const unsigned char* p, const unsigned char* end
) noexcept nogil:
    while p < end and is_blank(p[0]):
        p += 1
    return p


cdef const unsigned char* end_of_smiles(
    const unsigned char* start, const unsigned char* end
) noexcept nogil:
    """A CXSMILES extension, |...|, belongs to the SMILES."""
    cdef const unsigned char* stop = find(start, find(start, end, c' '), c'\t')
    cdef const unsigned char* bar = skip_blanks(stop, end)
    if bar < end and bar[0] == c'|':
        bar = find(bar + 1, end, c'|')
        if bar < end and (bar + 1 == end or is_blank(bar[1])):
            return bar + 1
    return stop


cdef int write_number(unsigned char* out, int64_t number) noexcept nogil:
    cdef int index, digits = 1
    cdef int64_t rest = number // 10
    while rest:
        rest //= 10
        digits += 1
    for index in range(digits - 1, -1, -1):
        out[index] = c'0' + number % 10
        number //= 10
    return digits


def split_lines(const unsigned char[::1] text, int64_t first_line, Py_ssize_t lines, is_comment):
    """Return the SMILES and the ids, each as (offsets, bytes). An id is the name or line number.

    `text` has at most `lines` lines, each ended by a line feed. Blank lines are skipped, and so
    are the lines starting with # for which `is_comment` is true.
    """
    offsets = np.zeros((2, lines + 1), np.int32)
    smiles = np.empty(text.shape[0] + 1, np.uint8)
    names = np.empty(text.shape[0] + MAX_DIGITS * lines + 1, np.uint8)
    cdef int32_t[:, ::1] ends = offsets
    cdef unsigned char[::1] smiles_out = smiles, names_out = names
    cdef const unsigned char* following = &text[0]
    cdef const unsigned char* last = following + text.shape[0]
    cdef const unsigned char* start
    cdef const unsigned char* stop
    cdef const unsigned char* end
    cdef Py_ssize_t line, size, count = 0
    cdef bint skip
    with nogil:
        for line in range(lines):
            if following >= last:
                break
            end = find(following, last, c'\n')
            start = skip_blanks(following, end)
            following = end + 1
            if start == end:
                continue
            if start[0] == c'#':
                with gil:
                    skip = is_comment(start[:end - start].decode("utf-8", "replace"))
                if skip:
                    continue
            while is_blank((end - 1)[0]):
                end -= 1
            stop = end_of_smiles(start, end)
            memcpy(&smiles_out[ends[0, count]], start, stop - start)
            ends[0, count + 1] = ends[0, count] + (stop - start)
            start = skip_blanks(stop, end)
            size = end - start
            if size:
                memcpy(&names_out[ends[1, count]], start, size)
            else:
                size = write_number(&names_out[ends[1, count]], first_line + line)
            ends[1, count + 1] = ends[1, count] + size
            count += 1
    return (offsets[0, :count + 1], smiles), (offsets[1, :count + 1], names)
