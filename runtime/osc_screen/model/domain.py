"""What a model's training molecules were like, and why another molecule is unlike them."""

import base64
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from osc_featurize import Batch
from osc_featurize.molecule.elements import SYMBOLS
from osc_featurize.tensors.batch import ENDLESS, gather
from osc_screen.model.atom_rules import AtomRules, Keys
from osc_screen.model.atom_tally import AtomTally
from osc_screen.model.domain_rules import DomainCheck
from osc_screen.model.reasons import Reason, detail_of, reason_of

__all__ = ["Domain", "DomainCheck", "Reason", "Role", "reason_of"]


def encode_keys(keys: Keys) -> str:
    """Return the distinct keys, sorted, as text for a manifest."""
    return base64.b64encode(np.unique(keys).astype("<u8").tobytes()).decode()


def decode_keys(text: str) -> Keys:
    """Return the sorted keys that `encode_keys` wrote."""
    return np.frombuffer(base64.b64decode(text), "<u8")


def bonds_of(batch: Batch) -> NDArray[np.int32]:
    """Return a code for each bond's two elements, else 0, as [slots, environments of radius 1]."""
    elements = batch.elements + 1
    own = elements.take(batch.tensors["centres_1"])
    others = gather(elements, batch.tensors["neighbours_1"])
    return np.asarray((np.minimum(own, others) << 7 | np.maximum(own, others)) * (others > 0))


def _bond_code(name: str) -> int:
    low, high = (SYMBOLS.index(symbol) + 1 for symbol in name.split("-"))
    return low << 7 | high


def bond_name(code: int) -> str:
    """Return a bond's code as text, such as C-O."""
    return "-".join(SYMBOLS[element - 1] for element in divmod(code, 1 << 7))


@dataclass(frozen=True)
class Role:
    """A linear classifier that tells a model's own kind of material from the other kind.

    Each atom environment, of any radius, has a weight. A molecule's score is the sum of its atoms'
    weights over the number of its conjugated atoms, plus the bias, and must not be negative.
    """

    complaint: str
    """What is said of a molecule of the other kind."""
    keys: str
    weights: list[int]
    """They are whole numbers, so that a sum does not depend on the order of the atoms."""
    bias: float

    def scores(self, batch: Batch) -> NDArray[np.float64]:
        """Return each molecule's score."""
        rules = AtomRules(role_keys=decode_keys(self.keys), role_weights=self.weights)
        weights = AtomTally([rules]).count(batch)["role_weight"][:, 0]
        conjugated = np.maximum(batch.facts["conjugated_atoms"], 1)
        return np.asarray(weights / conjugated + self.bias, np.float64)


@dataclass(frozen=True)
class Domain:
    """The molecules that a model vouches for. A polymer's sizes are those of its smallest unit.

    domain_rules.pyx applies these limits.
    """

    elements: list[str]
    min_atoms: int
    max_atoms: int
    max_fragments: int
    radicals: bool
    strict_radius: int | None
    """Every environment of this radius must have been seen in training."""
    max_novelty: float
    """The largest share of atoms whose environment of radius 2 may be new."""
    strict_keys: str
    novelty_keys: str
    bonds: list[str] | None = None
    """Which elements may be bonded to which, such as C-O. None allows all."""
    other_role_keys: str = ""
    """For one role of a pair, the other's `novelty_keys`."""
    max_role_swap_score: float = 1.0
    """By how much a molecule's novelty may be greater here than in the other role."""
    polymers: bool = False
    molecules: bool = True
    broken_backbones: bool = True
    """Whether a polymer's backbone may be interrupted by saturated atoms."""
    min_pi_system: int = 0
    """The fewest atoms that the largest conjugated system may have."""
    largest_bare_system: int = ENDLESS
    """A larger conjugated system needs side chains to dissolve, unless it is a fullerene."""
    min_chain_share: float = 0.0
    """Those chains need this many atoms for each conjugated one."""
    min_polymer_chain_share: float = 0.0
    """The same for a polymer, which needs more."""
    role: Role | None = None

    def __getstate__(self) -> dict[str, object]:
        """Leave the look-up tables out of a pickle. They are made again when they are needed."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def atom_rules(self) -> AtomRules:
        """Return the rules that concern single atoms."""
        return AtomRules(
            elements=[number for number, symbol in enumerate(SYMBOLS) if symbol in self.elements],
            bonds=None if self.bonds is None else [_bond_code(name) for name in self.bonds],
            strict_radius=self.strict_radius,
            strict_keys=decode_keys(self.strict_keys),
            novelty_keys=decode_keys(self.novelty_keys),
            other_role_keys=decode_keys(self.other_role_keys),
            role_keys=decode_keys(self.role.keys if self.role else ""),
            role_weights=self.role.weights if self.role else (),
        )

    @cached_property
    def _check(self) -> DomainCheck:
        return DomainCheck([self])

    def novelty(self, batch: Batch) -> NDArray[np.float64]:
        """Return each molecule's share of atoms whose surroundings, two bonds out, are new."""
        return np.asarray(self._check.novelty(batch)[0])

    def check(self, batch: Batch) -> NDArray[np.int32]:
        """Return 0 for each molecule in the domain, and for any other a code for `explain`."""
        return np.asarray(self._check.codes(batch)[0])

    def explain(self, code: int) -> str:
        """Return the words for a code from `check`."""
        reason, detail = Reason(reason_of(code)), detail_of(code)
        match reason:
            case Reason.ELEMENT:
                return f"unseen element {SYMBOLS[detail]}"
            case Reason.ENVIRONMENT:
                return f"unseen atom environment around {SYMBOLS[detail]}"
            case Reason.BOND:
                return f"unseen bond {bond_name(detail)}"
            case Reason.SIZE:
                atoms = "1 heavy atom" if detail == 1 else f"{detail} heavy atoms"
                return f"size: {atoms} where the model knows {self.min_atoms} to {self.max_atoms}"
            case Reason.CONJUGATION if detail < 4:
                return "no conjugated system"
            case Reason.CONJUGATION:
                return (
                    f"too little conjugation: {detail} atoms in the largest system, "
                    f"where the model knows {self.min_pi_system} or more"
                )
            case Reason.ROLE if self.role:
                return self.role.complaint
        return _WORDING[reason]


_WORDING = {
    Reason.NONE: "",
    Reason.FAR: "far from all training molecules",
    Reason.INSOLUBLE: "too few solubilising side chains for its size",
    Reason.ROLE: "more like the other role's molecules, so the two may be swapped",
    Reason.BROKEN_BACKBONE: "the polymer's backbone is not conjugated",
    Reason.NO_POLYMER: "a molecule, where the model knows only polymers",
    Reason.POLYMER: "a polymer, where the model knows only molecules",
    Reason.RADICAL: "a radical",
    Reason.FRAGMENTS: "several fragments",
}
