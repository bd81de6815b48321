"""Building the padded tensors that the networks take."""
