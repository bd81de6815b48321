"""The tables of computed levels and of absorption peaks, each on its own scale."""

from pathlib import Path

import numpy as np

from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable
from osc_train.data.examples import Examples
from osc_train.data.splits import rows_by
from osc_train.recipes.teachers.huckel import QUANTITIES, SCALES

PHOTON_ENERGY = 1239.84
"""In eV, of light with a wavelength of one nanometre."""

_LEVELS = {"homo": "homo", "lumo": "lumo"}
TABLES = {
    "cep": ("osc/cepdb.csv.gz", _LEVELS),
    "acceptors": ("dft/acceptors.csv.gz", _LEVELS),
    "chromophores": ("dft/chromophores.csv.gz", _LEVELS),
    "oligomers": ("dft/oligomers.csv.gz", _LEVELS),
    "sensitizers": ("dft/sensitizers.csv.gz", {"gap": "gap", "optical_gap": "s1"}),
    "excited_oligomers": ("dft/excited_oligomers.csv.gz", {"optical_gap": "s1"}),
    "peaks": ("optical/absorption_peaks.csv.gz", {"optical_gap": "peak_nm"}),
}
"""For each scale its file, and the column of each quantity that it has."""


def read_scale(data_folder: Path, scale: str, split: str) -> Examples:
    """Return one split of a table, with a label for each of QUANTITIES.

    A peak is given in eV, as the median over the solvents.
    """
    path, columns = TABLES[scale]
    table = LabelledTable.read(str(data_folder / path), ColumnRequest(None, ("smiles",))).only(
        split
    )
    labels = np.full((len(table.records), len(QUANTITIES)), np.nan, np.float32)
    for quantity, column in columns.items():
        labels[:, QUANTITIES.index(quantity)] = table.labels(column)[0]
    examples = Examples.of(table.smiles, labels)[~np.isnan(labels).all(axis=1)]
    if scale != "peaks":
        return examples
    dyes = rows_by(examples.smiles[:, 0].tolist())
    peaks = [np.median(examples.labels[rows], axis=0) for rows in dyes.values()]
    return Examples.of([list(dyes)], PHOTON_ENERGY / np.array(peaks))


def on_all_scales(examples: Examples, scale: str) -> Examples:
    """Return the examples with the teacher's columns, all empty but those of this scale."""
    labels = np.full((len(examples), len(SCALES), len(QUANTITIES)), np.nan, np.float32)
    labels[:, SCALES.index(scale)] = examples.labels
    return Examples(examples.smiles, labels.reshape(len(examples), -1))


def read_computed(data_folder: Path, split: str) -> Examples:
    """Return one split of all the tables, with the teacher's columns."""
    first, *others = (on_all_scales(read_scale(data_folder, s, split), s) for s in TABLES)
    return sum(others, first)
