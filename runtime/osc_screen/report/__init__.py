"""Pages to look at, and the drawings and plots on them. They need the `report` extra."""

from importlib.util import find_spec
from pathlib import Path

from osc_screen.errors import WrongCall


def require(*modules: str) -> None:
    """Fail as importing the extra and these modules would, but without the import's time."""
    for name in ("jinja2", "matplotlib", *modules):
        if find_spec(name) is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def check_report(path: Path | None, *modules: str) -> None:
    """Refuse, before any work is done, a report that could not be made."""
    if path:
        if path.suffix.lower() not in (".html", ".htm"):
            raise WrongCall(f"cannot write a report to {path}; name it .html")
        require(*modules)
