"""The extra features of the cage network."""
