"""Models of pairs or with conditions: a molecule is encoded once, and rows go through a head."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from osc_featurize import Texts
from osc_screen.inference.runner import CpuRunner
from osc_screen.model.folder import CONDITIONS, PAIR_HEAD, PAIR_INPUTS, ROLES
from osc_screen.predict import reactions
from osc_screen.predict.crossing import Crossing
from osc_screen.predict.encoded import Encoded, Encoding, Finding, MoleculeEncoder, Rows
from osc_screen.predict.graph_check import check_head
from osc_screen.predict.predictions import Floats, Predictions
from osc_screen.predict.predictor import Predictor, outputs_wanted
from osc_screen.predict.status import Verdict, Verdicts, combine

ROWS_AT_ONCE = 1024
"""So many keep the head's hidden layers in the cache."""


class HeadPredictor:
    """This runs a model whose head is a graph of its own."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor, self._manifest = predictor, predictor.manifest
        # A row costs so little that copying it to a GPU and back would take longer.
        self._head = CpuRunner(predictor.folder.read(PAIR_HEAD), ROWS_AT_ONCE)
        check_head(predictor.folder, self._head)

    def encoder(self, role: int, threads: int = 1) -> MoleculeEncoder:
        """Return a new encoder for the molecules of one role."""
        width = self._head.input_widths[PAIR_INPUTS[role]]
        return MoleculeEncoder(partial(self.encode, role=role), width, threads)

    def encode(self, texts: Texts, role: int) -> list[Encoding]:
        """Return each molecule's vector in this role, and what was found about it."""
        keep = ["reacting_groups"] if self._manifest.reactions else []
        (vectors, *groups), verdicts = self._predictor.encode(texts, [ROLES[role]], role, keep)
        counts = groups[0].astype(int).tolist() if groups else [[]] * len(texts)
        prefix = f"{self._manifest.inputs[role]}: " if self._manifest.is_pair else ""
        named = [Verdict(status, note and prefix + note) for status, note in verdicts.distinct]
        return [
            (vector, Finding(named[number], tuple(count)))
            for vector, number, count in zip(vectors, verdicts.number.tolist(), counts, strict=True)
        ]

    def predict(
        self, crossing: Crossing, start: int, stop: int, embeddings: bool = False
    ) -> Predictions:
        """Predict for the combinations from `start` up to `stop`."""
        rows = crossing.rows_of(np.arange(start, stop))
        sides = [side.encoded for side in crossing.sides]
        cells = [side.encoded.distinct.take(rows[side.table]) for side in crossing.sides]
        parts = []
        for at in range(0, (stop - start) or 1, ROWS_AT_ONCE):
            vectors = [
                side.vectors.take(own[at : at + ROWS_AT_ONCE], axis=0)
                for side, own in zip(sides, cells, strict=True)
            ]
            parts.append(self._head.run(self._named(vectors), outputs_wanted(embeddings)))
        values, spread, *rest = map(np.concatenate, zip(*parts, strict=True))
        verdicts = self._judge(sides, cells)
        return Predictions(self._manifest, values, spread, rest[0] if rest else None, verdicts)

    def _named(self, vectors: list[Floats]) -> dict[str, Floats]:
        roles = len(self._manifest.inputs)
        inputs = dict(zip(PAIR_INPUTS, vectors[:roles], strict=False))
        if self._manifest.conditions:
            inputs[CONDITIONS] = np.hstack(vectors[roles:])
        return inputs

    def _judge(self, sides: Sequence[Encoded], cells: Sequence[Rows]) -> Verdicts:
        """Judge each distinct combination of findings once, and not each row."""
        number = np.zeros(len(cells[0]), np.intp)
        combinations: list[tuple[Finding, ...]] = [()]
        for side, own in zip(sides, cells, strict=True):
            kinds = len(side.findings)
            codes = [0] if len(own) else []
            if kinds > 1 or len(combinations) > 1:
                found = number * kinds + side.finding.take(own)
                unique, number = np.unique(found, return_inverse=True)
                codes = unique.tolist()
            combinations = [
                (*combinations[code // kinds], side.findings[code % kinds]) for code in codes
            ]
        return Verdicts(number, [self._verdict(findings) for findings in combinations])

    def _verdict(self, findings: Sequence[Finding]) -> Verdict:
        parts = [finding.verdict for finding in findings]
        if self._manifest.reactions:
            block, linker = (finding.reacting_groups for finding in findings[:2])
            parts.insert(0, reactions.judge(block, linker, self._manifest.reactions))
        return combine(parts)
