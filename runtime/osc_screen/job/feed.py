"""Where a run's rows come from: files, or something that makes them, such as a search."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import pyarrow as pa

from osc_screen.job.tasks import Unit
from osc_screen.job.work import Result, Work
from osc_screen.reading import Source


class Feed(ABC):
    """A feed gives a run its units, in one round or in several that depend on earlier results."""

    schema: pa.Schema
    """The columns that its records give to the output."""
    smiles_names: list[str]
    """Which of those columns has the SMILES of each role."""
    aliases: Mapping[str, str] = MappingProxyType({})
    """Other names that its records use for columns of `schema`."""
    screened_role: int | None = None
    """If one role is screened against given partners, that role. --new looks only at it."""
    capped_roles: Sequence[bool] = ()
    """For each role, whether --repeat-units applies to the SMILES in its column."""
    wants_feedback = False
    """Should each Result carry the numbers of all its rows?"""
    added: Mapping[str, int] = MappingProxyType({})
    """The float32 columns that `finish` appends, with their decimals.

    If the selection names one, the units must give it for every row, in Predictions.added.
    """
    direct_sources: Sequence[Source] = ()
    """The files of single molecules, if a cluster's workers can cut them into units themselves."""

    @abstractmethod
    def identity(self) -> Any:
        """Return JSON that must be the same for a run to be resumed."""

    @abstractmethod
    def describe(self) -> str:
        """Say in a few words what is screened, for titles and messages."""

    @abstractmethod
    def rounds(self, work: Work) -> Iterator[Iterator[Unit]]:
        """Yield the units of each round. A round is asked for once the one before it is done."""

    def learn(self, result: Result) -> None:  # noqa: B027 - most feeds learn nothing
        """Take note of a unit's result."""

    def finish(self, kept: pa.RecordBatch) -> pa.RecordBatch:
        """Return the rows that --top kept, as they are to be written."""
        return kept

    def remarks(self) -> list[str]:
        """Return lines for the summary, about what was decided on the user's behalf."""
        return []

    def why_empty(self) -> str:
        """Say why it gave no rows at all."""
        return f"found no records to screen in {self.describe()}"

    def share_done(self, result: Result) -> float:
        """Return the share of the whole run that is done with this result, or 0 if unknown."""
        return result.share
