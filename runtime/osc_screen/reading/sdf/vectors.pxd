"""Arithmetic on points in space, each of three coordinates."""


cdef inline float dot(const float* a, const float* b) noexcept nogil:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


cdef inline void subtract(const float* a, const float* b, float* out) noexcept nogil:
    out[0], out[1], out[2] = a[0] - b[0], a[1] - b[1], a[2] - b[2]


cdef inline float signed_volume(
    const float* a, const float* b, const float* c, const float* d
) noexcept nogil:
    """Return a number that is negative if, seen from a, the points b, c and d run anticlockwise."""
    cdef float[3] u, v, w
    subtract(b, a, u)
    subtract(c, a, v)
    subtract(d, a, w)
    return (
        u[0] * (v[1] * w[2] - v[2] * w[1])
        + u[1] * (v[2] * w[0] - v[0] * w[2])
        + u[2] * (v[0] * w[1] - v[1] * w[0])
    )
