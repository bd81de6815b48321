"""Well-known donors, acceptors and cage precursors, which can be given by name."""

from osc_screen.materials.catalogue import MATERIALS, Material, find, listing, suggestion

__all__ = ["MATERIALS", "Material", "find", "listing", "suggestion"]
