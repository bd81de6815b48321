"""SMILES to the padded tensors that the networks take."""

from osc_featurize.featurizer import CURRENT_FAMILY, Featurizer, featurize
from osc_featurize.tensors.batch import Batch
from osc_featurize.texts import Smiles, Texts

__all__ = ["CURRENT_FAMILY", "Batch", "Featurizer", "Smiles", "Texts", "featurize"]
