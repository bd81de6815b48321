"""Molecules that are put together from cores and parts."""
