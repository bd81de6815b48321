"""Makes the record's `Problem` visible to Python; the record itself is in molecule.pxd."""
