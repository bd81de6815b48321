"""Copies the pieces of each design's SMILES into one buffer."""

import numpy as np

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

cdef struct Tables:
    const unsigned char* text
    const int64_t* pieces
    const int64_t* first_pieces
    const int64_t* first_spellings
    int64_t hosts


cdef int64_t write(
    Tables* tables, const int32_t* choices, int64_t level, int64_t host, unsigned char* out
) noexcept nogil:
    """Writes the part chosen from a list, with all that joins it. With no `out` it only counts."""
    cdef int64_t spelling = tables.first_spellings[level] + choices[level] * tables.hosts + host
    cdef int64_t length = 0
    cdef const int64_t* piece = tables.pieces + 4 * tables.first_pieces[spelling]
    while True:
        if out:
            memcpy(out + length, tables.text + piece[0], piece[1])
        length += piece[1]
        if not piece[2]:
            return length
        length += write(tables, choices, piece[2], piece[3], out + length if out else NULL)
        piece += 4


def join_pieces(
    const int32_t[:, ::1] choices,
    const unsigned char[::1] text,
    const int64_t[:, ::1] pieces,
    const int64_t[::1] first_pieces,
    const int64_t[::1] first_spellings,
    int hosts,
):
    """Return the bytes and the offsets of the designs' SMILES. `spelling.py` makes the tables."""
    cdef Tables tables = Tables(
        &text[0], &pieces[0, 0], &first_pieces[0], &first_spellings[0], hosts
    )
    cdef Py_ssize_t row, rows = choices.shape[0]
    cdef int64_t[::1] offsets = np.zeros(rows + 1, np.int64)
    with nogil:
        for row in range(rows):
            offsets[row + 1] = offsets[row] + write(&tables, &choices[row, 0], 0, 0, NULL)
    cdef unsigned char[::1] data = np.empty(offsets[rows], np.uint8)
    with nogil:
        for row in range(rows):
            write(&tables, &choices[row, 0], 0, 0, &data[offsets[row]])
    return data.base, offsets.base
