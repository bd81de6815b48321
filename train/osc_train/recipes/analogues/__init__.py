"""Unlabelled molecules for a teacher to label."""
