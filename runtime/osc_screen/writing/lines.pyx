"""Turns columns into the lines of a CSV or TSV file, without the GIL."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.math cimport fabs, isfinite, llrint, pow
from libc.stdint cimport int8_t, int32_t, uint8_t
from libc.string cimport memchr, memcpy
from libcpp.vector cimport vector

import numpy as np

cdef enum:
    MOST_DECIMALS = 60
    LONGEST_NUMBER = 50    # without its decimals: a float32 has up to 39 digits before the point
    DIGITS_LIMIT = 10_000_000    # a float32 is good for seven digits

cdef double POWERS[MOST_DECIMALS + 1]
for _power in range(MOST_DECIMALS + 1):
    POWERS[_power] = pow(10, _power)

cdef struct Cells:
    const uint8_t* present    # NULL if all are
    const int32_t* offsets    # NULL for numbers
    const uint8_t* text
    const float* numbers      # `width` for each row
    Py_ssize_t width
    const int8_t* decimals    # for each group of rows
    bint has_separator        # in any row; one long search is quicker than many short ones


cdef class Column:
    """This is a column of texts, or several of numbers, ready for `join_lines`."""

    cdef Cells cells
    cdef object arrays    # which the pointers lead into
    cdef Py_ssize_t most_bytes


cdef Column _column(present):
    cdef Column column = Column()
    cdef const uint8_t[::1] flags
    column.cells = Cells(NULL, NULL, NULL, NULL, 1, NULL, False)
    column.arrays = [present]
    if present is not None:
        flags = present.view(np.uint8)
        column.cells.present = &flags[0]
    return column


def text_column(const int32_t[::1] offsets, const uint8_t[::1] data, present):
    """Take the buffers of a column of texts."""
    cdef Column column = _column(present)
    cdef Py_ssize_t rows = offsets.shape[0] - 1
    column.arrays += [offsets, data]
    column.cells.offsets, column.cells.text = &offsets[0], &data[0]
    column.most_bytes = 2 * <Py_ssize_t>(offsets[rows] - offsets[0]) + 4 * rows
    return column


def number_columns(const float[:, ::1] values, present, const int8_t[::1] decimals):
    """Take [rows, columns] of numbers, and how many decimals each group of rows keeps."""
    cdef Column column = _column(present)
    cdef int most = max(decimals)
    if most > MOST_DECIMALS or min(decimals) < 0:
        raise ValueError(f"a text file keeps 0 to {MOST_DECIMALS} decimals")
    column.arrays += [values, decimals]
    column.cells.numbers, column.cells.width = &values[0, 0], values.shape[1]
    column.cells.decimals = &decimals[0]
    column.most_bytes = values.shape[0] * values.shape[1] * (LONGEST_NUMBER + most)
    return column


def join_lines(columns, const int8_t[::1] groups, str delimiter):
    """Return a line for each row. `groups` has each row's index into the decimals."""
    cdef vector[Cells] all_cells
    cdef Column column
    cdef Py_ssize_t room = 1, row, index, part
    for column in columns:
        all_cells.push_back(column.cells)
        room += column.most_bytes
    cdef uint8_t[::1] buffer = np.empty(room, np.uint8)
    cdef uint8_t* out = &buffer[0]
    cdef uint8_t mark = ord(delimiter)
    cdef Cells* cells
    cdef bint is_present
    with nogil:
        for index in range(<Py_ssize_t>all_cells.size()):
            cells = &all_cells[index]
            cells.has_separator = cells.offsets != NULL and has_separator(
                cells.text + cells.offsets[0], cells.offsets[groups.shape[0]] - cells.offsets[0], mark
            )
        for row in range(groups.shape[0]):
            for index in range(<Py_ssize_t>all_cells.size()):
                cells = &all_cells[index]
                is_present = cells.present == NULL or cells.present[row]
                for part in range(cells.width):
                    if is_present and cells.offsets:
                        out = put_text(out, cells, row, mark)
                    elif is_present:
                        out = put_number(
                            out, cells.numbers[row * cells.width + part], cells.decimals[groups[row]]
                        )
                    out[0] = mark
                    out += 1
            out[-1] = b"\n"
    cdef bytes lines = PyBytes_FromStringAndSize(NULL, out - &buffer[0])
    cdef char* copied = lines
    with nogil:
        memcpy(copied, &buffer[0], out - &buffer[0])
    return lines


cdef bint has_separator(const uint8_t* text, Py_ssize_t length, uint8_t delimiter) noexcept nogil:
    """Semicolons and tabs are quoted in any file, since a spreadsheet may split at them too."""
    cdef uint8_t[6] separators = [delimiter, b'"', b";", b"\t", b"\r", b"\n"]
    cdef int index
    for index in range(6):
        if memchr(text, separators[index], length):
            return True
    return False


cdef uint8_t* put_text(
    uint8_t* out, const Cells* cells, Py_ssize_t row, uint8_t delimiter
) noexcept nogil:
    cdef const uint8_t* text = cells.text + cells.offsets[row]
    cdef Py_ssize_t length = cells.offsets[row + 1] - cells.offsets[row]
    cdef Py_ssize_t at
    cdef bint needs_quotes = cells.has_separator and has_separator(text, length, delimiter)
    if needs_quotes:
        out[0] = b'"'
        out += 1
    if length and is_formula(text, length):
        out[0] = b"'"
        out += 1
    if not needs_quotes:
        memcpy(out, text, length)
        return out + length
    for at in range(length):
        out[0] = out[1] = text[at]
        out += 2 if text[at] == b'"' else 1
    out[0] = b'"'
    return out + 1


cdef bint is_formula(const uint8_t* text, Py_ssize_t length) noexcept nogil:
    """Would a spreadsheet run it? A number such as -0,5, +1e-3 or -3% it would only read."""
    cdef const uint8_t* end = text + length
    cdef const uint8_t* at
    cdef const uint8_t* exponent
    cdef Py_ssize_t digits
    if text[0] not in b"+-":
        return text[0] in b"=@\t\r"
    at = skip_digits(text + 1, end)
    digits = at - text - 1
    if at < end and at[0] in b".,":
        at = skip_digits(at + 1, end)
        digits = at - text - 2
    if at < end and at[0] in b"eE":
        exponent = at + 2 if at + 1 < end and at[1] in b"+-" else at + 1
        at = skip_digits(exponent, end)
        if at == exponent:
            return True
    if at < end and at[0] == b"%":
        at += 1
    return not digits or at < end


cdef inline const uint8_t* skip_digits(const uint8_t* at, const uint8_t* end) noexcept nogil:
    while at < end and b"0" <= at[0] <= b"9":
        at += 1
    return at


cdef uint8_t* put_number(uint8_t* out, double value, int decimals) noexcept nogil:
    """Write a rounded number without trailing zeros. One that is not finite is left out."""
    cdef uint8_t backwards[MOST_DECIMALS + LONGEST_NUMBER]
    cdef int count = 0
    cdef double scaled = fabs(value) * POWERS[decimals]
    cdef int32_t digits
    if not isfinite(value):
        return out
    while scaled >= DIGITS_LIMIT:
        scaled /= 10
        decimals -= 1
    digits = <int32_t>llrint(scaled)
    if digits and value < 0:
        out[0] = b"-"
        out += 1
    while decimals > 0 and digits % 10 == 0:
        digits //= 10
        decimals -= 1
    while count < -decimals:
        backwards[count] = b"0"
        count += 1
    while digits or count <= decimals:
        backwards[count] = 48 + digits % 10
        digits //= 10
        count += 1
    while count:
        if count == decimals:
            out[0] = b"."
            out += 1
        count -= 1
        out[0] = backwards[count]
        out += 1
    return out
