"""The CPU's kernel for `lean_ring_layer`, which osc_train.networks.attention defines.

As separate operators, each step of the layer passes over all the rings or links of a batch, which
are far more than the cache holds. Here a tile of rings goes through all the steps at once.
"""

from libc.math cimport sqrt
from libc.stdint cimport uint32_t
from libc.string cimport memcpy, memset

from osc_featurize.molecule.bits cimport prefetch
from osc_screen.inference.kernel_parts cimport (
    HEADS, WIDTH, WITH_AVX2, WITH_AVX512, Array, index_at, state_at,
)
from osc_screen.inference.vectors cimport (
    Eight, Four, Register, Sixteen, eight_of, larger, pair_sums, smaller,
)

from osc_screen.inference import signatures

cdef enum:    # the operator's inputs
    RINGS, SENT, TYPES, JUNCTIONS, SOURCES, KINDS, TARGETS, TABLE
    QUERY, INNER, INNER_BIAS, OUTER, OUTER_BIAS

cdef enum:
    TILE = 48          # rings
    MOST_SUMS = 12     # they and one row of a matrix fit into sixteen registers
    CACHE_LINE = 64    # bytes
    SCORE_LIMIT = 40
    SQUARINGS = 6      # the limit, halved so often, is small enough for a series of
    TERMS = 8

assert SCORE_LIMIT == signatures.SCORE_LIMIT

cdef float ZEROS[WIDTH]


cdef inline void add_products(
    Register* totals,
    const void* start,
    bint is_shared,
    const Eight* states,
    const void* matrix,
    const Eight* needed_next,
) noexcept nogil:
    """Set a tile's `totals` to `start` plus its `states` times a square matrix.

    `start` has a row for each ring, or one that `is_shared`. The products need nothing from
    outside the cache, so meanwhile a tile's worth of states is fetched from `needed_next`.
    """
    cdef size_t parts = WIDTH * sizeof(float) // sizeof(Register), rings = MOST_SUMS // parts
    cdef Register sums[MOST_SUMS]
    cdef const Register* weights = <const Register*>matrix
    cdef const float* factors
    cdef size_t group, first, ring, part, column, row
    for group in range(TILE // rings):
        first = group * rings
        factors = <const float*>states + first * WIDTH
        for ring in range(rings):
            prefetch(needed_next + (first + ring) * HEADS)
            prefetch(needed_next + (first + ring) * HEADS + HEADS // 2)
            row = 0 if is_shared else first + ring
            for part in range(parts):
                sums[ring * parts + part] = (<const Register*>start)[row * parts + part]
        for column in range(WIDTH):
            for ring in range(rings):
                for part in range(parts):
                    sums[ring * parts + part] = (
                        sums[ring * parts + part]
                        + weights[column * parts + part] * factors[ring * WIDTH + column]
                    )
        for part in range(rings * parts):
            totals[first * parts + part] = sums[part]


cdef inline Eight softmax_weights(Eight scores) noexcept nogil:
    """Return the exponentials of the clamped scores: a series for a small share, then squares."""
    cdef Eight power = eight_of(1)
    cdef int term
    scores = smaller(larger(scores, eight_of(-SCORE_LIMIT)), eight_of(SCORE_LIMIT))
    for term in range(TERMS, 0, -1):
        power = eight_of(1) + power * (scores * <float>(1.0 / (term << SQUARINGS)))
    for term in range(SQUARINGS):
        power = power * power
    return power


cdef inline bint describe_link(
    const Array* inputs, size_t link, const Eight* query, Eight* state, float* scores
) noexcept nogil:
    """Set a link's state, and its score for each head. Return False if an index is too large."""
    cdef size_t source, kind, head
    cdef float scale = 1 / sqrt(<double>WIDTH)
    if link >= inputs[SOURCES].rows:
        return False
    source, kind = index_at(inputs[SOURCES], link), index_at(inputs[KINDS], link)
    if source >= inputs[SENT].rows or kind >= inputs[TYPES].rows:
        return False
    for head in range(HEADS):
        state[head] = larger(
            state_at(inputs[SENT], source)[head]
            + state_at(inputs[TYPES], kind)[head]
            + state_at(inputs[JUNCTIONS], link)[head],
            eight_of(0),
        )
    cdef Eight halves = pair_sums(    # of each head's sum: all the first halves, then the second
        pair_sums(query[0] * state[0], query[1] * state[1]),
        pair_sums(query[2] * state[2], query[3] * state[3]),
    )
    for head in range(HEADS):
        scores[head] = (halves[head] + halves[HEADS + head]) * scale
    return True


cdef inline bint attend(
    const Array* inputs, size_t first, size_t count, const Eight* queries, Eight* means,
    size_t* last_link,
) noexcept nogil:
    """Set `means` to the weighted means of the links that end at `count` rings from `first` on.

    The table says which those are, so the links' targets are not read.
    """
    cdef Array table = inputs[TABLE]
    cdef Eight states[TILE][HEADS]
    cdef float weights[TILE][HEADS]
    cdef float totals[TILE][HEADS]
    cdef uint32_t links[TILE]
    cdef uint32_t rings[TILE]
    cdef size_t ring, slot, filled, index, link, head
    memset(weights, 0, sizeof(weights))
    for ring in range(TILE):
        for head in range(HEADS):
            means[HEADS * ring + head], totals[ring][head] = eight_of(0), 1e-30
    for slot in range(table.rows):
        filled = 0
        for ring in range(count):
            links[filled], rings[filled] = index_at(table, slot * table.columns + first + ring), ring
            filled += links[filled] != 0
        for index in range(filled):
            link, ring = links[index] - 1, rings[index]
            if not describe_link(inputs, link, queries + HEADS * ring, states[index], weights[index]):
                return False
            last_link[0] = max(last_link[0], link)
        for index in range((filled + 1) // 2):
            (<Eight*>weights)[index] = softmax_weights((<Eight*>weights)[index])
        for index in range(filled):
            ring = rings[index]
            for head in range(HEADS):
                means[HEADS * ring + head] = (
                    means[HEADS * ring + head] + states[index][head] * weights[index][head]
                )
            (<Four*>totals)[ring] = (<Four*>totals)[ring] + (<Four*>weights)[index]
    for ring in range(TILE):
        for head in range(HEADS):
            totals[ring][head] = 1 / totals[ring][head]
    for ring in range(TILE):
        for head in range(HEADS):
            means[HEADS * ring + head] = means[HEADS * ring + head] * totals[ring][head]
    return True


cdef inline bint update_rings(const Array* given, Register* output) noexcept nogil:
    """Run the layer with registers of the output's type."""
    cdef Array inputs[OUTER_BIAS + 1]    # a copy, which the compiler knows that no sum overwrites
    cdef Eight room[(3 * TILE + 1) * HEADS]    # three tiles, which start at a cache line
    cdef Eight* own = <Eight*>((<size_t>room + CACHE_LINE - 1) // CACHE_LINE * CACHE_LINE)
    cdef Eight* sums = own + TILE * HEADS
    cdef Eight* between = sums + TILE * HEADS
    cdef Register* totals = <Register*>sums
    cdef Register zero = (<Register*>ZEROS)[0]
    cdef const Eight* ahead
    cdef size_t parts = WIDTH * sizeof(float) // sizeof(Register)
    cdef size_t tile, first, count, index, last_link = 0
    for index in range(OUTER_BIAS + 1):
        inputs[index] = given[index]
    memset(room, 0, sizeof(room))
    for tile in range((inputs[RINGS].rows + TILE - 1) // TILE):
        first = tile * TILE
        count = min(<size_t>TILE, inputs[RINGS].rows - first)
        memcpy(own, state_at(inputs[RINGS], first), count * WIDTH * sizeof(float))
        ahead = state_at(inputs[RINGS], first + TILE)
        add_products(totals, ZEROS, True, own, inputs[QUERY].data, ahead)
        if not attend(inputs, first, count, sums, between, &last_link):
            return False
        ahead = state_at(inputs[JUNCTIONS], last_link)    # a ring has about two links
        add_products(totals, inputs[INNER_BIAS].data, True, own, inputs[INNER].data, ahead)
        ahead += TILE * HEADS
        add_products(totals, totals, False, between, state_at(inputs[INNER], WIDTH), ahead)
        for index in range(TILE * parts):
            (<Register*>between)[index] = larger(totals[index], zero)
        ahead = state_at(inputs[SENT], first + TILE)
        add_products(totals, inputs[OUTER_BIAS].data, True, between, inputs[OUTER].data, ahead)
        for index in range(count * parts):
            output[first * parts + index] = (<Register*>own)[index] + totals[index]
    return True


cdef bint by_four(const Array* inputs, void* output) noexcept nogil:
    return update_rings(inputs, <Four*>output)


cdef bint by_eight(const Array* inputs, void* output) noexcept nogil:
    return update_rings(inputs, <Eight*>output)


cdef bint by_sixteen(const Array* inputs, void* output) noexcept nogil:
    return update_rings(inputs, <Sixteen*>output)


cdef Kernel ring_layer_kernel(int floats) noexcept:
    """Return the kernel for a processor whose registers hold so many floats."""
    if floats == 16:
        return WITH_AVX512(by_sixteen)
    return WITH_AVX2(by_eight) if floats == 8 else by_four
