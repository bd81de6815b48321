"""The properties that this field measures: their usual headers, their units and their limits."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Quantity(NamedTuple):
    """A quantity is a property that the bundled models predict."""

    unit: str
    headers: str
    """A pattern for its headers, in lower case and without spaces, punctuation or a unit."""
    limits: tuple[float, float] | None = None
    """No measurement lies outside these, whichever sign convention a table follows."""
    least_size: float = 0.0
    """No measurement is nearer to zero than this."""


_LEVELS = {
    "homo": Quantity("eV", "e?homo(level|energy)?", (-15, 15), least_size=2),
    "lumo": Quantity("eV", "e?lumo(level|energy)?", (-15, 15)),
    "optical_gap": Quantity("eV", "opt(ical)?(band)?gap|eg?opt|egoptical|opticaleg", (0, 15)),
}
QUANTITIES = {
    "pce": Quantity("%", "pce(max|best|avg|ave|mean)?|η|(powerconversion)?efficiency", (-10, 60)),
    "voc": Quantity("V", "voc|opencircuitvoltage", (-5, 10)),
    "jsc": Quantity("mA/cm²", "jsc|shortcircuitcurrent(density)?", (-90, 90)),
    "ff": Quantity("", "ff|fillfactor", (0, 1)),
    "gap": Quantity("eV", "(homolumo)?gap"),
    **_LEVELS,
    **{
        f"{role}_{name}": level._replace(
            headers=f"{role}({level.headers})|({level.headers})({role}|{role[0]})"
        )
        for role in ("donor", "acceptor")
        for name, level in _LEVELS.items()
    },
}
_SCALES = {
    "v": ("v", 1.0),
    "mv": ("v", 1e-3),
    "ev": ("ev", 1.0),
    "mev": ("ev", 1e-3),
    "hartree": ("ev", 27.211386),
    "ma/cm2": ("ma/cm2", 1.0),
    "a/cm2": ("ma/cm2", 1e3),
    "a/m2": ("ma/cm2", 0.1),
    "μa/cm2": ("ma/cm2", 1e-3),
    "nm": ("nm", 1.0),
    "μm": ("nm", 1e3),
    "s": ("s", 1.0),
    "min": ("s", 60.0),
    "h": ("s", 3600.0),
    "%": ("%", 1.0),
    "°c": ("°c", 1.0),
}
"""For each unit that we know, the standard unit of its kind and how many of those it makes."""
_LEAST_FILL_FACTOR_IN_PER_CENT = 2
_UNIT_IN_HEADER = re.compile(r"(.+?)[\s,/]*[(\[]\s*(?:in )?([^()\[\]]+)[)\]]\W*")


def plain_unit(unit: str) -> str:
    """Return one spelling for the many of a unit: `mA cm⁻²` and `mA/cm^2` are both `ma/cm2`."""
    unit = unicodedata.normalize("NFKC", unit).lower()
    unit = re.sub(
        r"[\s^·.*_{}]", "", unit.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    )
    unit = re.sub(r"a/?(c?m)-?2$", r"a/\g<1>2", unit)
    return {"c": "°c", "oc": "°c", "percent": "%", "pct": "%", "um": "μm"}.get(unit, unit)


def standard_unit(unit: str) -> str | None:
    """Return the standard unit of a plain unit's kind, or None if the unit is unknown."""
    return _SCALES[unit][0] if unit in _SCALES else None


def conversion(unit: str, target: str) -> float | None:
    """Return the factor from one plain unit to another, or None if they measure other things."""
    if unit == target:
        return 1.0
    if standard_unit(unit) is None or standard_unit(unit) != standard_unit(target):
        return None
    (_, size), (_, target_size) = _SCALES[unit], _SCALES[target]
    return size / target_size


def split_header(header: str) -> tuple[str, str]:
    """Return a header's name and its plain unit: `Voc (mV)` and `Voc / mV` give `Voc` and `mv`.

    The unit is empty unless it is one that we know.
    """
    header = unicodedata.normalize("NFKC", header).strip()
    splits = []
    if bracketed := _UNIT_IN_HEADER.fullmatch(header):
        splits.append((bracketed[1], bracketed[2]))
    for gap in re.finditer(r"[\s,/_]+|(?=%$)", header):
        # Without brackets, a letter or two is more often part of the name, as in V_OC.
        if standard_unit(plain_unit(header[gap.end() :])) not in ("s", "°c"):
            splits.append((header[: gap.start()], header[gap.end() :]))
    for name, unit in splits:
        if name and standard_unit(plain_unit(unit)):
            return name, plain_unit(unit)
    return header, ""


def quantity_of(header: str) -> str | None:
    """Return the output name of the property that a header means, or None if it is no known one.

    Example:
        >>> quantity_of("PCE (%)"), quantity_of("V_OC / mV"), quantity_of("anneal (C)")
        ('pce', 'voc', None)
    """
    name, unit = split_header(header)
    letters = re.sub(r"[\W_]", "", name.lower())
    for known, quantity in QUANTITIES.items():
        if re.fullmatch(quantity.headers, letters):
            fits = not unit or conversion(unit, plain_unit(quantity.unit or "%"))
            return known if fits else None
    return None


def in_standard_unit(
    values: NDArray[np.float64], unit: str, name: str
) -> NDArray[np.float64] | None:
    """Convert values of the named property to the bundled models' unit, or return None if unable.

    Values of an unknown property are returned as they are.
    """
    if name == "ff":
        # A fill factor cannot exceed 1, so its size says more than a header, which is often wrong.
        return np.where(values >= _LEAST_FILL_FACTOR_IN_PER_CENT, values / 100, values)
    if name not in QUANTITIES or not unit:
        return values
    factor = conversion(unit, plain_unit(QUANTITIES[name].unit))
    return None if factor is None else values * factor
