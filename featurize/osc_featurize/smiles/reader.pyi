from typing import Literal

from osc_featurize.molecule.structure import Structure

class Reader:
    def structure(
        self, smiles: str, ends: Literal["capped", "closed", "kept"] = "capped"
    ) -> Structure: ...
    def unit_atoms(self, smiles: str) -> list[int]: ...
