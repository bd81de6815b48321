"""Cuts any iterable of molecules, or of pairs of them, into columns of a batch's length."""

import itertools
from collections.abc import Iterable, Iterator, Sized
from typing import Any

from osc_featurize import Smiles
from osc_featurize.texts import as_column
from osc_screen.errors import ScreenError


def columns_of(
    items: Iterable[Any], batch_size: int, has_pairs: bool | None
) -> Iterator[tuple[Smiles, Smiles | None]]:
    """Yield the first role's molecules, with the second's or None.

    If `has_pairs` is None, the first batch decides whether the items are pairs.
    """
    is_array_of_pairs = getattr(items, "shape", ())[1:] == (2,) and not hasattr(items, "columns")
    remaining = iter(items if is_array_of_pairs else as_column(items))
    while batch := list(itertools.islice(remaining, batch_size)):
        if has_pairs is None:
            has_pairs = any(map(_is_pair, batch))
        if has_pairs:
            first, second = zip(*map(_as_pair, batch), strict=True)
            yield first, second
        else:
            yield batch, None


def _is_pair(item: Any) -> bool:
    return isinstance(item, Sized) and not isinstance(item, str | bytes) and len(item) == 2


def _as_pair(item: Any) -> Any:
    if item is None:
        return None, None
    if not _is_pair(item):
        raise ScreenError(f"a pair model streams pairs of molecules, and {item!r} is none")
    return item
