from osc_screen.reading.sdf.drawing cimport Drawing

cdef int element_of(const char* symbol, int length) noexcept nogil
cdef const char* symbol_of(int element) noexcept nogil
cdef bint needs_brackets(int element) noexcept nogil
cdef bint add_hydrogens(Drawing* drawing) noexcept nogil
