"""A trained model that stays as it is, while a correction learns what it gets wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from osc_screen.model.manifest import Interval, Output
from osc_train.data.examples import Examples, Floats
from osc_train.fit.correcting import ROWS_AT_ONCE, Encoded, fit_correction
from osc_train.fit.fine_tuning import Start
from osc_train.fit.gaussian_process import MOST_EXACT
from osc_train.fit.physics import laws_of
from osc_train.networks.corrected import CorrectedModel
from osc_train.networks.correction import Correction, CorrectionConfig
from osc_train.networks.model import Model, Tensors
from osc_train.networks.running import predict, run_batches

MOST_ROWS = 50_000
"""A correction is fitted to a sample of any more rows."""


@dataclass(frozen=True)
class Frozen:
    """This is the model to correct, and how its outputs line up with a table's targets."""

    model: CorrectedModel
    targets: Sequence[str]
    shared: dict[int, int]
    """For each target that the model predicts already, its number among the model's outputs."""
    earlier: Sequence[Output] = ()
    """The model's outputs, if they are to be kept. The correction is then local."""
    retrained: Model | None = None
    """A network that has learnt the targets from a large table, and answers near its materials."""

    @classmethod
    def of(cls, start: Start, targets: Sequence[str], roles: int) -> Self:
        """Keep a starting model whole if it predicts any target, and else only its encoder."""
        model = CorrectedModel.of(start.model, roles, start.keeps_outputs)
        if not start.keeps_outputs:
            return cls(model, targets, {})
        return cls(model, targets, start.shared, start.folder.manifest.outputs)

    @property
    def sources(self) -> list[int | None]:
        """The new outputs are the targets, and then the other earlier ones. Each has its number."""
        others = [at for at in range(len(self.earlier)) if at not in self.shared.values()]
        return [*(self.shared.get(at) for at in range(len(self.targets))), *others]

    @property
    def kept_outputs(self) -> list[Output]:
        """These earlier outputs are no targets, and pass through the correction."""
        return [output for at, output in enumerate(self.earlier) if at not in self.shared.values()]

    @torch.no_grad()
    def encode(self, examples: Examples) -> Encoded:
        """Run the model once on each distinct molecule, and its head on every row."""
        vectors, in_roles, molecules = [], [], []
        for role, column in enumerate(examples.smiles.T):
            distinct, rows = np.unique(column.astype(str), return_inverse=True)

            def encode_both(tensors: Tensors, role: int = role) -> tuple[torch.Tensor, ...]:
                encoded = self.model.encode(tensors)
                return encoded[0], self.model.role_vectors(encoded)[role]

            batches = run_batches(self.model, encode_both, Examples.of([distinct.tolist()]))
            encoded, in_role = map(torch.cat, zip(*batches, strict=True))
            vectors.append(encoded)
            in_roles.append(in_role)
            molecules.append(torch.from_numpy(rows))
        conditions = torch.zeros(len(examples), 0)
        if examples.conditions is not None:
            conditions = torch.from_numpy(examples.conditions)
        parts = []
        for chunk in torch.split(torch.arange(len(examples)), ROWS_AT_ONCE):
            roles = [own[rows[chunk]] for own, rows in zip(in_roles, molecules, strict=True)]
            second = roles[1] if len(roles) == 2 else None
            parts.append(self.model.join_roles(roles[0], second, conditions[chunk])[:2])
        values, spreads = map(torch.cat, zip(*parts, strict=True))
        if self.retrained:
            own_values, _ = predict(self.retrained, examples)
            values = torch.cat((values, torch.from_numpy(own_values)), dim=1)
        return Encoded(vectors, torch.stack(molecules, dim=1), conditions, values, spreads)

    def fit(self, rows: Encoded, labels: Floats, classifies: bool = False) -> Correction:
        """Fit a correction to the rows' labels, [rows, targets]."""
        sources = self.sources
        # Without conditions, a retrained network leaves the correction little to learn.
        most = MOST_EXACT if self.retrained and not rows.conditions.shape[1] else MOST_ROWS
        if len(rows) > most:
            chosen = np.random.default_rng(0).permutation(len(rows))[:most]
            rows, labels = rows[chosen], labels[chosen]
        labels = np.pad(labels, ((0, 0), (0, len(self.kept_outputs))), constant_values=np.nan)
        before = np.full_like(labels, np.nan)
        intervals = [Interval(0, 0)] * len(sources)
        for at, source in enumerate(sources):
            if source is not None:
                before[:, at] = rows.values[:, source]
                if self.earlier:
                    intervals[at] = self.earlier[source].interval or intervals[at]
        names = [*self.targets, *(output.name for output in self.kept_outputs)]
        laws = laws_of(names, labels, before)
        if classifies:
            laws = replace(laws, limits=[(0.001, 0.999)] * len(names))
        config = CorrectionConfig(
            sources, bool(self.earlier), laws, len(self.targets) if self.retrained else 0
        )
        factors = [(interval.offset, interval.factor) for interval in intervals]
        return fit_correction(config, rows, torch.from_numpy(labels), factors)

    def corrected(self, correction: Correction) -> CorrectedModel:
        """Return the whole new model."""
        return self.model.followed_by(correction, self.retrained)
