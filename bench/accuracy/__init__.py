"""Errors of the models, beside those of their peers."""
