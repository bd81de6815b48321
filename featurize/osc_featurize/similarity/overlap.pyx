"""What each of some molecules has in common with each of many, through an inverted index."""

from libc.stdint cimport int32_t, int64_t, uint8_t


def add_overlaps(
    float[:, ::1] shared,
    const int64_t[::1] rows,
    const int64_t[::1] starts,
    const int64_t[::1] stops,
    const uint8_t[::1] counts,
    const int32_t[::1] holders,
    const uint8_t[::1] held,
):
    """Molecule rows[i] has counts[i] of a feature that starts[i]:stops[i] of the index lists."""
    cdef Py_ssize_t i, entry
    cdef float* row
    with nogil:
        for i in range(rows.shape[0]):
            row = &shared[rows[i], 0]
            for entry in range(starts[i], stops[i]):
                row[holders[entry]] += min(counts[i], held[entry])
