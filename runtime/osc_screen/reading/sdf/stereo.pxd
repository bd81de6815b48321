from osc_screen.reading.sdf.drawing cimport Drawing

cdef bint find_stereochemistry(Drawing* drawing) noexcept nogil
