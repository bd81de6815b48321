"""SD files. Plain molfiles are read natively and without the GIL, and RDKit reads the rest."""

from osc_screen.reading.sdf.syntax import open_sdf

__all__ = ["open_sdf"]
