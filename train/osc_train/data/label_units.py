"""The bundled outputs' units, and whether labels have the sign and unit of a model's output."""

import numpy as np

from osc_train.data.examples import Floats

UNITS = {"pce": "%", "homo": "eV", "lumo": "eV", "gap": "eV", "voc": "V", "jsc": "mA/cm²"}
OTHER_UNIT = 6.0
"""Measured PCEs are up to 4 times computed ones; the closest pair of units differs by 10."""


def mismatch(labels: Floats, mean: float, scale: float, model: str, unit: str) -> str:
    """Say how the labels' sign or unit differs from a model's, or return nothing."""
    labels = labels[~np.isnan(labels)]
    usual = f"about {mean:.3g} {unit}".strip()
    opposed = labels * np.sign(mean) < 0
    clearly = opposed & (np.abs(labels) > abs(mean) / 2)
    if abs(mean) > scale and (opposed.mean() > 0.5 or clearly.any()):
        sign = "positive" if mean < 0 else "negative"
        return (
            f"{sign} in {opposed.sum():,} of {len(labels):,} rows, where {model} has {usual}; "
            "change the sign"
        )
    ratio = np.sqrt(np.mean(np.square(labels, dtype=np.float64))) / np.hypot(mean, scale)
    if not 1 / OTHER_UNIT < ratio < OTHER_UNIT:
        return f"about {labels.mean():.3g} here, where {model} has {usual}; convert the unit"
    return ""
