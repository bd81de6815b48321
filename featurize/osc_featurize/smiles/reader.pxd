from osc_featurize.molecule.record cimport Molecule
from osc_featurize.smiles.polymer cimport Chain


cdef enum Ends:    # what becomes of a repeat unit's * ends
    CAPPED
    CLOSED
    KEPT


cdef bint is_other_notation(const unsigned char* text, Py_ssize_t length) noexcept nogil


cdef class Reader:
    cdef Molecule* molecule
    cdef Chain chain      # of the last text, if it was closed
    cdef bint native      # the last text was read without RDKit
    cdef str message      # why the last text has no molecule, if its problem is DESCRIBED

    cdef int read(self, const unsigned char* text, Py_ssize_t length, Ends ends) except -1 nogil
    cdef int read_smiles(
        self, const unsigned char* text, Py_ssize_t length, Ends ends
    ) except -1 nogil
    cdef int read_notation(self, const unsigned char* text, Py_ssize_t length, Ends ends) except -1
    cdef int read_by_rdkit(self, const unsigned char* text, Py_ssize_t length) except -1
    cdef read_or_raise(self, str smiles, Ends ends)
