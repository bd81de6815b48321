"""A model's README.md."""

from dataclasses import dataclass

from osc_featurize.tensors.batch import ENDLESS
from osc_screen.model.domain import Domain
from osc_screen.model.manifest import Manifest
from osc_train.data.conditions import describe_condition
from osc_train.evaluation.tables import table

__all__ = ["Story", "table", "write_card"]


@dataclass(frozen=True)
class Story:
    """A story is what only the person who trained a model can say of it, in Markdown."""

    summary: str
    data: str
    results: str = ""
    limits: str = ""


def _describe_domain(role: str, domain: Domain) -> str:
    needs = [
        f"only {', '.join(domain.elements)}",
        f"{domain.min_atoms} to {domain.max_atoms} heavy atoms",
    ]
    familiar = "every atom with its neighbours" if domain.strict_radius else "every kind of atom"
    novelty = f"at most {domain.max_novelty:.0%} of its atoms in new surroundings (two bonds out)"
    rules = {
        "one fragment": domain.max_fragments == 1,
        "no radical": not domain.radicals,
        "a polymer, not a molecule": not domain.molecules,
        "a conjugated backbone, if it is a polymer": not domain.broken_backbones,
        f"a conjugated system of {domain.min_pi_system} atoms or more": domain.min_pi_system > 0,
        "side chains enough to dissolve it": domain.largest_bare_system < ENDLESS,
        "bonds only between elements that are bonded in training": domain.bonds is not None,
        f"{familiar} seen in training": domain.strict_radius is not None,
        novelty: domain.max_novelty < 1,
        "not clearly more like the other role's molecules": bool(
            domain.other_role_keys or domain.role
        ),
    }
    return f"- `{role}`: {'; '.join(needs + [rule for rule, holds in rules.items() if holds])}."


def write_card(name: str, manifest: Manifest, story: Story, tested: str) -> str:
    """Return the card in Markdown. `tested` says what the outputs' metrics are from."""
    rows = {f"`{o.name}`" + (f" ({o.unit})" if o.unit else ""): o.metrics for o in manifest.outputs}
    if any(rows.values()):
        tested += f"\n\n{table('output', rows)}"
    bare = [o.name for o in manifest.outputs if o.kind == "value" and not o.interval]
    if bare:
        tested += (
            f"\n\nToo few validation labels to calibrate on, so no interval: {', '.join(bare)}."
        )
    domains = list(map(_describe_domain, manifest.inputs, manifest.domains, strict=True))
    if manifest.conditions:
        seen = "; ".join(map(describe_condition, manifest.conditions))
        domains.append(f"- conditions that are empty, or like those seen: {seen}.")
    sections = [
        f"# {name}\n\n{story.summary}",
        f"## Data and training\n\n{story.data}",
        f"## Errors\n\n{tested}",
        story.results,
        "## Domain\n\nA row is `ok` only with:\n\n" + "\n".join(domains),
        story.limits and f"## Limits\n\n{story.limits}",
    ]
    return "\n\n".join(section.strip() for section in sections if section) + "\n"
