"""Finds the best designs of a space that is too large to score whole."""
