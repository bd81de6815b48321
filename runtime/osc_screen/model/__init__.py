"""What a model folder holds: its files, its manifest and its domain."""
