"""From SMILES to predictions, each with its status."""
