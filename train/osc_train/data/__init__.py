"""Labelled examples, and how a table becomes them."""
