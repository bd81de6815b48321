"""Checks a request against its files and its model, before any work is done."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from osc_featurize import Texts
from osc_screen.job.feed import Feed
from osc_screen.job.file_feed import FileFeed
from osc_screen.job.opening import open_inputs
from osc_screen.job.report_summary import ranking
from osc_screen.job.request import Request
from osc_screen.job.work import Work
from osc_screen.model.folder import checksum
from osc_screen.model.inputs import Inputs
from osc_screen.predict.nearest import KnownTable, Neighbours
from osc_screen.reading import Source
from osc_screen.reading.source import unique_names
from osc_screen.screener import Screener
from osc_screen.version import VERSION
from osc_screen.writing.paths import check_outputs
from osc_screen.writing.sinks import Format, decimals_of, format_for
from osc_screen.writing.text import TextFormat


@dataclass(frozen=True)
class Plan:
    """A plan is a request that is known to be possible, with all that it needs opened."""

    request: Request
    feed: Feed
    format: Format
    work: Work
    started: float
    """When planning began, by time.perf_counter."""

    @property
    def sources(self) -> Sequence[Source]:
        """These are the files that a cluster's workers can read for themselves, if any."""
        return self.feed.direct_sources

    @property
    def smiles_names(self) -> list[str]:
        """These are the output's columns of SMILES, by role."""
        work = self.work
        return [work.schema.names[work.input_names.index(name)] for name in self.feed.smiles_names]

    def identity(self) -> dict[str, Any]:
        """Return what must be the same for a run to be resumed."""
        work = self.work
        manifests = json.dumps([asdict(folder.manifest) for folder in work.screener.folders])
        return {
            "input": [self.feed.identity(), repr(work.neighbours and work.neighbours.known)],
            "model": checksum(f"{work.screener.name} {manifests}".encode()),
            "options": repr((self.request.options(), work.report_order, work.schema.names)),
            "program": VERSION,
        }

    def describe(self) -> str:
        """Say in a few words what is screened."""
        return self.feed.describe()


def make_plan(request: Request, screener: Screener, feed: Feed | None = None) -> Plan:
    """Plan a run of the request's files, or of another feed."""
    started = time.perf_counter()
    _check_files(request, screener)
    if feed is None:
        opened = open_inputs(request, screener)
        screener, feed = opened.screener, FileFeed(opened, request)
    selection = replace(
        request.selection.completed(screener.manifest),
        include_out_of_domain=screener.engine.settings.include_out_of_domain,
    )
    request = replace(request, selection=selection)
    if selection.new and not screener.is_auto:
        screener.folder.learnt_keys()  # refuses a model that has none
    neighbours = _neighbours(request, screener)
    results = _result_types(screener, request, neighbours, feed)
    schema = _output_schema(feed.schema, results, [*feed.added])
    decimals = {**decimals_of(screener.manifest, results), **feed.added}
    format = format_for(request.output, decimals, _metadata(request, screener))
    if isinstance(format, TextFormat) and screener.is_auto:
        by_model = {own.name: decimals_of(own.manifest, results) for own in screener.folders}
        format = replace(format, decimals_by_model=by_model)
    work = Work(
        screener,
        feed.schema.names,
        dict(feed.aliases),
        schema,
        selection,
        request.embeddings,
        format if isinstance(format, TextFormat) and not selection.top else None,
        request.shard,
        neighbours,
        ranking(screener.manifest, selection) if request.report else None,
        feed.screened_role,
        feed.wants_feedback,
    )
    return Plan(request, feed, format, work, started)


def _neighbours(request: Request, screener: Screener) -> Neighbours | None:
    if request.known:
        known = KnownTable.of_file(
            request.known, request.known_columns, request.encoding, request.repeat_units
        )
        return Neighbours(screener.manifest, known)
    if request.nearest:
        return Neighbours(screener.manifest, KnownTable.of_model(screener.folders[0]))
    return None


def _result_types(
    screener: Screener, request: Request, neighbours: Neighbours | None, feed: Feed
) -> dict[str, pa.DataType]:
    """Screen no rows, which shows the columns that the run adds and refuses unknown ones."""
    no_rows = [Texts.of([])] * len(screener.manifest.inputs)
    nothing = screener.run(Inputs(no_rows), request.embeddings)
    columns, added = nothing.to_arrow(), [*feed.added]
    if neighbours:
        columns |= neighbours.columns(no_rows)
        added += neighbours.numeric_columns
    nothing = replace(nothing, added=dict.fromkeys(added, np.empty(0, np.float32)))
    for name in request.selection.columns:
        nothing.column(name)
    return {name: column.type for name, column in columns.items()}


def _output_schema(
    inputs: pa.Schema, results: dict[str, pa.DataType], later: list[str]
) -> pa.Schema:
    """Put the results after the inputs' columns, of which any that clash become NAME_input."""
    taken = {*results, *later}
    if "embedding" in results:
        taken.update(name for name in inputs.names if name.startswith("embedding_"))
    names = unique_names([f"{name}_input" if name in taken else name for name in inputs.names])
    return pa.schema([*zip(names, inputs.types, strict=True), *results.items()])


def _metadata(request: Request, screener: Screener) -> dict[str, str]:
    checksums: Any = {folder.name: folder.manifest.checksums for folder in screener.folders}
    described = {
        "model": screener.name,
        "checksums": checksums if screener.is_auto else screener.manifest.checksums,
        "version": VERSION,
        "options": request.options(),
    }
    return {"osc_screen": json.dumps(described)}


def _check_files(request: Request, screener: Screener) -> None:
    names = [name for name in (*request.inputs, request.partners, request.known) if name]
    names += [str(path) for folder in screener.folders for path in folder.training_tables()]
    check_outputs((request.output, request.report), names)
