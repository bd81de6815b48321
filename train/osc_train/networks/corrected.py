"""A frozen model, followed by the corrections that small tables have taught it."""

from dataclasses import replace
from typing import Self

import torch
from torch import Tensor, nn

from osc_screen.model.folder import CONDITIONS, PAIR_INPUTS
from osc_train.networks.correction import Correction, Corrections
from osc_train.networks.head import Outputs
from osc_train.networks.model import Architecture, Model, Tensors
from osc_train.networks.tables import rows


class CorrectedModel(Model):
    """The networks are left whole, so the model forgets nothing. Each fine-tuning adds a stage.

    A molecule's vector in a role is what the networks' own head needs, then what the head of each
    retrained network needs, and then its features for each stage.
    """

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        assert architecture.corrections
        self.layout = architecture.corrections
        self.corrections = [Correction(config) for config in self.layout.stages]
        self.stages = nn.ModuleList(self.corrections)
        self.further_networks = [Model(own) for own in architecture.retrained]
        self.retrained = nn.ModuleList(self.further_networks)

    @classmethod
    def of(cls, model: Model, roles: int, uses_head: bool) -> Self:
        """Copy a model, ready to be corrected. Without `uses_head` only its encoder counts."""
        architecture = model.architecture
        if not (architecture.corrections and uses_head):
            layout = Corrections(roles, uses_head, [])
            architecture = replace(architecture, corrections=layout, retrained=())
        copy = cls(architecture)
        weights = model.state_dict()
        copy.load_state_dict({name: weights[name] for name in copy.state_dict()})
        return copy.eval()

    def followed_by(self, correction: Correction, retrained: Model | None = None) -> Self:
        """Return a copy of the model with one more stage, and its network if it has one."""
        layout = replace(self.layout, stages=[*self.layout.stages, correction.config])
        weights = self.state_dict() | correction.state_dict(prefix=f"stages.{len(self.stages)}.")
        further = list(self.architecture.retrained)
        if retrained:
            weights |= retrained.state_dict(prefix=f"retrained.{len(further)}.")
            further.append(retrained.architecture)
        copy = type(self)(replace(self.architecture, corrections=layout, retrained=further))
        copy.load_state_dict(weights)
        return copy.eval()

    @property
    def means(self) -> Tensor:
        """This is the usual value of each output."""
        return self.corrections[-1].means if self.corrections else super().means

    @property
    def scales(self) -> Tensor:
        """This is the usual spread of each output's labels."""
        return self.corrections[-1].scales if self.corrections else super().scales

    def forward(self, tensors: Tensors) -> Outputs:
        """Predict. Without a tensor of conditions, they are those of an average device."""
        return self._join(self._by_row(tensors), tensors.get(CONDITIONS))

    def encode(self, tensors: Tensors) -> list[Tensor]:
        """Return the vectors of each member, and then of the retrained networks' members."""
        further = [own for model in self.further_networks for own in model.encode(tensors)]
        return super().encode(tensors) + further

    def role_vectors(self, encoded: list[Tensor]) -> tuple[Tensor, ...]:
        """Return each molecule's vector in each of the one or two roles, from the members'."""
        parts: list[list[Tensor]] = [[] for _ in range(self.layout.roles)]
        remaining = iter(encoded)
        for model in (self, *self.further_networks):
            vectors = [next(remaining) for _ in model.networks]
            if model is not self or self.layout.uses_head:
                for own, vector in zip(parts, _before_the_head(model, vectors), strict=True):
                    own.append(vector)
        for correction in self.corrections:
            for own, basis in zip(parts, correction.materials, strict=True):
                own.append(basis(encoded[0]))
        return tuple(torch.cat(own, dim=1) if own else encoded[0][:, :0] for own in parts)

    def join_roles(
        self, first: Tensor, second: Tensor | None = None, conditions: Tensor | None = None
    ) -> Outputs:
        """Predict, row by row, from the molecules' vectors in their roles and the conditions."""
        return self._join([first] if second is None else [first, second], conditions)

    @torch.no_grad()
    def condition_shares(self, tensors: Tensors) -> Tensor:
        """Return each condition's share of a prediction, [rows, conditions, outputs].

        The shares add up to the difference from an average device of the same molecules. They are
        Shapley values: as conditions interact only in twos, each is the mean of what a condition
        adds when it comes first and when it comes last.
        """
        roles, conditions = self._by_row(tensors), tensors[CONDITIONS]
        alone = torch.eye(conditions.shape[1] // 2, device=conditions.device)

        def with_only(kept: Tensor) -> Tensor:
            return self._join(roles, conditions, kept)[0]

        none, every = with_only(alone[0] * 0), with_only(alone.sum(dim=0))
        by_condition = [with_only(own) - none + every - with_only(1 - own) for own in alone]
        shares = torch.stack(by_condition, dim=1) / 2
        # The laws between the outputs are not quadratic, and leave a little over.
        sizes = shares.abs() + 1e-12
        left_over = (every - none - shares.sum(dim=1))[:, None]
        return shares + left_over * sizes / sizes.sum(dim=1, keepdim=True)

    def _by_row(self, tensors: Tensors) -> list[Tensor]:
        roles = self.encode_roles(tensors)
        if len(roles) == 1:
            return list(roles)
        return [rows(own, tensors[name]) for own, name in zip(roles, PAIR_INPUTS, strict=True)]

    def _join(
        self, roles: list[Tensor], conditions: Tensor | None, kept: Tensor | None = None
    ) -> Outputs:
        """`kept` has 0 for each condition that is to count as average, and 1 for the others."""
        further_widths = list(map(_width_before_the_head, self.further_networks))
        pieces = []
        for role, vector in enumerate(roles):
            widths = further_widths + [config.centres[role] for config in self.layout.stages]
            pieces.append(torch.split(vector, [vector.shape[1] - sum(widths), *widths], dim=1))
        own, *rest = map(list, zip(*pieces, strict=True))
        further_inputs, stage_inputs = rest[: len(further_widths)], rest[len(further_widths) :]
        further = map(_through_the_head, self.further_networks, further_inputs, strict=True)
        if self.layout.uses_head:
            values, spreads, embedding = _through_the_head(self, own)
        else:
            values = spreads = roles[0].new_zeros(roles[0].shape[0], 1)
            embedding = torch.cat(roles, dim=1)
        for correction, materials in zip(self.corrections, stage_inputs, strict=True):
            described = []
            if conditions is not None and correction.config.conditions:
                described = list(correction.conditions(conditions))
                if kept is not None:
                    described[0] = described[0] * kept[correction.conditions.condition]
            if correction.config.retrained_outputs:
                retrained_values, _, _ = next(further)
                values = torch.cat((values, retrained_values), dim=1)
            values, spreads = correction(materials, described, values, spreads)
        return values, spreads, embedding


def _before_the_head(model: Model, encoded: list[Tensor]) -> tuple[Tensor, ...]:
    """Do all that can be done for a molecule alone. For single molecules, that is everything."""
    if model.architecture.pair_width:
        return Model.role_vectors(model, encoded)
    heads = [network.head(own) for network, own in zip(model.networks, encoded, strict=True)]
    return (torch.cat(model.vote(heads), dim=1),)


def _width_before_the_head(model: Model) -> int:
    shape, embedding = model.architecture, model.networks[0].head.output.in_features
    return shape.members * shape.pair_width or 2 * shape.targets + shape.members * embedding


def _through_the_head(model: Model, roles: list[Tensor]) -> Outputs:
    """Finish what `_before_the_head` began."""
    if model.architecture.pair_width:
        return Model.join_roles(model, *roles)
    [joined], targets = roles, model.architecture.targets
    return joined[:, :targets], joined[:, targets : 2 * targets], joined[:, 2 * targets :]
