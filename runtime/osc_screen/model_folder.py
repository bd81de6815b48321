"""The public name of the folder that holds the bundled models."""

from osc_screen.model.folder import BUNDLED

__all__ = ["BUNDLED"]
