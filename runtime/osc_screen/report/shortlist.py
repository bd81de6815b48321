"""The best rows of one model, and what all of them have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from osc_screen.job.report_summary import Hit
from osc_screen.model.manifest import Output


@dataclass(frozen=True)
class Shortlist:
    """A shortlist is what one table and one energy-level diagram show."""

    roles: Sequence[str]
    outputs: Sequence[Output]
    hits: Sequence[Hit]
    """At least one, best first."""

    @cached_property
    def fixed_roles(self) -> list[int]:
        """These roles have one molecule in every row, such as the partner of --with."""
        if len(self.hits) < 2:
            return []
        columns = zip(*(hit.smiles for hit in self.hits), strict=True)
        return [role for role, column in enumerate(columns) if len(set(column)) == 1]

    @property
    def varied_roles(self) -> list[int]:
        """These roles are drawn in each row."""
        return [role for role in range(len(self.roles)) if role not in self.fixed_roles]

    @cached_property
    def shared_note(self) -> str:
        """This is the note that every row has, if they are all ok and have the same."""
        notes = {hit.cells["note"] if hit.is_ok else "" for hit in self.hits}
        return str(notes.pop()) if len(notes) == 1 else ""

    def prefix(self, role: int) -> str:
        """Return how the outputs that describe one molecule of a pair begin, such as `donor_`."""
        return f"{self.roles[role]}_" if len(self.roles) > 1 else ""

    def own_outputs(self, role: int) -> list[Output]:
        """Return the outputs that describe a fixed molecule alone, and so are shown only once."""
        return [
            output
            for output in self.outputs
            if self.prefix(role) and output.name.startswith(self.prefix(role))
            if len({shown(output, hit) for hit in self.hits}) == 1
        ]

    def name(self, hit: Hit) -> str:
        """Return a row's name, without that of a fixed partner."""
        if len(hit.names) < len(self.roles):
            return hit.names[0]
        return " + ".join(filter(None, (hit.names[role] for role in self.varied_roles)))

    def fixed_name(self, role: int) -> str:
        """Return a fixed molecule's name, or else that of its role."""
        names = self.hits[0].names
        own = names[role] if len(names) == len(self.roles) else ""
        return own if own and own != self.hits[0].smiles[role] else self.roles[role]


def shown(output: Output, hit: Hit) -> str:
    """Return a row's value of an output as text, which is empty if the row has none."""
    value = hit.cells.get(output.column)
    return "" if value is None else output.show(value)


def shown_interval(output: Output, hit: Hit) -> str:
    """Return the half-width of a row's interval after ±, or nothing if it has none."""
    half_width = hit.cells.get(output.error_column)
    return "" if half_width is None else f"± {output.show(half_width)}"
