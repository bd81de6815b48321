"""Fitting a network's weights."""
