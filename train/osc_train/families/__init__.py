"""The kinds of network that can be trained.

To add one, write its encoder in networks/, describe it by a `Family` here, and list it below.
"""

from osc_train.families.cage import CAGE
from osc_train.families.record import Family, Preset, Schedule
from osc_train.families.ringformer import RINGFORMER

__all__ = ["DEFAULT_FAMILY", "FAMILIES", "Family", "Preset", "Schedule"]

FAMILIES = {family.name: family for family in (RINGFORMER, CAGE)}
DEFAULT_FAMILY = RINGFORMER
