"""Does what a chemist expects hold for materials that the models have not learnt?

    python -m bench.accuracy.chemistry DATA [--work FOLDER]

Each published material is changed, and judged by the students and the domains that were made
without its fold. The measured recipe keeps those in --work; if they are not there, they are made.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

from bench.measuring import print_table
from osc_screen.model.domain import Domain
from osc_train.data.dataset import FOLDS
from osc_train.data.examples import Examples, Floats
from osc_train.networks.running import predict
from osc_train.recipes.analogues.blocks import Backbone, cut, from_text
from osc_train.recipes.analogues.changes import with_longer_chains, with_spacers, without_chains
from osc_train.recipes.domains import is_inside, role_domains
from osc_train.recipes.tables.cells import ROLES, folds_of
from osc_train.recipes.workshop import Workshop, work_option

PCE, HOMO, LUMO, OPTICAL_GAP = 0, 1, 2, 4
VOC = 1
FREE_BENZENE = "[cH][cH][cH][cH]"
"""That of an indanone end group, as a block's text has it."""

Flags = NDArray[np.bool_]
Findings = dict[tuple[str, str], list[Flags]]
"""For each claim and role, whether it held for each material of each fold."""


def _has_end_groups(backbone: Backbone) -> bool:
    """Tell whether a molecule has a core between two ends that begin with a double bond."""
    ends = backbone.ends or ()
    return bool(backbone.blocks and ends) and all(end.forward.startswith("[CH]=") for end in ends)


def _fluorinated(backbone: Backbone) -> Backbone:
    assert backbone.ends
    first, second = (
        from_text(end.forward.replace(FREE_BENZENE, "[cH]c(F)c(F)[cH]"), end.chain)
        for end in backbone.ends
    )
    return replace(backbone, ends=(first, second))


def _check_role(
    workshop: Workshop, fold: int, role: str, domains: dict[str, Domain], findings: Findings
) -> None:
    materials = workshop.cells.materials(role)
    materials = materials[folds_of(materials.smiles[:, 0].tolist()) == fold]
    [other] = set(ROLES) - {role}
    is_own, is_other = (is_inside([domains[name]], materials) for name in (role, other))
    findings["those that are ok get their own role's model", role].append(is_own[is_own | is_other])
    backbones = [backbone for backbone in map(cut, materials.smiles[is_own, 0]) if backbone]
    student, levels = workshop.student(role, fold), workshop.student("levels", fold)

    def changed(
        some: Sequence[Backbone], change: Callable[[Backbone], Backbone]
    ) -> tuple[Floats, Floats, Flags]:
        before, after = (
            Examples.of([[b.smiles() for b in own]]) for own in (some, map(change, some))
        )
        return (
            predict(student, before)[0],
            predict(student, after)[0],
            is_inside([domains[role]], after),
        )

    breakable = [
        backbone for backbone in backbones if not backbone.ends or _has_end_groups(backbone)
    ]
    before, after, is_ok = changed(breakable, with_spacers)
    findings["CH2CH2 spacers widen the optical gap by 0.3 eV", role].append(
        (after - before)[:, OPTICAL_GAP] >= 0.3
    )
    findings["with those spacers, still ok with a PCE over 3%", role].append(
        is_ok & (after[:, PCE] > 3)
    )

    before, after, _ = changed(
        [b for b in backbones if with_longer_chains(b) != b], with_longer_chains
    )
    moved = np.abs(after - before)[:, [HOMO, LUMO, OPTICAL_GAP]].max(axis=1)
    findings["four more carbons move no level by 0.04 eV", role].append(moved < 0.04)

    bare = Examples.of([[without_chains(backbone).smiles() for backbone in backbones]])
    whole = Examples.of([[backbone.smiles() for backbone in backbones]])
    moved = np.abs(predict(levels, bare)[0] - predict(levels, whole)[0])[:, [0, 1, 3]].max(axis=1)
    findings["with chains cut to methyl, `levels` moves by under 0.15 eV", role].append(
        moved < 0.15
    )

    if role == "acceptor":
        plain = [b for b in backbones if _has_end_groups(b) and FREE_BENZENE in b.smiles()]
        plain = [
            backbone for backbone in plain if _fluorinated(backbone).smiles() != backbone.smiles()
        ]
        before, after, _ = changed(plain, _fluorinated)
        findings["fluorinated end groups lower the LUMO", role].append((after < before)[:, LUMO])
        donors = np.resize(workshop.cells.blends().smiles[::97, 0], len(plain)).tolist()
        before, after = (
            predict(
                workshop.student("blend", fold), Examples.of([donors, [b.smiles() for b in own]])
            )[0]
            for own in (plain, map(_fluorinated, plain))
        )
        findings["in a blend, that lower LUMO lowers Voc", role].append((after < before)[:, VOC])


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, path_type=Path))
@work_option
def main(data_folder: Path, work: Path) -> None:
    """Run the benchmark."""
    report(Workshop(data_folder, work), range(FOLDS))


def report(workshop: Workshop, folds: Sequence[int]) -> None:
    """Print how often each claim holds in these folds."""
    findings: Findings = defaultdict(list)
    for fold in folds:
        domains = role_domains(workshop.cells.without_fold(fold))
        for role in ROLES:
            _check_role(workshop, fold, role, domains, findings)
    rows: dict[str, dict[str, str]] = defaultdict(lambda: dict.fromkeys(ROLES, ""))
    for (claim, role), parts in findings.items():
        held = np.concatenate(parts)
        rows[claim][role] = f"{held.mean():.1%} of {len(held):,}"
    print_table("Held-out materials", [{"claim": claim} | row for claim, row in rows.items()])


if __name__ == "__main__":
    main()
