"""Shows which atoms, precursors and conditions a prediction is owed to, by integrated gradients."""

from osc_train.explaining.explainer import Explainer, explain
from osc_train.explaining.explanation import ConditionShare, Explanation, Part, Ring
from osc_train.explaining.fragments import find_fragments
from osc_train.explaining.ranking import rank_precursors
from osc_train.explaining.redesign import Replacement

__all__ = [
    "ConditionShare",
    "Explainer",
    "Explanation",
    "Part",
    "Replacement",
    "Ring",
    "explain",
    "find_fragments",
    "rank_precursors",
]
