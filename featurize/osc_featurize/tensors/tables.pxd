cimport cython
from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

cdef struct Entry:
    uint64_t key
    int32_t number    # plus one; 0 where there is no key


@cython.final
cdef class Table:
    cdef object buffer
    cdef int32_t* cells    # slot by slot, `room` rows to each
    cdef Py_ssize_t room, width, slots

    cdef int grow(self, Py_ssize_t width, Py_ssize_t rows) except -1 with gil
    cdef object take(self, Py_ssize_t rows)
    cdef object take_vector(self, Py_ssize_t rows)
    cdef void move_to(self, int32_t* cells, Py_ssize_t rows) noexcept

    cdef inline int32_t* claim(
        self, Py_ssize_t width, Py_ssize_t row, Py_ssize_t count
    ) except NULL nogil:
        """Room for `count` rows from `row` on. Slot s of the first is at [s * room]."""
        if width > self.slots or row + count > self.room:
            self.grow(width, row + count)
        self.width = max(self.width, width)
        return self.cells + row

    cdef inline int put(self, Py_ssize_t slot, Py_ssize_t row, int32_t value) except -1 nogil:
        if slot >= self.slots or row >= self.room:
            self.grow(slot + 1, row + 1)
        self.width = max(self.width, slot + 1)
        self.cells[slot * self.room + row] = value
        return 0


@cython.final
cdef class Groups:
    cdef int size, count
    cdef Table members, molecule_groups

    cdef int add(self, int row, const int32_t* nodes, int count) except -1 nogil
    cdef tuple take(self, int molecules)


cdef void* address_of(array) except NULL
cdef object copy_of(const void* data, shape, dtype)
cdef object take_matrix(vector[float]& values, Py_ssize_t rows, int columns)


@cython.final
cdef class Numbering:
    cdef vector[uint64_t] keys    # in order of arrival
    cdef vector[Entry] entries    # by open addressing
    cdef size_t mask
    cdef int shift

    cdef int add(self, uint64_t key) except -1 nogil
    cdef object take(self)

    cdef inline size_t home(self, uint64_t key) noexcept nogil:
        return (key * 0x9E3779B97F4A7C15ULL) >> self.shift

    cdef inline Entry* entry(self, uint64_t key) noexcept nogil:
        cdef size_t slot = self.home(key)
        while (self.entries[slot].key != key) & (self.entries[slot].number != 0):
            slot = (slot + 1) & self.mask
        return &self.entries[slot]

    cdef inline int find(self, uint64_t key) noexcept nogil:
        """The key's number, or -1."""
        return self.entry(key).number - 1

    cdef inline int number(self, uint64_t key) except -1 nogil:
        cdef int found = self.find(key)
        return found if found >= 0 else self.add(key)
