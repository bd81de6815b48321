"""Chooses which of a table's columns hold the molecules for each of a model's roles."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from osc_screen.errors import ScreenError
from osc_screen.reading.columns import Evidence, find_column, in_order, likeliest, role_name
from osc_screen.reading.request import ColumnRequest

PAIRS = (("donor", "acceptor"), ("building_block", "linker"))
_PART = r"(donor|acceptor|linker|building_?block|component)"
_FURTHER_COMPONENT = re.compile(
    rf"{_PART}_?(2|3|b|ii)|(second|2nd|3rd|co)_?{_PART}|(third|guest)(_?{_PART})?"
    rf"|ternary_{_PART}|(smiles)?[23]"
)
"""A header, as `role_name` gives it, that names a further component whatever its cells hold."""
_NO_COMPONENT = re.compile(
    r"^nearest|(^|_)(core|part_\d+|id|name|input)$"
    r"|solvent|scaffold|canonical|isomeric|kekul|inchi|original"
)
"""Columns of SMILES that osc-screen and osc-design write, solvents, and other spellings."""
_LIQUID = re.compile("solvent|additive", re.IGNORECASE)
"""Such a column's CF and CB are valid SMILES too."""


class Choice(NamedTuple):
    """A choice holds a column for each role, and whether that column holds repeat units."""

    columns: list[int]
    roles: list[str]
    repeat_units: list[bool]


def choose_smiles_columns(
    source: str, names: Sequence[str], weights: Mapping[int, Evidence], wanted: ColumnRequest
) -> Choice:
    """Choose by what the user said, else by the headers, else by what the cells hold.

    `weights` has the evidence for each column that may hold SMILES. A table that leaves the
    choice open, or that may describe a ternary blend, is refused.
    """
    if wanted.smiles_columns:
        columns = [find_column(source, names, name) for name in wanted.smiles_columns]
        roles = _roles_of_given_columns([names[at] for at in columns], wanted)
    else:
        columns, roles = _choose_unaided(source, names, weights, wanted)
        _refuse_further_components(source, names, weights, columns, wanted)
    headers = [names[at] for at in columns]
    return Choice(columns, roles, _repeat_unit_flags(source, headers, roles, wanted))


def _own_roles(headers: Sequence[str]) -> list[str]:
    return ["smiles"] if len(headers) == 1 else list(map(role_name, headers))


def _roles_of_given_columns(headers: Sequence[str], wanted: ColumnRequest) -> list[str]:
    for roles in wanted.alternatives:
        if list(roles) == list(map(role_name, headers)):
            return list(roles)
    for roles in (wanted.roles or (), *wanted.alternatives):
        if len(roles) == len(headers):
            return list(roles)
    return _own_roles(headers)


def _named_after(
    roles: Sequence[str], names: Sequence[str], weights: Mapping[int, Evidence]
) -> list[int] | None:
    """Return the column of SMILES that is named after each role, if each has just one."""
    columns = []
    for role in roles:
        # A column called Donor can hold the donors' names, beside one called Donor SMILES.
        found = likeliest({at: weights[at] for at in weights if role_name(names[at]) == role})
        if len(found) != 1:
            return None
        columns += found
    return columns


def _choose_unaided(
    source: str, names: Sequence[str], weights: Mapping[int, Evidence], wanted: ColumnRequest
) -> tuple[list[int], list[str]]:
    roles = list(wanted.roles or ["smiles"])
    # A column of names such as PM6 looks like faulty SMILES, and must not make a table of pairs.
    sound = {at: weight for at, weight in weights.items() if weight >= Evidence.SHORT}
    attempts = [(other, sound) for other in wanted.alternatives] + [(roles, dict(weights))]
    if not wanted.roles:
        attempts += [(pair, sound) for pair in PAIRS]
    for attempt, candidates in attempts:
        if columns := _named_after(attempt, names, candidates):
            return columns, list(attempt)

    chosen = likeliest(weights, len(roles))
    for at in chosen:
        # A screen would only find them out of domain, but a new model would vouch for them.
        if weights[at] == Evidence.SHORT and (not wanted.roles or _LIQUID.search(names[at])):
            raise ScreenError(
                f"{source} seems to have no column of SMILES: {names[at]!r} holds only short "
                f"words, perhaps abbreviations; add one, or name it with {wanted.column_option}"
            )
    if len(chosen) == len(roles):
        return in_order(chosen, names, roles), roles
    if not wanted.roles and len(chosen) == 2:
        return chosen, _own_roles([names[at] for at in chosen])
    listed = ", ".join(repr(names[at]) for at in chosen or range(min(len(names), 12)))
    if not chosen:
        raise ScreenError(
            f"{source} has no column of SMILES among {listed}; name one with {wanted.column_option}"
        )
    if len(chosen) < len(roles):
        raise ScreenError(
            f"this model takes {' and '.join(roles)}, but {source} has SMILES only in {listed}; "
            "add a column, or give the second file with --with"
        )
    raise ScreenError(
        f"{source} has SMILES in the columns {listed}; choose with {wanted.column_option}"
    )


def _refuse_further_components(
    source: str,
    names: Sequence[str],
    weights: Mapping[int, Evidence],
    columns: Sequence[int],
    wanted: ColumnRequest,
) -> None:
    """Refuse a table whose rows may be ternary blends, which would get a binary's numbers."""
    if not wanted.roles or wanted.conditions is None:
        return
    explained = {role_name(name) for name in (*wanted.conditions, *(names[at] for at in columns))}
    for at, name in enumerate(names):
        plain = role_name(name)
        if plain in explained or _NO_COMPONENT.search(plain):
            continue
        is_named_so = _FURTHER_COMPONENT.fullmatch(plain) and (at in weights or not plain.isdigit())
        if is_named_so or (len(columns) == 2 and weights.get(at) == Evidence.CLEAR):
            taken = " ".join(f"{wanted.column_option} {names[column]!r}" for column in columns)
            raise ScreenError(
                f"the column {name!r} of {source} may be a further component, which this model "
                f"cannot take into account; to leave it out, give {taken}"
            )


def _repeat_unit_flags(
    source: str, headers: Sequence[str], roles: Sequence[str], wanted: ColumnRequest
) -> list[bool]:
    if isinstance(wanted.repeat_units, bool):
        return [wanted.repeat_units] * len(headers)
    flags = [False] * len(headers)
    for name in wanted.repeat_units:
        matches = [
            at
            for at, header in enumerate(headers)
            if name.lower() in (header.lower(), role_name(header), roles[at])
        ]
        if not matches:
            raise ScreenError(
                f"--repeat-units names {name!r}, but the molecules of {source} are in "
                f"{' and '.join(map(repr, headers))}; name one of those"
            )
        flags[matches[0]] = True
    return flags
