"""The record of one molecule, which the readers fill and the builders read."""
