"""Opens a request's files, and settles which model they call for and which role each has."""

from typing import NamedTuple

import pyarrow as pa

from osc_featurize import Smiles
from osc_screen.errors import WrongCall
from osc_screen.job.request import Request
from osc_screen.job.tasks import TableRecords
from osc_screen.predict.roles import SAMPLE, partner_role
from osc_screen.predict.routing import PAIR_MODELS
from osc_screen.reading import ColumnRequest, Source, open_molecules, open_source
from osc_screen.reading.columns import role_name
from osc_screen.screener import Screener


class Partners(NamedTuple):
    """These are the molecules that --with names, which are held in memory."""

    source: Source
    records: TableRecords
    role: int


class OpenInputs(NamedTuple):
    """These are a request's inputs, with the screener that takes them."""

    screener: Screener
    """Under auto, that of `blend` or `cage` if the inputs are pairs."""
    sources: list[Source]
    partners: Partners | None


def open_inputs(request: Request, screener: Screener) -> OpenInputs:
    """Open the inputs, -m and --with. The files of --with may have either role."""
    if not (request.inputs or request.molecules):
        raise WrongCall("name a file of molecules, or give a molecule with -m")
    if request.partners or len(request.smiles_columns) == 2:
        screener = screener.for_pairs(_pair_model(request.smiles_columns))
    if request.partners is None:
        sources = _open_all(request, _column_request(request, screener))
        return OpenInputs(_screener_for(sources, screener), sources, None)
    return _open_grid(request, screener)


def open_partners(request: Request, screener: Screener, smiles: Smiles) -> Partners:
    """Read what --with names, and find its role. `smiles` are some molecules to pair it with."""
    assert request.partners
    manifest = screener.manifest
    _, wanted = _requests_by_file(request, screener)
    source = open_source(request.partners, wanted)
    batch = source.read_all()
    [own] = _as_far_as_known(request, source, batch.slice(0, SAMPLE)).smiles(None)
    role = partner_role(manifest, smiles, own)
    _settle_repeat_units(request, source, manifest.inputs[role])
    return Partners(source, TableRecords.of(source, batch), role)


def _open_grid(request: Request, screener: Screener) -> OpenInputs:
    wanted, _ = _requests_by_file(request, screener)
    sources = _open_all(request, wanted)
    first, sample = sources[0], []
    if first.can_be_read_again and (block := next(iter(first.blocks()), None)):
        [sample] = _as_far_as_known(request, first, block.load().slice(0, SAMPLE)).smiles(None)
    partners = open_partners(request, screener, sample)
    for source in sources:
        _settle_repeat_units(request, source, screener.manifest.inputs[1 - partners.role])
    return OpenInputs(screener, sources, partners)


def _requests_by_file(request: Request, screener: Screener) -> list[ColumnRequest]:
    """Say what to ask of the inputs and of --with, whose roles are not yet known."""
    if not screener.manifest.is_pair:
        raise WrongCall(f"--with needs a pair model, such as blend; {screener.name} is none")
    requests = _column_request(request, screener).by_role()
    return [wanted._replace(repeat_units=bool(request.repeat_units)) for wanted in requests]


def _as_far_as_known(request: Request, source: Source, batch: pa.RecordBatch) -> TableRecords:
    """Read repeat units only if all files have them, since a role's file is not yet known."""
    if request.repeat_units is True:
        return TableRecords.of(source, batch)
    return TableRecords(batch, source.smiles_columns)


def _settle_repeat_units(request: Request, source: Source, role: str) -> None:
    """Where --repeat-units names roles or columns, take it back for a file that has neither."""
    if not isinstance(request.repeat_units, bool):
        own = {role.lower(), source.schema.names[source.smiles_columns[0]].lower()}
        if own.isdisjoint(name.lower() for name in request.repeat_units):
            source.choice = source.choice._replace(repeat_units=[False])


def _column_request(request: Request, screener: Screener) -> ColumnRequest:
    roles = screener.manifest.inputs
    if len(request.smiles_columns) not in (0, len(roles)):
        times = "twice" if len(roles) == 2 else "once"
        raise WrongCall(f"give --smiles-column {times}: the model takes {' and '.join(roles)}")
    return ColumnRequest(
        roles,
        request.smiles_columns,
        request.sheets,
        encoding=request.encoding,
        alternatives=tuple(PAIR_MODELS.values()) if screener.is_auto else (),
        conditions=[condition.name for condition in screener.manifest.conditions],
        repeat_units=request.repeat_units,
    )


def _open_all(request: Request, wanted: ColumnRequest) -> list[Source]:
    sources = [open_source(name, wanted) for name in request.inputs]
    if request.molecules:
        sources.append(open_molecules(request.molecules, wanted._replace(smiles_columns=())))
    return sources


def _pair_model(columns: tuple[str, ...]) -> str:
    """Return the pair model that has a role named like one of the columns, or the default."""
    names = set(map(role_name, columns))
    fitting = [model for model, roles in PAIR_MODELS.items() if names.intersection(roles)]
    return next(iter(fitting or PAIR_MODELS))


def _screener_for(sources: list[Source], screener: Screener) -> Screener:
    """Under auto, the files' columns choose the model, so the files have to agree."""
    if not screener.is_auto:
        return screener
    first, *others = sources
    for other in others:
        if tuple(other.roles) != tuple(first.roles):
            raise WrongCall(
                f"{first.stream.name} has {' and '.join(first.roles)}, but {other.stream.name} "
                f"has {' and '.join(other.roles)}; screen them in separate runs"
            )
    return (
        screener.for_pairs(_pair_model(tuple(first.roles))) if len(first.roles) == 2 else screener
    )
