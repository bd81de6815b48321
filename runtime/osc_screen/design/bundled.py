"""The spaces that come with osc-design. Their lists of parts are the files in parts/."""

from pathlib import Path
from typing import NamedTuple

PARTS = Path(__file__).parent / "parts"


class PartList(NamedTuple):
    """This is one list of a bundled space."""

    title: str
    """What a chemist calls one of its parts."""
    stem: str

    @property
    def path(self) -> Path:
        """This is where the list's .smi file lies."""
        return PARTS / f"{self.stem}.smi"


class BundledSpace(NamedTuple):
    """This is a space that can be asked for by name."""

    summary: str
    model: str
    """What `auto` means for it when there is no partner."""
    cores: dict[str, PartList]
    """By the role of the molecules that they make."""
    parts: dict[int, PartList]


_END_GROUPS = PartList("end group", "end_groups")

SPACES = {
    "y-series": BundledSpace(
        "acceptors like Y6 and L8-BO",
        "acceptor",
        {"acceptor": PartList("core", "y_cores")},
        {
            1: _END_GROUPS,
            2: PartList("chain on nitrogen", "nitrogen_chains"),
            3: PartList("outer side group", "y_side_groups"),
            4: PartList("outer chain", "chains"),
        },
    ),
    "fused-ring": BundledSpace(
        "acceptors like ITIC, IEICO-4F and O-IDTBR",
        "acceptor",
        {"acceptor": PartList("core", "fused_cores")},
        {
            1: _END_GROUPS,
            2: PartList("chain on the core", "chains"),
            3: PartList("side group", "fused_side_groups"),
            4: PartList("bridge", "bridges"),
            5: PartList("chain on the bridge", "common_chains"),
        },
    ),
    "donor-polymers": BundledSpace(
        "alternating copolymers like PM6, D18 and PTQ10",
        "donor",
        {"donor": PartList("donor unit", "polymer_donor_units")},
        {
            1: PartList("acceptor unit", "polymer_acceptor_units"),
            2: PartList("side group", "polymer_side_groups"),
            3: PartList("chain on the donor unit", "common_chains"),
            4: PartList("chain on the acceptor unit", "common_chains"),
        },
    ),
    "imine-cages": BundledSpace(
        "trialdehydes with diamines, like those of CC3",
        "cage",
        {
            "building_block": PartList("building block", "cage_blocks"),
            "linker": PartList("linker", "cage_linkers"),
        },
        {
            1: PartList("aldehyde arm", "cage_arms"),
            2: PartList("substituent of the building block", "cage_substituents"),
            3: PartList("substituent of the linker", "cage_substituents"),
            4: PartList("amine arm", "cage_amine_arms"),
        },
    ),
}


def listing() -> str:
    """Return a few lines about each bundled space and its slots."""
    lines = ["The bundled spaces, and what their slots hold:"]
    for name, space in SPACES.items():
        lines.append(f"  {name}: {space.summary}")
        lines += [f"    {number}: {own.title}" for number, own in space.parts.items()]
    return "\n".join(lines)
