"""Generates a laboratory's sheet of devices, whose true effects are known.

    python -m bench.accuracy.sheets --devices 160 --seed 0 > examples/generated_lab.csv

The materials are real. Every number is invented, and says nothing about them.
"""

import csv
import sys
from dataclasses import dataclass
from typing import Self

import click
import numpy as np
from numpy.typing import NDArray

from osc_screen.materials.catalogue import find

Columns = dict[str, list[str]]
Numbers = NDArray[np.float64]

DONORS = "PM6 D18 PBDB-T PTQ10 PM7 J71 PTB7-Th J52 D18-Cl PTB7 PffBT4T-2OD P3HT".split()
ACCEPTORS = "Y6 L8-BO BTP-eC9 ITIC IT-4F IDIC Y5 Y7 O-IDTBR IEICO-4F ITIC-Th BTP-4F-12".split()
PCE, ANNEAL, NOISE_COLUMN = "PCE (%)", "anneal (C)", "humidity (%)"
CHOICES: Columns = {
    "solvent": ["CF", "CB", "o-XY", "THF"],
    "additive": ["none", "DIO", "CN"],
    ANNEAL: [str(degrees) for degrees in range(40, 181, 10)],
    "D:A": ["1:0.8", "1:1", "1:1.2", "1:1.5", "1:2"],
    NOISE_COLUMN: [str(percent) for percent in range(20, 61)],
}
MESSY_CHOICES: Columns = CHOICES | {
    "additive": ["none", *(f"additive {letter}{n}" for letter in "ABCD" for n in range(10))],
    "inverted": ["false", "true"],
    "glovebox": ["true", "false"],
}
EMPTY_SHARE = 0.2
FAILED_SHARE = 0.03


def _smiles(names: list[str]) -> list[str]:
    return [material.smiles for material in map(find, names) if material]


@dataclass(frozen=True)
class Lab:
    """A lab is a set of materials and conditions, with a true PCE for every combination.

    PCE has an optimum in the annealing temperature and in the ratio. One solvent suits one
    acceptor only, and humidity does nothing. A messy lab has many materials, most with few devices,
    dozens of rare additives, true/false columns, effects a quarter as large, and failed devices.
    """

    choices: Columns
    """The values of each column, the molecules' first."""
    effects: dict[str, dict[str, float]]
    """For some columns, each value's effect on the logarithm of the PCE."""
    pairs: dict[tuple[str, str], float]
    best_anneal: float
    suited: tuple[str, str]
    """The acceptor and the solvent that suit each other."""
    is_messy: bool

    @classmethod
    def generate(cls, seed: int, is_messy: bool = False) -> Self:
        """Draw a lab's materials and effects."""
        rng = np.random.default_rng(seed)
        donors = _smiles(DONORS if is_messy else DONORS[:4])
        acceptors = _smiles(ACCEPTORS if is_messy else ACCEPTORS[:6])
        choices = {"donor": donors, "acceptor": acceptors} | (
            MESSY_CHOICES if is_messy else CHOICES
        )
        effects = {
            role: {
                smiles: 0.03 * smiles.count("F") + rng.normal(0, 0.1) for smiles in choices[role]
            }
            for role in ("donor", "acceptor")
        }
        for name in sorted(choices.keys() & {"solvent", "additive", "inverted"}):
            size = 0.0125 if is_messy else 0.05
            effects[name] = {value: rng.normal(0, size) for value in choices[name]}
        pairs = {(d, a): rng.normal(0, 0.04) for d in donors for a in acceptors}
        suited = str(rng.choice(acceptors)), str(rng.choice(choices["solvent"]))
        return cls(choices, effects, pairs, rng.uniform(80, 140), suited, is_messy)

    @property
    def conditions(self) -> list[str]:
        """These are the names of the conditions' columns."""
        return list(self.choices)[2:]

    def devices(self, count: int, rng: np.random.Generator) -> Columns:
        """Draw devices at random, as a column of cells for each role and each condition."""
        columns = {}
        for name, values in self.choices.items():
            shares = np.ones(len(values))
            if self.is_messy and name in ("donor", "acceptor", "additive"):
                shares /= np.arange(1, len(values) + 1)
            columns[name] = rng.choice(values, count, p=shares / shares.sum()).tolist()
        return columns

    def true_pce(self, devices: Columns) -> Numbers:
        """Return each device's PCE without noise."""
        pairs = zip(devices["donor"], devices["acceptor"], strict=True)
        logarithm = np.array([self.pairs[pair] for pair in pairs])
        for name, effects in self.effects.items():
            logarithm += [effects[cell] for cell in devices[name]]
        anneal = np.array(devices[ANNEAL], float)
        ratio = np.array([cell.removeprefix("1:") for cell in devices["D:A"]], float)
        is_suited = [
            pair == self.suited
            for pair in zip(devices["acceptor"], devices["solvent"], strict=True)
        ]
        processing = (
            0.35 * (np.exp(-(((anneal - self.best_anneal) / 40) ** 2)) - 1)
            - 0.4 * np.log(ratio / 1.2) ** 2
            + 0.2 * np.array(is_suited)
        )
        return np.asarray(11 * np.exp(logarithm + processing / (4 if self.is_messy else 1)))

    def measure(self, devices: Columns, rng: np.random.Generator) -> Numbers:
        """Return each device's PCE as it would be measured."""
        pce = self.true_pce(devices)
        pce += rng.normal(0, 0.7 if self.is_messy else 0.3, len(pce))
        if self.is_messy:
            pce *= np.where(rng.random(len(pce)) < FAILED_SHARE, rng.random(len(pce)), 1)
        return pce.clip(min=0)

    def sheet(self, count: int, seed: int) -> Columns:
        """Return measured devices, with a fifth of the conditions' cells left empty."""
        rng = np.random.default_rng([seed, count])
        columns = self.devices(count, rng)
        measured = [f"{pce:.2f}" for pce in self.measure(columns, rng)]
        for name in self.conditions:
            columns[name] = ["" if rng.random() < EMPTY_SHARE else cell for cell in columns[name]]
        return columns | {PCE: measured}


@click.command(help=__doc__)
@click.option("--devices", default=160, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--messy", is_flag=True)
def main(devices: int, seed: int, messy: bool) -> None:
    """Print a sheet as CSV."""
    columns = Lab.generate(seed, messy).sheet(devices, seed)
    columns = {"id": [f"generated-{n + 1}" for n in range(devices)]} | columns
    print("# Generated by bench.accuracy.sheets. The materials are real; every number is invented.")
    rows = zip(*columns.values(), strict=True)
    csv.writer(sys.stdout, lineterminator="\n").writerows([list(columns), *rows])


if __name__ == "__main__":
    main()
