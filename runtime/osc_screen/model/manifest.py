"""manifest.json: everything about a model but its graphs and weights."""

import json
import math
import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import msgspec

from osc_featurize.featurizer import FAMILIES
from osc_featurize.tensors.layout import FEATURE_VERSION
from osc_screen.errors import ScreenError
from osc_screen.model.conditions import Condition
from osc_screen.model.domain import Domain

FORMAT_VERSION = 3
MANIFEST = "manifest.json"

Precision = Literal["fp32", "fp16", "int8"]
Direction = Literal["higher", "lower"]

_UNWANTED = re.compile(r"collapse|(?<!g)loss|(?<![a-z])(cost|price|degradation)", re.IGNORECASE)


def usual_direction(name: str) -> Direction:
    """Return which way is better for an output of this name: lower for a collapse or a loss."""
    if _UNWANTED.search(name) and not re.match(r"not?[ _-]|non|un", name, re.IGNORECASE):
        return "lower"
    return "higher"


@dataclass(frozen=True)
class Interval:
    """The half-width of a row's 90% interval is offset + factor * the network's spread."""

    offset: float
    factor: float

    def half_width(self, spread: Any) -> Any:
        """Return the half-width for one spread, or for an array of them."""
        return self.offset + self.factor * spread


@dataclass(frozen=True)
class Output:
    """An output is one thing that a model predicts: a value, or the probability of a class."""

    name: str
    unit: str = ""
    kind: Literal["value", "class"] = "value"
    decimals: Annotated[int, msgspec.Meta(ge=2, le=50)] = 4
    """The most decimals that a text file keeps."""
    interval: Interval | None = None
    """None for a class, and where there were too few held-out labels to calibrate on."""
    metrics: dict[str, int | float] = field(default_factory=dict)
    """The errors on the test split."""
    better: Direction = "higher"
    """The end that --top keeps, unless it is told otherwise."""
    round_to_error: bool = True
    """Should a text file leave out the decimals that the test error makes meaningless?"""

    @property
    def column(self) -> str:
        """This is the name of the column that gets the network's number."""
        return self.name if self.kind == "value" else f"p_{self.name}"

    @property
    def error_column(self) -> str:
        """This is the name of the column that gets the half-width of a value's interval."""
        return f"{self.name}_err"

    @property
    def written_decimals(self) -> int:
        """A text file keeps this many decimals: down to about a fiftieth of the test error."""
        error = self.metrics.get("mae", 0)
        if not self.round_to_error or error <= 0:
            return self.decimals
        return min(self.decimals, max(math.ceil(-math.log10(error / 50)), 1))

    def show(self, value: float) -> str:
        """Format a value for people to read, with two decimals fewer than `decimals`."""
        return f"{round(value, self.decimals - 2) + 0.0:.{self.decimals - 2}f}"


@dataclass(frozen=True)
class Manifest:
    """A manifest says what a model takes, what it gives, and which rows it can vouch for."""

    summary: str
    family: str
    inputs: list[str]
    """One name, or the two roles of a pair model."""
    outputs: list[Output]
    domains: list[Domain]
    """One for each input."""
    merge_atoms: bool
    architecture: dict[str, Any]
    """For PyTorch to rebuild the network that weights.safetensors belongs to."""
    reactions: dict[str, str] = field(default_factory=dict)
    """For a cage model, the reactions that it knows, each with the note that its rows get."""
    precision: Precision = "fp32"
    checksums: dict[str, str] = field(default_factory=dict)
    training_checksum: str = ""
    """Of the table of training molecules that osc-train leaves beside the folder."""
    conditions: list[Condition] = field(default_factory=list)
    """What the head takes beside the molecules, in the order of its `conditions` input."""
    format_version: int = FORMAT_VERSION
    feature_version: int = FEATURE_VERSION

    @property
    def is_pair(self) -> bool:
        """Does the model take two molecules in each row?"""
        return len(self.inputs) == 2

    @property
    def has_head(self) -> bool:
        """Is the head a graph of its own, so that a molecule is encoded once for many rows?"""
        return self.is_pair or bool(self.conditions)

    def save(self, folder: Path) -> None:
        """Write manifest.json into the folder."""
        text = json.dumps(asdict(self), indent=1, allow_nan=False)
        (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read and validate a folder's manifest, of this format or an earlier one."""
        path = folder / MANIFEST
        try:
            fields = json.loads(path.read_bytes())
            versions = msgspec.convert(fields, _Versions)
            if (
                versions.format_version > FORMAT_VERSION
                or versions.feature_version > FEATURE_VERSION
            ):
                raise ScreenError(f"{folder} was written by a newer osc-screen; upgrade to use it")
            manifest = msgspec.convert(_with_current_names(fields), cls)
            manifest._check_consistency()
        except ScreenError:
            raise
        except (ValueError, msgspec.ValidationError) as error:
            raise ScreenError(f"{path} is damaged ({error}); copy the model again") from error
        return manifest if manifest.format_version == FORMAT_VERSION else manifest._migrated()

    def _check_consistency(self) -> None:
        if self.family not in FAMILIES:
            raise ValueError(f"there is no featurizer family {self.family!r}")
        if len(self.inputs) not in (1, 2) or len(self.domains) != len(self.inputs):
            raise ValueError("it needs one or two inputs, and a domain for each")
        names = [output.name for output in self.outputs]
        if not names or len(set(names)) < len(names):
            raise ValueError("it needs outputs, each with a name of its own")

    def _migrated(self) -> Self:
        """Formats 1 and 2 knew no better directions, and wrote all of their decimals."""
        outputs = [
            replace(output, better=usual_direction(output.name), round_to_error=False)
            for output in self.outputs
        ]
        return replace(self, outputs=outputs, format_version=FORMAT_VERSION)


def _with_current_names(fields: dict[str, Any]) -> dict[str, Any]:
    """Give a domain's fields the names that they have had since format 3."""
    renamed = {"rival_keys": "other_role_keys", "max_rivalry": "max_role_swap_score"}
    domains = [
        {renamed.get(name, name): value for name, value in domain.items()}
        for domain in msgspec.convert(fields.get("domains"), list[dict[str, Any]])
    ]
    return fields | {"domains": domains}


@dataclass(frozen=True)
class _Versions:
    format_version: int
    feature_version: int
