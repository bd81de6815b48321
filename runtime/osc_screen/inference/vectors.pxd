"""Runs of floats that are added or multiplied at once, by the instructions that a processor has."""

cdef extern from *:
    """
    #if defined(__GNUC__)
    #pragma GCC diagnostic ignored "-Wpsabi"    // no vector is ever passed to another library
    #define FLOATS(name, count) \\
        typedef float name __attribute__((vector_size(4 * count), aligned(4), may_alias)); \\
        static inline name larger(name a, name b) { return a > b ? a : b; } \\
        static inline name smaller(name a, name b) { return a < b ? a : b; }
    #else
    #define EACH(name, value) { name r; for (int i = 0; i < sizeof r / 4; i++) r.at[i] = value; return r; }
    #define FLOATS(name, count) \\
        struct name { float at[count]; float operator[](int i) const { return at[i]; } }; \\
        static inline name operator+(name a, name b) EACH(name, a[i] + b[i]) \\
        static inline name operator*(name a, name b) EACH(name, a[i] * b[i]) \\
        static inline name operator*(name a, float b) EACH(name, a[i] * b) \\
        static inline name larger(name a, name b) EACH(name, a[i] > b[i] ? a[i] : b[i]) \\
        static inline name smaller(name a, name b) EACH(name, a[i] < b[i] ? a[i] : b[i])
    #endif
    FLOATS(Four, 4)
    FLOATS(Eight, 8)
    FLOATS(Sixteen, 16)

    static inline Eight eight_of(float x) { return Eight{x, x, x, x, x, x, x, x}; }

    #if defined(__GNUC__) && (defined(__clang__) || __GNUC__ >= 12)
    static inline Eight pair_sums(Eight a, Eight b) {
        return __builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14)
            + __builtin_shufflevector(a, b, 1, 3, 9, 11, 5, 7, 13, 15);
    }
    #else
    static inline Eight pair_sums(Eight a, Eight b) {
        return Eight{a[0], a[2], b[0], b[2], a[4], a[6], b[4], b[6]}
            + Eight{a[1], a[3], b[1], b[3], a[5], a[7], b[5], b[7]};
    }
    #endif
    """
    cppclass Four:
        Four operator+(Four) noexcept nogil
        Four operator*(float) noexcept nogil

    cppclass Eight:
        Eight operator+(Eight) noexcept nogil
        Eight operator*(Eight) noexcept nogil
        Eight operator*(float) noexcept nogil
        float operator[](int) noexcept nogil

    cppclass Sixteen:
        Sixteen operator+(Sixteen) noexcept nogil
        Sixteen operator*(float) noexcept nogil

    Eight eight_of(float value) noexcept nogil
    Four larger(Four a, Four b) noexcept nogil
    Eight larger(Eight a, Eight b) noexcept nogil
    Sixteen larger(Sixteen a, Sixteen b) noexcept nogil
    Eight smaller(Eight a, Eight b) noexcept nogil
    # The sums of neighbouring pairs: two of a's and two of b's, in each half of the result.
    Eight pair_sums(Eight a, Eight b) noexcept nogil

ctypedef fused Register:
    Four       # on Arm, and on x86 without AVX2
    Eight      # with AVX2
    Sixteen    # with AVX-512
