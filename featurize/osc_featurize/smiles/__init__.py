"""Reading a SMILES into the molecule record."""
