from numpy.typing import ArrayLike

from osc_featurize.tensors.layout import Tensors

def select_molecules(tensors: Tensors, rows: ArrayLike) -> Tensors: ...
