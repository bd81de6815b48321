"""Screens molecules with trained models. Importing it loads neither PyTorch nor RDKit."""

from osc_screen.errors import ScreenError
from osc_screen.screener import Screener

__all__ = ["ScreenError", "Screener"]
