"""The slow, accurate models whose answers the bundled networks learn."""
