"""Ring perception, Kekulé forms and aromaticity, as RDKit has them."""
