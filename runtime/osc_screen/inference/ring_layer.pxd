from osc_screen.inference.kernel_parts cimport Kernel

cdef Kernel ring_layer_kernel(int floats) noexcept
