"""What a command asks of the table reader."""

from collections.abc import Sequence
from typing import NamedTuple

from osc_screen.errors import WrongCall


class ColumnRequest(NamedTuple):
    """This says what a command needs of a file, and what the user said about the file."""

    roles: Sequence[str] | None = ("smiles",)
    """One for each SMILES column. None takes as many as there are, one or two."""
    smiles_columns: Sequence[str] = ()
    sheets: Sequence[str] = ()
    encoding: str | None = None
    repeat_units: bool | Sequence[str] = False
    """Whether all SMILES columns hold capped repeat units, or the columns or roles that do."""
    alternatives: Sequence[Sequence[str]] = ()
    """Roles that are taken in place of `roles` if the table's columns are named after them."""
    conditions: Sequence[str] | None = ()
    """The columns that a model takes as conditions, which are therefore no third component.

    None allows any further column of SMILES.
    """
    column_option: str = "--smiles-column"
    """What a message tells the user to type in order to choose the SMILES columns."""

    def by_role(self) -> list[ColumnRequest]:
        """Return a request for each role, for a run in which each role has a file of its own."""
        requests, unused = [], set()
        if not isinstance(self.repeat_units, bool):
            unused = {name.lower() for name in self.repeat_units}
        named = set(unused)
        for at, role in enumerate(self.roles or ()):
            column = self.smiles_columns[at : at + 1]
            own_names = {name.lower() for name in (role, *column)}
            unused -= own_names
            request = self._replace(
                roles=[role],
                smiles_columns=column,
                sheets=self.sheets[at : at + 1] or self.sheets[:1],
                repeat_units=self.repeat_units is True or bool(named & own_names),
                alternatives=(),
            )
            requests.append(request)
        if unused:
            raise WrongCall(
                f"with --with, --repeat-units takes {' or '.join(self.roles or ())}, "
                f"not {min(unused)!r}"
            )
        return requests
