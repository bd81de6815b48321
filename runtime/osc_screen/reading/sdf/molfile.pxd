from osc_screen.reading.sdf.drawing cimport Drawing

cdef bint read_molfile(Drawing* drawing, const char* text, const char* end) noexcept nogil
