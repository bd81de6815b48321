"""No table gives a fullerene's levels, but the voltages of its cells imply two of them."""

import numpy as np

from osc_train.data.examples import Examples
from osc_train.data.splits import rows_by
from osc_train.recipes.tables.cells import Cells, is_fullerene

FEWEST_CELLS = 5
FEWEST_FOR_GAP = 30
VOLTAGE_LOSS = 0.65
"""In volts below the optical gap. Few cells with a fullerene lose less."""


def implied_levels(cells: Cells) -> Examples:
    """Return LEVELS for the fullerenes that have enough cells; the HOMO stays unknown.

    The LUMO lies as far above the donor's HOMO as the Voc says it would in the other cells. The
    optical gap lies VOLTAGE_LOSS above the highest voltages.
    """
    donors = cells.materials("donor")
    homo_of = dict(zip(donors.smiles[:, 0].tolist(), donors.labels[:, 1].tolist(), strict=True))
    homo = np.array([homo_of.get(donor, np.nan) for donor in cells.smiles[:, 0]])
    voc, with_fullerene = cells.figures[:, 1], is_fullerene(cells.smiles[:, 1].tolist())
    loss = np.nanmedian((cells.levels[:, 1, 1] - homo - voc)[~with_fullerene])
    usable = np.flatnonzero(with_fullerene & ~np.isnan(homo + voc))
    found = {}
    for smiles, own in rows_by(cells.smiles[usable, 1].tolist()).items():
        if len(rows := usable[own]) >= FEWEST_CELLS:
            gap = (
                np.quantile(voc[rows], 0.98) + VOLTAGE_LOSS
                if len(rows) >= FEWEST_FOR_GAP
                else np.nan
            )
            found[smiles] = np.nan, np.median(homo[rows] + voc[rows]) + loss, gap
    return Examples.of([list(found)], np.reshape(list(found.values()), (-1, 3)))
