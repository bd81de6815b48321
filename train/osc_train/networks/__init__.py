"""The networks, written once for training, export and attribution."""
