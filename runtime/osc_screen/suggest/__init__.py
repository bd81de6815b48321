"""Suggests the next experiments: promising, uncertain, unlike each other, and not yet done."""

from osc_screen.suggest.candidates import suggest

__all__ = ["suggest"]
