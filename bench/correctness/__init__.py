"""Comparisons with independent oracles."""
