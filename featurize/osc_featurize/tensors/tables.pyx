"""The growing buffers in which builders collect a batch. Taking an array empties its buffer."""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from libc.string cimport memcpy, memmove, memset

import numpy as np

cdef enum:
    MOST_CELLS_KEPT = 1 << 20

cdef object empty = np.empty, INT32 = np.dtype(np.int32), FLOAT32 = np.dtype(np.float32)


cdef void* address_of(array) except NULL:
    """Returns where a contiguous array's numbers lie. Asking for a typed view takes far longer."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef void* address = view.buf
    PyBuffer_Release(&view)
    return address


cdef object copy_of(const void* data, shape, dtype):
    """Returns a new array of these bytes, which are copied without the GIL."""
    array = empty(shape, dtype)
    cdef size_t size = array.nbytes
    cdef void* copied = address_of(array)
    if size:
        with nogil:
            memcpy(copied, data, size)
    return array


@cython.final
cdef class Table:
    """A table holds integers by slot and row, and zero where none was put."""

    cdef int grow(self, Py_ssize_t width, Py_ssize_t rows) except -1 with gil:
        # NumPy's zeros cost nothing until they are written, so there is room to spare.
        cdef Py_ssize_t room = self.room if rows <= self.room else 4 * rows + 80
        cdef Py_ssize_t slot, slots = self.slots if width <= self.slots else width + width // 2
        buffer = np.zeros((slots, room), np.int32)
        cdef int32_t[:, ::1] view = buffer
        for slot in range(self.width):
            memcpy(&view[slot, 0], &self.cells[slot * self.room], 4 * self.room)
        self.buffer, self.cells, self.room, self.slots = buffer, &view[0, 0], room, slots
        return 0

    cdef object take(self, Py_ssize_t rows):
        """Returns at least one row and slot, since runtimes treat a size of zero apart."""
        cdef Py_ssize_t slot
        rows = max(rows, 1)
        self.claim(1, 0, rows)
        if self.width * rows > MOST_CELLS_KEPT:    # fresh memory is slow, so give the buffer away
            for slot in range(1, self.width):
                memmove(&self.cells[slot * rows], &self.cells[slot * self.room], 4 * rows)
            array = self.buffer.ravel()[: self.width * rows].reshape(self.width, rows)
            self.buffer, self.room, self.slots = None, 0, 0
        else:
            array = empty((self.width, rows), INT32)
            self.move_to(<int32_t*>address_of(array), rows)
        self.width = 0
        return array

    cdef object take_vector(self, Py_ssize_t rows):
        return self.take(rows)[0]

    cdef void move_to(self, int32_t* cells, Py_ssize_t rows) noexcept:
        cdef Py_ssize_t slot
        with nogil:
            for slot in range(self.width):
                memcpy(&cells[slot * rows], &self.cells[slot * self.room], 4 * rows)
                memset(&self.cells[slot * self.room], 0, 4 * rows)


@cython.final
cdef class Groups:
    """Lists each molecule's atoms in groups, so that one huge molecule pads the others little."""

    def __cinit__(self, int size):
        self.size, self.members, self.molecule_groups = size, Table(), Table()

    cdef int add(self, int row, const int32_t* nodes, int count) except -1 nogil:
        cdef int group, slot, size = self.size, groups = (count + size - 1) // size
        if not count:
            return 0
        cdef int32_t* members = self.members.claim(size, self.count, groups)
        cdef int32_t* listed = self.molecule_groups.claim(groups, row, 1)
        for group in range(groups):
            for slot in range(min(size, count - group * size)):
                members[slot * self.members.room + group] = nodes[group * size + slot] + 1
            listed[group * self.molecule_groups.room] = self.count + group + 1
        self.count += groups
        return 0

    cdef tuple take(self, int molecules):
        """Returns each group's atoms, and each molecule's groups."""
        count, self.count = self.count, 0
        return self.members.take(count), self.molecule_groups.take(molecules)


cdef object take_matrix(vector[float]& values, Py_ssize_t rows, int columns):
    values.resize(max(rows, 1) * columns)
    matrix = copy_of(values.data(), (max(rows, 1), columns), FLOAT32)
    values.clear()
    return matrix


@cython.final
cdef class Numbering:
    """Numbers distinct keys from 0."""

    def __cinit__(self):
        self.entries.resize(256)
        self.mask, self.shift = 255, 64 - 8

    cdef int add(self, uint64_t key) except -1 nogil:
        cdef size_t index
        if 4 * self.keys.size() > self.mask:
            self.entries.assign(2 * self.entries.size(), Entry(0, 0))
            self.mask, self.shift = self.entries.size() - 1, self.shift - 1
            for index in range(self.keys.size()):
                self.entry(self.keys[index])[0] = Entry(self.keys[index], index + 1)
        self.keys.push_back(key)
        self.entry(key)[0] = Entry(key, self.keys.size())
        return self.keys.size() - 1

    cdef object take(self):
        """Returns the keys, or one zero if there is none, as a Table does."""
        if self.keys.empty():
            return np.zeros(1, np.uint64)
        array = copy_of(self.keys.data(), self.keys.size(), np.uint64)
        with nogil:
            memset(self.entries.data(), 0, sizeof(Entry) * self.entries.size())
            self.keys.clear()
        return array
