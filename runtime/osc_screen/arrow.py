"""Arrow arrays straight from buffers: `pyarrow.array` would import pandas, which takes 0.3 s."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from osc_featurize import Texts

TEXT = pa.string()


def numbers(values: NDArray[Any], present: NDArray[np.bool_] | None = None) -> pa.Array:
    """Return an array of numbers, which is null wherever `present` is false."""
    mask = None if present is None else pa.py_buffer(np.packbits(present, bitorder="little"))
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [mask, data])


def flags(values: NDArray[np.bool_]) -> pa.Array:
    """Return an array of true and false."""
    bits = pa.py_buffer(np.packbits(values, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(values), [None, bits])


def from_offsets(offsets: NDArray[Any], data: Any) -> pa.Array:
    """Return the array of texts whose row i is data[offsets[i]:offsets[i + 1]]."""
    buffers = [None, pa.py_buffer(offsets.astype(np.int32, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(TEXT, len(offsets) - 1, buffers)


def strings(items: Sequence[str]) -> pa.Array:
    """Return an array of texts."""
    return from_texts(Texts.from_items(list(items)))


def from_texts(texts: Texts) -> pa.Array:
    """Return the featurizer's column of texts as an array."""
    return from_offsets(texts.offsets, texts.data)


def batch(columns: Mapping[str, pa.Array]) -> pa.RecordBatch:
    """Return a record batch of these named columns."""
    return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


def binary(texts: Texts) -> pa.Array:
    """Return the texts as an array of bytes, which need not be valid UTF-8."""
    buffers = [None, pa.py_buffer(texts.offsets), pa.py_buffer(texts.data)]
    return pa.Array.from_buffers(pa.large_binary(), len(texts), buffers)


def distinct(texts: Texts) -> tuple[list[bytes], NDArray[np.intp]]:
    """Return the distinct texts in order of appearance, and each row's index into them."""
    column = binary(texts).dictionary_encode()
    rows = np.frombuffer(column.indices.buffers()[1] or b"", np.int32, len(texts))
    return column.dictionary.to_pylist(), rows.astype(np.intp)


def scalar(text: str) -> pa.Scalar:
    """Return one text as a scalar."""
    return strings([text])[0]


def as_text(column: pa.Array) -> pa.Array:
    """Return any column as text: bytes in hexadecimal, and lists and structures as JSON."""
    kind = getattr(column.type, "storage_type", column.type)
    if pa.types.is_binary(kind) or pa.types.is_fixed_size_binary(kind):
        items = column.cast(kind).to_pylist()
        return strings([item.hex() if item else "" for item in items])
    if pa.types.is_nested(kind):
        items = column.to_pylist()
        return strings(["" if item is None else json.dumps(item, default=str) for item in items])
    return column.cast(TEXT)


def text_of(column: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Return a text column's offsets, and the bytes that they index."""
    _, offsets, data = column.buffers()
    return (
        np.frombuffer(offsets, np.int32, len(column) + 1, 4 * column.offset),
        np.frombuffer(data or b"", np.uint8),
    )


def values_of(column: pa.Array, dtype: type[Any]) -> NDArray[Any]:
    """Return the values of a column of this type, with whatever lies under its nulls."""
    offset = np.dtype(dtype).itemsize * column.offset
    return np.frombuffer(column.buffers()[1] or b"", dtype, len(column), offset)


def present_of(column: pa.Array) -> NDArray[np.bool_] | None:
    """Say for each row whether it is not null, or return None if no row is null."""
    if not column.null_count:
        return None
    bits = np.frombuffer(column.buffers()[0], np.uint8)
    unpacked = np.unpackbits(bits, count=column.offset + len(column), bitorder="little")
    return unpacked[column.offset :].view(np.bool_)


def floats_of(column: pa.Array) -> NDArray[np.float32]:
    """Return a float32 column's values, with whatever lies under its nulls."""
    return values_of(column, np.float32)


def floats_or_nan(column: pa.Array) -> NDArray[np.float32]:
    """Return a float32 column's values, with NaN for its nulls."""
    return floats_of(column.fill_null(numbers(np.full(1, np.nan, np.float32))[0]))


def empty_batch(schema: pa.Schema) -> pa.RecordBatch:
    """Return a record batch without rows."""
    return pa.RecordBatch.from_arrays([pa.nulls(0, kind) for kind in schema.types], schema=schema)


def row_bytes(rows: pa.RecordBatch) -> NDArray[np.intp]:
    """Return about how many bytes each row takes. Texts are measured, and the rest averaged."""
    sizes = np.zeros(len(rows), np.intp)
    for column in rows.columns:
        if column.type in (TEXT, pa.binary()):
            offsets, _ = text_of(column)
            sizes += np.diff(offsets) + offsets.itemsize
        elif column.type in (pa.large_string(), pa.large_binary()):
            offsets = np.frombuffer(column.buffers()[1], np.int64, len(rows) + 1, 8 * column.offset)
            sizes += np.diff(offsets) + offsets.itemsize
        else:
            sizes += column.nbytes // max(len(rows), 1)
    return sizes
