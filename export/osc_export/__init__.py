"""From a PyTorch model to a checked model folder, and from that to lower precisions."""
