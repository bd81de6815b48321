"""The CPU's kernels for the operators that signatures.py lists.

Each operator is defined by the PyTorch function of that name in osc_train.networks, and a model's
file holds that definition in standard ONNX. Run that way, it copies a row for every slot of a
table, filled or empty, and passes over the copies several times. A kernel reads each row once,
where it lies, and keeps the running result in registers.
"""

from libc.math cimport INFINITY

from osc_screen.inference.kernel_parts cimport (
    FLOATS_IN_A_REGISTER, HEADS, WIDTH, WITH_AVX2, Array, index_at,
)
from osc_screen.inference.ring_layer cimport ring_layer_kernel
from osc_screen.inference.vectors cimport Eight, eight_of, larger

from osc_screen.inference import signatures

cdef enum:
    USUAL_SLOTS = 8    # these are read without asking, which costs less than a wrong guess

assert (WIDTH, HEADS) == (signatures.WIDTH, signatures.HEADS)

cdef float ZEROS[WIDTH]
cdef float SILENT[WIDTH]    # a state that no edge can lift above zero
for column in range(WIDTH):
    ZEROS[column], SILENT[column] = 0, -INFINITY


cdef inline const void* listed(
    Array array, size_t columns, size_t entry, const float* blank
) noexcept nogil:
    """Return the row that a table's entry stands for, or `blank`, without a branch."""
    cdef size_t row = <size_t>array.data + (entry - 1) * columns * sizeof(float)
    cdef size_t is_filled = -<size_t>(entry != 0)
    return <const void*>(row & is_filled | <size_t>blank & ~is_filled)


cdef inline bint reduce_table(const Array* inputs, void* output, bint by_maximum) noexcept nogil:
    cdef Array states = inputs[0], table = inputs[1]
    cdef Eight result[HEADS]
    cdef const Eight* state
    cdef size_t row, slot, entry, head
    for row in range(table.columns):
        for head in range(HEADS):
            result[head] = eight_of(0)
        for slot in range(table.rows):
            entry = index_at(table, slot * table.columns + row)
            if slot >= USUAL_SLOTS and not entry:
                continue
            if entry > states.rows:
                return False
            state = <const Eight*>listed(states, WIDTH, entry, ZEROS)
            for head in range(HEADS):
                if by_maximum:
                    result[head] = larger(state[head], result[head])
                else:
                    result[head] = result[head] + state[head]
        for head in range(HEADS):
            (<Eight*>output)[HEADS * row + head] = result[head]
    return True


cdef bint table_sum(const Array* inputs, void* output) noexcept nogil:
    return reduce_table(inputs, output, False)


cdef bint table_max(const Array* inputs, void* output) noexcept nogil:
    return reduce_table(inputs, output, True)


cdef bint gine_messages(const Array* inputs, void* output) noexcept nogil:
    cdef Array sources = inputs[0], edges = inputs[1], table = inputs[2], kinds = inputs[3]
    cdef Eight total[HEADS]
    cdef const Eight* source
    cdef const Eight* edge
    cdef size_t row, slot, entry, kind, head
    for row in range(table.columns):
        for head in range(HEADS):
            total[head] = eight_of(0)
        for slot in range(table.rows):
            entry = index_at(table, slot * table.columns + row)
            kind = index_at(kinds, slot * table.columns + row)
            if entry > sources.rows or kind > edges.rows:
                return False
            source = <const Eight*>listed(sources, WIDTH, entry, ZEROS)
            edge = <const Eight*>listed(edges, WIDTH, kind, SILENT)
            for head in range(HEADS):
                total[head] = total[head] + larger(source[head] + edge[head], eight_of(0))
        for head in range(HEADS):
            (<Eight*>output)[HEADS * row + head] = total[head]
    return True


cdef Kernel kernel_for(str name, int most_floats) except NULL:
    """Return an operator's fastest kernel that takes at most so many floats at once."""
    cdef int floats = min(FLOATS_IN_A_REGISTER(), most_floats)
    if name == "table_sum":
        return WITH_AVX2(table_sum) if floats >= 8 else table_sum
    if name == "table_max":
        return WITH_AVX2(table_max) if floats >= 8 else table_max
    if name == "gine_messages":
        return WITH_AVX2(gine_messages) if floats >= 8 else gine_messages
    if name == "lean_ring_layer":
        return ring_layer_kernel(floats)
    raise KeyError(name)
