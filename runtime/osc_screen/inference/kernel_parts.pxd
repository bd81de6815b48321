"""What all the kernels share: their inputs, and the way to compile one for a processor."""

from libc.stdint cimport uint32_t

from osc_screen.inference.vectors cimport Eight

cdef enum:
    HEADS = 4    # a state is this many vectors of eight
    WIDTH = 8 * HEADS

cdef struct Array:
    const void* data
    size_t rows
    size_t columns    # 1 for a vector

# A kernel fills `output`. It returns False if an index points outside its array.
ctypedef bint (*Kernel)(const Array* inputs, void* output) noexcept nogil

cdef extern from *:
    """
    // These compile a kernel, with all that it calls, again for processors with wider registers.
    #if defined(__GNUC__) && defined(__x86_64__)
    #define COMPILED_FOR(name, features) \\
        template <class Array, int (*kernel)(const Array*, void*)> \\
        __attribute__((target(features), flatten)) int name(const Array* inputs, void* output) { \\
            return kernel(inputs, output); \\
        }
    COMPILED_FOR(with_avx2, "avx2,fma")
    COMPILED_FOR(with_avx512, "avx512f,avx512vl,fma")
    template <class Array> Array array_of(int (*kernel)(const Array*, void*));
    #define WITH_AVX2(kernel) with_avx2<decltype(array_of(kernel)), kernel>
    #define WITH_AVX512(kernel) with_avx512<decltype(array_of(kernel)), kernel>
    #define HAS __builtin_cpu_supports
    #define FLOATS_IN_A_REGISTER() (HAS("avx512vl") ? 16 : HAS("avx2") && HAS("fma") ? 8 : 4)
    #else
    #define WITH_AVX2(kernel) kernel
    #define WITH_AVX512(kernel) kernel
    #define FLOATS_IN_A_REGISTER() 4
    #endif
    """
    Kernel WITH_AVX2(Kernel kernel)
    Kernel WITH_AVX512(Kernel kernel)
    int FLOATS_IN_A_REGISTER()


cdef inline size_t index_at(Array indices, size_t place) noexcept nogil:
    """Read an index. A negative one becomes too large for any array."""
    return (<const uint32_t*>indices.data)[place]


cdef inline const Eight* state_at(Array states, size_t row) noexcept nogil:
    return <const Eight*>states.data + HEADS * row
