"""The feed of osc-screen: files, and molecules given by name."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from osc_screen.errors import WrongCall
from osc_screen.job.crossed import CrossedInputs
from osc_screen.job.feed import Feed
from osc_screen.job.opening import OpenInputs
from osc_screen.job.request import Request
from osc_screen.job.settings import values_by_condition
from osc_screen.job.tasks import Unit, molecule_units
from osc_screen.job.work import Result, Work
from osc_screen.reading import Source


class FileFeed(Feed):
    """This feed has one round: every row of the inputs, crossed with --with and --set."""

    def __init__(self, opened: OpenInputs, request: Request) -> None:
        self._manifest = opened.screener.manifest
        self._sources, self._partners = opened.sources, opened.partners
        self._all = [*self._sources, self._partners.source] if self._partners else self._sources
        if request.resume and not all(source.can_be_read_again for source in self._all):
            raise WrongCall("--resume needs files as input, since a pipe cannot be read again")
        self._crossed = None
        if self._manifest.has_head:
            self._crossed = CrossedInputs(opened, request.settings)
            schemas = self._crossed.schemas()
        else:
            values_by_condition(self._manifest.conditions, request.settings)  # refuses any
            self.direct_sources = self._sources
            schemas = [source.schema for source in self._sources]
        capped = [any(own) for own in zip(*(s.repeat_units for s in self._sources), strict=True)]
        if self._partners:
            capped.insert(self._partners.role, self._partners.source.repeat_units[0])
            self.smiles_names = list(self._manifest.inputs)
            self.screened_role = 1 - self._partners.role
        else:
            self.smiles_names = _smiles_names(self._sources[0])
            self.aliases = _aliases(self._sources)
        self.capped_roles = capped
        self.schema = _union(schemas, dict(self.aliases))

    def identity(self) -> Any:
        """Return each file's path, size and time, and the names of the materials."""
        return [
            (str(stream.path), stream.size, stream.path.stat().st_mtime_ns)
            if stream.is_file
            else stream.name
            for stream in (source.stream for source in self._all)
        ]

    def describe(self) -> str:
        """Name the first input, count the others, and name the partners."""
        first, *more = (_name(source) for source in self._sources)
        text = f"{first} and {len(more)} more" if more else first
        return f"{text} with {_name(self._partners.source)}" if self._partners else text

    def rounds(self, work: Work) -> Iterator[Iterator[Unit]]:
        """Yield the only round. Files that a resumed run has finished are not read again."""
        if self._crossed:
            yield self._crossed.units(work.result_bytes)
        else:
            files = list(enumerate(self._sources))[max(work.done.file, 0) :]
            yield (unit for file, source in files for unit in molecule_units(file, source))

    def remarks(self) -> list[str]:
        """Say if the roles were turned round, and which conditions were assumed."""
        lines = []
        if self._partners and self._partners.role == 0:
            first, second = self._manifest.inputs
            lines.append(
                f"took {_name(self._partners.source)} as the {first}, and the input as the {second}"
            )
        if self._crossed and self._crossed.assumed:
            usual = ", ".join(f"{c.name}={c.usual}" for c in self._crossed.assumed)
            lines.append(f"assumed {usual}; give other values in a column or with --set")
        return lines

    def why_empty(self) -> str:
        """Say which file is empty, or has only a header."""
        if self._partners and not len(self._partners.records.batch):
            return self._partners.source.why_empty()
        return "; ".join(source.why_empty() for source in self._sources[:3])

    def share_done(self, result: Result) -> float:
        """Weigh the files by their sizes. A pipe has none."""
        sizes, file = [source.stream.size for source in self._sources], result.position.file
        if len(sizes) == 1:
            return result.share
        return (sum(sizes[:file]) + result.share * sizes[file]) / sum(sizes) if all(sizes) else 0.0


def _name(source: Source) -> str:
    return "the molecules given" if source.stream.name == "-m" else Path(source.stream.name).name


def _smiles_names(source: Source) -> list[str]:
    return [source.schema.names[at] for at in source.smiles_columns]


def _aliases(sources: list[Source]) -> dict[str, str]:
    """Make one column of `SMILES` in one file and `smiles` in the next."""
    first, *others = map(_smiles_names, sources)
    aliases = {a: b for names in others for a, b in zip(names, first, strict=True) if a != b}
    return {
        alias: name
        for alias, name in aliases.items()
        if not any({alias, name} <= set(source.schema.names) for source in sources)
    }


def _union(schemas: list[pa.Schema], aliases: dict[str, str]) -> pa.Schema:
    """Return all the inputs' columns. One that they type differently becomes text."""
    types: dict[str, pa.DataType] = {}
    for column in (column for schema in schemas for column in schema):
        name = aliases.get(column.name, column.name)
        if types.setdefault(name, column.type) != column.type:
            types[name] = pa.string()
    return pa.schema(types.items())
