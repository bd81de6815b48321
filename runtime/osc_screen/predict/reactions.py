"""Which precursors can close a [4+6] cage: three groups on one that react with two on the other."""

from collections.abc import Mapping, Sequence

from osc_featurize.cage.reacting_groups import chosen_group
from osc_featurize.tensors.layout import REACTING_GROUPS
from osc_screen.predict.status import Status, Verdict

REACTIONS = {
    "aldehyde3amine2": ("aldehyde", "amine"),
    "amine3aldehyde2": ("amine", "aldehyde"),
    "acid3amine2": ("acid", "amine"),
    "amine3acid2": ("amine", "acid"),
    "alkyne3alkyne2": ("alkyne", "alkyne"),
    "alkene3alkene2": ("alkene", "alkene"),
}

Groups = Sequence[int]
"""How many of each of REACTING_GROUPS."""


def reaction_of(block: Groups, linker: Groups) -> str | None:
    """Return the reaction between the groups that the featurizer described, if there is one."""
    chosen, at = (chosen_group(block), chosen_group(linker)), REACTING_GROUPS.index
    for name, (on_block, on_linker) in REACTIONS.items():
        if (
            chosen == (on_block, on_linker)
            and block[at(on_block)] == 3
            and linker[at(on_linker)] == 2
        ):
            return name
    return None


def judge(block: Groups, linker: Groups, known: Mapping[str, str]) -> Verdict:
    """Judge a pair by its groups. `known` maps the model's reactions to their rows' notes."""
    reaction = reaction_of(block, linker)
    if reaction and reaction in known:
        return Verdict(Status.OK, known[reaction])
    if reaction:
        why = f"the model has seen no {reaction} cage"
    elif reaction_of(linker, block):
        why = "building block and linker look swapped: the one with three groups goes first"
    elif any(sum(2 <= count <= 3 for count in groups) > 1 for groups in (block, linker)):
        why = (
            "a precursor has two kinds of group that could close a cage; "
            f"they have {_listed(block)} / {_listed(linker)}"
        )
    else:
        why = (
            "needs three groups on the building block that react with two on the linker; "
            f"they have {_listed(block)} / {_listed(linker)}"
        )
    return Verdict(Status.OUT_OF_DOMAIN, why)


def _listed(groups: Groups) -> str:
    found = [f"{n} {name}" for n, name in zip(groups, REACTING_GROUPS, strict=True) if n]
    return " + ".join(found) or "none"
