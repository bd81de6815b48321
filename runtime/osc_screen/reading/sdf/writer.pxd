from libcpp.string cimport string

from osc_screen.reading.sdf.drawing cimport Drawing

cdef int write_smiles(Drawing* drawing, string& out) except -1 nogil
