"""From a chemist's cores, end groups and side chains to a ranked short list of molecules."""

from osc_screen.design.designer import Designer
from osc_screen.design.space import Space

__all__ = ["Designer", "Space"]
