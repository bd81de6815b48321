"""Reads a repeat unit whose ends a table has capped with methyl or hydrogen as a polymer."""

from collections.abc import Iterable

from osc_featurize.molecule.problems import AMBIGUOUS_ENDS_MARK
from osc_featurize.smiles.capped_ends import write_ends
from osc_featurize.texts import Texts


def as_repeat_units(smiles: Iterable[str]) -> list[str]:
    """Give each capped unit two `*` ends, and keep the order of its atoms.

    The ends are the unit's two methyl groups on unsaturated carbons. If it has none, they are its
    two free positions beside the heteroatom of a five-membered aromatic ring. A row whose ends
    are ambiguous gets a mark, for which the featurizer reports it as invalid. Rows that already
    have ends, and rows that cannot be read, stay as they are.
    """
    texts = list(smiles)
    distinct = list(dict.fromkeys(texts))
    units = dict(zip(distinct, with_repeat_ends(Texts.from_items(distinct)).to_list(), strict=True))
    return [units[text] for text in texts]


def with_repeat_ends(texts: Texts) -> Texts:
    """Do as `as_repeat_units` does, for a column of texts."""
    return Texts(*write_ends(texts.data, texts.offsets))


def is_ambiguous(text: str) -> bool:
    """Tell whether `as_repeat_units` could not decide on this row's ends."""
    return text.endswith(AMBIGUOUS_ENDS_MARK)
