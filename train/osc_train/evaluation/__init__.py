"""Measuring a model's errors, and the baselines beside them."""
