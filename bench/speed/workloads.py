"""The inputs on which commands.py times every command and call."""

from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv

from bench.accuracy.sheets import Lab
from bench.measuring import first_smiles, repeated
from osc_screen import Screener


class Size(NamedTuple):
    """These are the numbers of rows, by how much work a row is."""

    many: int
    """For screening and evaluating."""
    some: int
    """For training, and as candidates for experiments."""
    few: int
    """For explaining, and as the known molecules."""
    devices: int
    designs: int


SIZES = {"small": Size(10, 100, 3, 40, 2000), "large": Size(50_000, 2000, 100, 600, 200_000)}


class Workload:
    """A workload writes the input files of one size into a folder, as they are asked for."""

    def __init__(self, library: Path, size: Size, folder: Path) -> None:
        self.size, self.folder, self._library = size, folder, library
        self.smiles = first_smiles(library, max(size.many, size.some))

    def molecules(self, count: int) -> Path:
        """Write the library's first molecules."""
        return repeated(self._library, count, self.folder)

    def labelled(self, count: int) -> Path:
        """Write a table of molecules with model-labelled levels."""
        smiles = self.smiles[:count]
        levels = Screener(include_out_of_domain=True).predict(smiles).select(["homo", "lumo"])
        return self._write(f"labelled-{count}.csv", levels.add_column(0, "smiles", [smiles]))

    def device_sheet(self, count: int) -> Path:
        """Write a made-up lab's sheet of devices, with five conditions."""
        return self._write(f"devices-{count}.csv", pa.table(Lab.generate(0).sheet(count, 0)))

    def _write(self, name: str, table: pa.Table) -> Path:
        pyarrow.csv.write_csv(table, self.folder / name)
        return self.folder / name
