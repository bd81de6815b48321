"""What a user asked a run to do."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from osc_screen.predict.selection import Selection


@dataclass(frozen=True)
class Request:
    """A request has the options of osc-screen, but for those that choose the model and device."""

    inputs: tuple[str, ...] = ()
    """Files, materials' names, or - for standard input."""
    output: Path | None = None
    """None is standard output."""
    partners: str | None = None
    """What --with names."""
    molecules: tuple[str, ...] = ()
    """What -m names."""
    smiles_columns: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    encoding: str | None = None
    repeat_units: bool | tuple[str, ...] = False
    settings: tuple[tuple[str, str], ...] = ()
    """For each --set, the condition and its list of values as it was typed."""
    selection: Selection = field(default_factory=Selection)
    embeddings: bool = False
    nearest: bool = False
    known: str | None = None
    """The table that is searched for the nearest molecules, if it is not the model's own."""
    known_columns: tuple[str, ...] = ()
    shard: tuple[int, int] = (0, 1)
    resume: bool = False
    scheduler: str | None = None
    report: Path | None = None

    def options(self) -> dict[str, object]:
        """Return the options that change what the output holds, for the record."""
        elsewhere = ("inputs", "output", "partners", "known", "resume", "scheduler", "report")
        return {name: value for name, value in asdict(self).items() if name not in elsewhere}
