"""A last stage that adds what a small table teaches to the predictions of a frozen network.

It is a Gaussian process in weight space, so it holds no device's row, and a prediction costs the
same however many devices there were. It has two parts, each a bilinear form in some features:

- the level of the materials: a constant, each molecule's own effect, and the pair's;
- the effects of the conditions: each one's own, and its interactions with the molecules and with
  the other conditions.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from osc_export.precision_marks import Float32
from osc_train.networks.condition_basis import ConditionBasis
from osc_train.networks.laws import Laws
from osc_train.networks.material_basis import MaterialBasis

UNTRIED_PAIR = 0.4
"""An untried pair of known materials has this share of a new material's uncertainty."""
FADING = (1.15, 1.4)
"""A local correction fades between these multiples of a typical new material's novelty."""
TELLING_COUNT = 50
"""A table of many more materials than this corrects new ones like them in full. One of fewer says
less about other materials, so its correction fades sooner and faster."""


@dataclass(frozen=True)
class CorrectionConfig:
    """This is the shape of a correction, as a manifest records it."""

    sources: Sequence[int | None]
    """For each output, the output of the stage before that it corrects, if any."""
    is_local: bool
    """Does the correction fade away from the table's materials, leaving the model as it was?"""
    laws: Laws
    retrained_outputs: int = 0
    """A large table trains a network of its own, which has this many outputs. Its values follow
    those of the stage before, and stand in for them near the table's materials."""
    vector_width: int = 0
    centres: Sequence[int] = ()
    """How many features describe the molecule in each role."""
    conditions: int = 0
    condition_features: int = 0


@dataclass(frozen=True)
class Corrections:
    """These are the stages that follow a model's networks, in order."""

    roles: int
    uses_head: bool
    """Does the first stage correct the networks' outputs, or does it only use their encoder?"""
    stages: Sequence[CorrectionConfig]


class Factors(NamedTuple):
    """A row's term in a bilinear form is left @ weights @ right."""

    left: Tensor
    right: Tensor

    def apply(self, weights: Tensor) -> Tensor:
        """Return [rows, outputs] for weights of [left, outputs, right]."""
        halves = (self.left @ weights.flatten(1)).reshape(-1, *weights.shape[1:])
        return (halves * self.right[:, None]).sum(dim=2)


class Estimate(NamedTuple):
    """These are some rows' values, and the three parts of their intervals' squared half-widths."""

    values: Tensor
    scatter: Tensor
    """Between devices, and the doubt about the conditions' effects. It is not yet calibrated."""
    novelty: Tensor
    """This is 0 for known materials, and about 1 for typical new ones. It has no unit yet."""
    inherited: Tensor
    """What is left of the interval of the stage before, and of the doubt about which to follow."""


class Correction(Float32):
    """This stage corrects each output, and gives the half-width of its 90% interval."""

    def __init__(self, config: CorrectionConfig) -> None:
        super().__init__()
        self.config = config
        self.materials = [MaterialBasis(config.vector_width, count) for count in config.centres]
        self.roles = nn.ModuleList(self.materials)
        self.conditions = ConditionBasis(config.conditions, config.condition_features)
        outputs, features = len(config.sources), config.condition_features
        first, second = (*config.centres, 0)[:2]
        effects = (1 + first + second + features, outputs, features)

        def buffer(*shape: int) -> Tensor:
            return nn.Buffer(torch.zeros(shape))

        self.means, self.scales = buffer(outputs), buffer(outputs)
        self.is_learnt = buffer(outputs)
        self.slopes = buffer(outputs)  # of the correction on the earlier value, about its mean
        self.level_weights = buffer(1 + first, outputs, 1 + second)
        self.tried_pairs = buffer(1 + first, 1, 1 + second)
        self.effect_weights, self.effect_variances = buffer(*effects), buffer(*effects)
        self.noise, self.noise_if_empty = buffer(outputs), buffer(config.conditions, outputs)
        self.scatter_factor, self.novelty_factor = buffer(outputs), buffer(outputs)
        self.earlier_intervals = buffer(2, outputs)  # an offset, and a factor on the spread
        self.source = nn.Buffer(torch.tensor([at or 0 for at in config.sources]), persistent=False)
        has_source = torch.tensor([float(at is not None) for at in config.sources])
        self.has_source = nn.Buffer(has_source, persistent=False)

    def forward(
        self, materials: list[Tensor], conditions: list[Tensor], values: Tensor, spreads: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the corrected values and their half-widths. See `estimate` for the arguments."""
        found = self.estimate(materials, conditions, values, spreads)
        return found.values, self.half_widths(found)

    def half_widths(self, found: Estimate) -> Tensor:
        """Return the half-widths of the 90% intervals of an estimate."""
        squares = self.scatter_factor * found.scatter + self.novelty_factor * found.novelty
        return torch.sqrt(squares + found.inherited + 1e-30)

    def estimate(
        self, materials: list[Tensor], conditions: list[Tensor], values: Tensor, spreads: Tensor
    ) -> Estimate:
        """Correct the values and spreads of the stage before.

        `materials` has each role's features. `conditions` has the two tensors that the basis of
        conditions gives, or nothing, which stands for the table's average conditions.
        """
        level = self.level_factors(materials)
        familiarity, novelty = self._familiarity(materials, 1), self._novelty(materials, level)
        fades = self.has_source * self.config.is_local
        reach = 1 - fades * (1 - self.reach(materials))
        proposed = self._proposed(values) - self.starting_values(values)
        values = self.first_guess(materials, values)
        shifts = level.apply(self.level_weights) + self.slopes * (values - self.means)
        values = values + shifts * reach
        # Where the correction is fading, the earlier value or the corrected one may be right.
        undecided = 4 * reach * (1 - reach) * (proposed + shifts) * (proposed + shifts)
        own_share = self.is_learnt * (1 - fades * (1 - familiarity))
        scatter = own_share * self.noise
        if conditions:
            features, empty = conditions
            effects = self.effect_factors(materials, features)
            squared = Factors(effects.left * effects.left, features * features)
            values = values + effects.apply(self.effect_weights)
            scatter = scatter + squared.apply(self.effect_variances) + empty @ self.noise_if_empty
        offset, factor = self.earlier_intervals[0], self.earlier_intervals[1]
        earlier = offset + factor * spreads.index_select(1, self.source)
        inherited = (1 - own_share) * earlier * earlier + undecided
        values = self.config.laws.impose(values, self.scales, self.is_learnt)
        return Estimate(values, scatter, own_share * novelty, inherited)

    def starting_values(self, values: Tensor) -> Tensor:
        """Return the earlier value of each output, or else its mean."""
        return torch.where(self.has_source > 0, values.index_select(1, self.source), self.means)

    def first_guess(self, materials: list[Tensor], values: Tensor) -> Tensor:
        """Return what is corrected: the starting values, or near the table its own network's."""
        earlier, proposed = self.starting_values(values), self._proposed(values)
        if not self.config.retrained_outputs:
            return earlier
        return proposed + (earlier - proposed) * self.has_source * (1 - self.reach(materials))

    def _proposed(self, values: Tensor) -> Tensor:
        earlier, count = self.starting_values(values), self.config.retrained_outputs
        return torch.cat((values[:, -count:], earlier[:, count:]), dim=1) if count else earlier

    @staticmethod
    def level_factors(materials: list[Tensor]) -> Factors:
        """Return the features of the materials' level: 1 and a molecule's, on either side."""
        ones = torch.ones_like(materials[0][:, :1])
        return Factors(torch.cat((ones, materials[0]), 1), torch.cat((ones, *materials[1:]), 1))

    @staticmethod
    def effect_factors(materials: list[Tensor], features: Tensor) -> Factors:
        """Return the features of the conditions' effects."""
        ones = torch.ones_like(features[:, :1])
        return Factors(torch.cat((ones, *materials, features), dim=1), features)

    def reach(self, materials: list[Tensor]) -> Tensor:
        """Return the share of a local correction that each row gets, [rows, 1]."""
        count = max(self.config.centres)
        trust = 1 if self.config.retrained_outputs else count / (count + TELLING_COUNT)
        return self._familiarity(materials, trust) ** (3 - 2 * trust)

    def _familiarity(self, materials: list[Tensor], trust: float) -> Tensor:
        """Return 1 for known materials, falling to 0 if any is far from them.

        With a `trust` of 1, a typical new material counts as known; with 0, it falls at once.
        """
        familiarity = torch.ones_like(materials[0][:, :1])
        for basis, features in zip(self.materials, materials, strict=True):
            end = (FADING[1] * basis.usual_novelty).clamp(max=1)
            start = end * trust * FADING[0] / FADING[1]
            own = (end - (1 - _nearness(features))) / (end - start)
            familiarity = familiarity * own.clamp(0, 1)
        return familiarity

    def _novelty(self, materials: list[Tensor], level: Factors) -> Tensor:
        novelty = torch.zeros_like(materials[0][:, :1])
        for basis, features in zip(self.materials, materials, strict=True):
            novelty = novelty + (1 - _nearness(features)) / basis.usual_novelty
        if len(materials) == 2:
            novelty = novelty + UNTRIED_PAIR * (1 - level.apply(self.tried_pairs).clamp(0, 1))
        return novelty


def _nearness(features: Tensor) -> Tensor:
    return (features * features).sum(dim=1, keepdim=True).clamp(max=1)
