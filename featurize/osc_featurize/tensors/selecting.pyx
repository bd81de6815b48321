"""Takes some molecules out of a batch's tensors, without reading their SMILES again.

It knows the tensors only from LAYOUT, and holds the GIL only to make the new arrays.
"""

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int32_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

from osc_featurize.tensors.tables cimport address_of

import numpy as np

from osc_featurize.tensors.layout import LAYOUT

cdef object empty = np.empty, contiguous = np.ascontiguousarray
cdef list AXES = list(dict.fromkeys(spec.rows for spec in LAYOUT.values()))
cdef int AXIS_COUNT = len(AXES), MOLECULES = AXES.index("molecules")

cdef struct Tensor:
    int axis
    int refers_to         # an axis, or -1
    int first             # what its references count from: 1 in a table, else 0
    size_t slots          # 1 unless it is a table
    size_t rows
    bint has_two_axes
    size_t features       # 1 unless it holds features
    const int32_t* cells  # features too, whose bits are only copied
    int32_t* selected

cdef dict DESCRIBED = {
    name: (
        AXES.index(spec.rows),
        AXES.index(spec.refers_to) if spec.refers_to else -1,
        spec.slots is not None,
    )
    for name, spec in LAYOUT.items()
}

cdef struct Axis:
    # Both of these count rows from 1, so that a table's empty slots have a place to point to.
    vector[unsigned char] is_wanted
    vector[int32_t] places    # of each row among those kept, from 1; or 0
    vector[int32_t] kept
    size_t count              # of those kept
    bint may_have_grown


def select_molecules(dict tensors, rows):
    """Return the tensors of these molecules alone. `rows` must rise, and not be empty."""
    cdef vector[Tensor] described = vector[Tensor](len(tensors))
    cdef list arrays = []
    cdef Tensor* tensor = described.data()
    for name, array in tensors.items():
        tensor.axis, tensor.refers_to, tensor.first = DESCRIBED[name]
        arrays.append(contiguous(array))
        describe(tensor, arrays[len(arrays) - 1])
        tensor += 1
    return dict(zip(tensors, select(described, arrays, rows)))


cdef list select(vector[Tensor]& tensors, list arrays, rows):
    rows = contiguous(rows, np.intp)
    cdef const Py_ssize_t* molecules = <const Py_ssize_t*>address_of(rows)
    cdef vector[Axis] axes = vector[Axis](AXIS_COUNT)
    cdef Tensor* tensor
    cdef size_t number, count = len(rows)
    cdef list selected = []
    with nogil:
        for number in range(tensors.size()):
            tensor = &tensors[number]
            axes[tensor.axis].is_wanted.resize(tensor.rows + 1)
            axes[tensor.axis].places.resize(tensor.rows + 1)
            axes[tensor.axis].kept.resize(tensor.rows)
        for number in range(count):
            if <size_t>molecules[number] >= axes[MOLECULES].kept.size():
                raise IndexError(f"the batch has no molecule {molecules[number]}")
            axes[MOLECULES].is_wanted[molecules[number] + 1] = True
        axes[MOLECULES].may_have_grown = True
        find_reachable(tensors, axes.data())

    for number in range(tensors.size()):
        tensor, count = &tensors[number], axes[tensors[number].axis].count
        shape = [max(count, 1)]
        if tensor.first:
            shape.insert(0, tensor.slots if count else 1)
        elif tensor.has_two_axes:
            shape.append(tensor.features)
        # As in any batch, a row of zeros stands in for none.
        array = (empty if count else np.zeros)(shape, arrays[number].dtype)
        tensor.selected = <int32_t*>address_of(array)
        selected.append(array)
    with nogil:
        for number in range(tensors.size()):
            copy_kept(&tensors[number], axes.data())
        axes.clear()
    return selected


cdef int describe(Tensor* tensor, array) except -1:
    """Set a tensor's sizes and cells from an array of four-byte numbers, which must outlive it."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    tensor.has_two_axes = view.ndim == 2
    cdef bint has_four_bytes = view.itemsize == 4
    cdef size_t outer = view.shape[0], inner = view.shape[1] if tensor.has_two_axes else 1
    tensor.cells = <const int32_t*>view.buf
    PyBuffer_Release(&view)
    if not has_four_bytes:
        raise TypeError("a batch's tensors are int32 or float32")
    if tensor.first:
        tensor.slots, tensor.rows, tensor.features = outer, inner, 1
    else:
        tensor.slots, tensor.rows, tensor.features = 1, outer, inner
    return 0


cdef void find_reachable(const vector[Tensor]& tensors, Axis* axes) noexcept nogil:
    """Keep, on each axis, the rows that the wanted molecules refer to, directly or not."""
    cdef vector[int32_t] new_rows
    cdef int axis
    cdef size_t number
    cdef bint is_done = False
    while not is_done:
        is_done = True
        for axis in range(AXIS_COUNT):
            if axes[axis].may_have_grown and keep_wanted(&axes[axis], new_rows):
                is_done = False
                for number in range(tensors.size()):
                    if tensors[number].axis == axis and tensors[number].refers_to >= 0:
                        follow(&tensors[number], new_rows, &axes[tensors[number].refers_to])


cdef size_t keep_wanted(Axis* axis, vector[int32_t]& new_rows) noexcept nogil:
    """Number the wanted rows in their order. List those that are new, and return their count."""
    cdef size_t row, count = 0, new_count = 0, rows = axis.kept.size()
    new_rows.resize(rows)
    cdef int32_t* new = new_rows.data()
    cdef int32_t* kept = axis.kept.data()
    cdef int32_t* places = axis.places.data() + 1
    cdef const unsigned char* is_wanted = axis.is_wanted.data() + 1
    for row in range(rows):
        kept[count] = new[new_count] = row
        count += is_wanted[row]
        new_count += is_wanted[row] & (places[row] == 0)
        places[row] = count * is_wanted[row]
    axis.count, axis.may_have_grown = count, False
    new_rows.resize(new_count)
    return new_count


cdef void follow(const Tensor* tensor, const vector[int32_t]& rows, Axis* target) noexcept nogil:
    cdef unsigned char* is_wanted = target.is_wanted.data() + 1 - tensor.first
    cdef const int32_t* listed = rows.data()
    cdef const int32_t* cells
    cdef size_t slot, index
    for slot in range(tensor.slots):
        cells = tensor.cells + slot * tensor.rows
        for index in range(rows.size()):
            is_wanted[cells[listed[index]]] = True
    target.may_have_grown = True


cdef void copy_kept(const Tensor* tensor, const Axis* axes) noexcept nogil:
    """Fill `selected` with the kept rows, whose references lead to their targets' new places."""
    cdef const int32_t* kept = axes[tensor.axis].kept.data()
    cdef const int32_t* places
    cdef const int32_t* cells
    cdef int32_t* copied
    cdef size_t slot, index, count = axes[tensor.axis].count, width = tensor.features
    cdef int shift = 1 - tensor.first
    for slot in range(tensor.slots):
        cells = tensor.cells + slot * tensor.rows
        copied = tensor.selected + slot * count
        if tensor.refers_to >= 0:
            places = axes[tensor.refers_to].places.data() + shift
            for index in range(count):
                copied[index] = places[cells[kept[index]]] - shift
        elif width == 1:
            for index in range(count):
                copied[index] = cells[kept[index]]
        else:
            for index in range(count):
                memcpy(copied + index * width, cells + kept[index] * width, 4 * width)
