"""A column of SMILES as the native reader wants it, from whatever a user has."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Smiles = str | Iterable[Any] | Any
"""A string, an RDKit molecule, or a sequence, NumPy, pandas or Arrow column of them."""


@dataclass(frozen=True)
class Texts:
    """Row i is data[offsets[i]:offsets[i + 1]], in UTF-8. A missing item is an empty text."""

    data: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    from_mol: NDArray[np.bool_] | None = None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def slice(self, start: int, stop: int) -> Texts:
        """Return these rows, without copying them."""
        from_mol = None if self.from_mol is None else self.from_mol[start:stop]
        return Texts(self.data, self.offsets[start : stop + 1], from_mol)

    def to_list(self) -> list[str]:
        """Return the rows as strings."""
        spans = pairwise(self.offsets.tolist())
        return [self.data[start:stop].tobytes().decode(errors="replace") for start, stop in spans]

    @classmethod
    def of(cls, smiles: Smiles) -> Texts:
        """Convert any kind of column of SMILES or molecules."""
        if isinstance(smiles, Texts):
            return smiles
        smiles = as_column(smiles)
        if hasattr(smiles, "to_arrow") and str(smiles.dtype) != "Object":  # Polars
            return cls._from_arrow(smiles.to_arrow())
        if hasattr(smiles, "to_pylist"):
            return cls._from_arrow(smiles)
        return cls.from_items(smiles.tolist() if hasattr(smiles, "tolist") else list(smiles))

    @classmethod
    def from_items(cls, items: list[Any]) -> Self:
        """Convert a list of SMILES, molecules and missing items."""
        from_mol = None
        try:
            joined = "".join(items)
        except TypeError:
            from_mol = np.fromiter(map(_is_mol, items), np.bool_, len(items))
            items = list(map(_as_text, items))
            joined = "".join(items)
        if not joined.isascii():
            items = [item.encode(errors="surrogatepass") for item in items]
        offsets = np.zeros(len(items) + 1, np.int64)
        np.fromiter(map(len, items), np.int64, len(items)).cumsum(out=offsets[1:])
        data = joined.encode(errors="surrogatepass")
        return cls(np.frombuffer(data, np.uint8), offsets, from_mol)

    @classmethod
    def _from_arrow(cls, column: Any) -> Self:
        import pyarrow as pa

        if column.null_count or not len(column):
            return cls.from_items(column.to_pylist())
        column = column.cast(pa.large_string())
        if isinstance(column, pa.ChunkedArray):
            column = column.combine_chunks()
        _, offsets, data = column.buffers()
        return cls(
            np.frombuffer(data or b"", np.uint8),
            np.frombuffer(offsets, np.int64, len(column) + 1, 8 * column.offset),
        )


def as_column(smiles: Smiles) -> Any:
    """Return a column as it is, and a single item as a column of one."""
    if hasattr(smiles, "columns") or getattr(smiles, "ndim", 1) > 1:
        raise TypeError("expected one column of SMILES, not a whole table")
    if getattr(smiles, "ndim", 1) == 0:
        return [np.asarray(smiles).item()]
    return (
        [smiles] if isinstance(smiles, str | bytes) or not isinstance(smiles, Iterable) else smiles
    )


def _is_mol(item: object) -> bool:
    chem = sys.modules.get("rdkit.Chem")  # whoever has a Mol has imported it
    return chem is not None and isinstance(item, chem.Mol)


def _as_text(item: object) -> str:
    if isinstance(item, str):
        return item
    if isinstance(item, bytes):
        return item.decode(errors="replace")
    if _is_mol(item):
        from osc_featurize.smiles.rdkit_reader import smiles_of

        return smiles_of(item)
    if hasattr(item, "as_py"):  # what iterating over an Arrow column gives
        return _as_text(item.as_py())
    if isinstance(item, list | tuple):
        raise TypeError("expected one SMILES or molecule in each row, not several")
    return ""
