"""Feature vectors of atom, ring and link types. They describe; they need no vocabulary."""

import numpy as np

from osc_featurize.molecule.elements import SYMBOLS

_ATOM_ELEMENTS = "C N O S Se Si F Cl Br I B P Ge Te".split()
_RING_ELEMENTS = "C N O S Se Si B P Ge".split()
_LINK_ELEMENTS = "C N O S Si".split()

cdef enum:    # where each group of atom features starts
    ELEMENT = 0          # one-hot, the last for all others
    CHARGE = 15          # negative, positive
    HYDROGENS = 17       # one-hot, 0 to 3 or more
    DEGREE = 21          # one-hot, 0 to 5 or more
    MARKS = 27           # aromatic, in a ring, radical
    RINGS = 30           # counts by size

ATOM_FEATURES = RINGS + 4
RING_COMPOSITION_FEATURES = RING_SIZE + 7    # 13 counts; size one-hot, 3 to 8 or more; aromatic
RING_DEGREES = 8                             # one-hot, 0 to 7 or more links
LINK_FEATURES = 32                           # for each count: whether it is above 0, and its log

cdef unsigned char ATOM_CLASS[119]


def _class_of(symbol, listed):
    return listed.index(symbol) if symbol in listed else len(listed)


for number, symbol in enumerate(SYMBOLS):
    ATOM_CLASS[number] = _class_of(symbol, _ATOM_ELEMENTS)
    RING_CLASS[number] = _class_of(symbol, _RING_ELEMENTS)
    LINK_CLASS[number] = _class_of(symbol, _LINK_ELEMENTS)

cdef float LOGARITHM[16]
LOGARITHM = np.log(np.maximum(np.arange(16), 1))


cdef inline int count(uint64_t counts, int field) noexcept nogil:
    return counts >> 4 * field & 15


def atom_features(const uint64_t[::1] types):
    """Return a row of features for each packed atom type."""
    features = np.zeros((types.shape[0], ATOM_FEATURES), np.float32)
    cdef float[:, ::1] out = features
    cdef Py_ssize_t row
    cdef int field
    cdef uint64_t key
    with nogil:
        for row in range(types.shape[0]):
            key = types[row]
            out[row, ELEMENT + ATOM_CLASS[key & 255]] = 1
            out[row, CHARGE] = <signed char>(key >> 8) < 0
            out[row, CHARGE + 1] = <signed char>(key >> 8) > 0
            out[row, HYDROGENS + min(<int>(key >> 16 & 255), 3)] = 1
            out[row, DEGREE + min(<int>(key >> 24 & 255), 5)] = 1
            for field in range(3):
                out[row, MARKS + field] = key >> 32 + field & 1
            for field in range(4):
                out[row, RINGS + field] = min(count(key >> 40, field), 3)
    return features


def ring_features(const uint64_t[::1] types):
    """Return a row of features for each packed ring type."""
    features = np.zeros((types.shape[0], RING_COMPOSITION_FEATURES + RING_DEGREES), np.float32)
    cdef float[:, ::1] out = features
    cdef Py_ssize_t row
    cdef int field, size
    with nogil:
        for row in range(types.shape[0]):
            size = count(types[row], RING_SIZE)
            for field in range(RING_SIZE):
                out[row, field] = count(types[row], field) / 2.0
            out[row, RING_SIZE + min(max(size, 3), 8) - 3] = 1
            out[row, RING_SIZE + 6] = count(types[row], RING_AROMATIC_BONDS) == size
            out[row, RING_SIZE + 7 + min(count(types[row], RING_DEGREE), 7)] = 1
    return features


def link_features(const uint64_t[::1] types):
    """Return a row of features for each packed link type."""
    features = np.empty((types.shape[0], LINK_FEATURES), np.float32)
    cdef float[:, ::1] out = features
    cdef Py_ssize_t row
    cdef int field
    with nogil:
        for row in range(types.shape[0]):
            for field in range(16):
                out[row, field] = count(types[row], field) > 0
                out[row, 16 + field] = LOGARITHM[count(types[row], field)]
    return features
