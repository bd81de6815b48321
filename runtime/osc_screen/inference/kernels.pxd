from osc_screen.inference.kernel_parts cimport Kernel

cdef Kernel kernel_for(str name, int most_floats) except NULL
