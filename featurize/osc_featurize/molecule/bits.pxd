"""Bit tricks that need no particular processor or compiler."""

from libc.stdint cimport uint64_t

cdef extern from *:
    """
    #if defined(__GNUC__)
    #define prefetch(address) __builtin_prefetch(address)
    #else
    #define prefetch(address)
    #endif
    """
    # Starts to bring memory into the cache. Any address will do, even one that may not be read.
    void prefetch(const void* address) noexcept nogil


cdef inline int count_bits(uint64_t x) noexcept nogil:
    x -= (x >> 1) & 0x5555555555555555ULL
    x = (x & 0x3333333333333333ULL) + ((x >> 2) & 0x3333333333333333ULL)
    return (((x + (x >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL) >> 56


cdef inline int lowest_bit(uint64_t x) noexcept nogil:
    return count_bits(~x & (x - 1))


cdef inline uint64_t scramble(uint64_t x) noexcept nogil:
    """A one-to-one hash. Model manifests store its values, so it is part of the feature version."""
    x = (x ^ (x >> 32)) * 0xD6E8FEB86659FD93ULL
    x = (x ^ (x >> 32)) * 0xD6E8FEB86659FD93ULL
    return x ^ (x >> 32)
