"""Checks that a manifest describes the graphs beside it, before any row is screened."""

import contextlib
from collections.abc import Iterator

import numpy as np

from osc_featurize import Featurizer, Texts
from osc_screen.errors import ScreenError
from osc_screen.inference.runner import Arrays, CpuRunner, Runner
from osc_screen.model.folder import (
    CONDITIONS,
    ENCODER,
    OUTPUTS,
    PAIR_HEAD,
    PAIR_INPUTS,
    ROLES,
    ModelFolder,
)
from osc_screen.model.manifest import MANIFEST

TRIAL = ["c1ccsc1"]


def check_encoder(folder: ModelFolder, runner: Runner) -> None:
    """Try the encoder and the domains on one molecule."""
    manifest = folder.manifest
    with _comparing(folder, ENCODER):
        batch = Featurizer(manifest.family, manifest.merge_atoms).batch(Texts.of(TRIAL))
        for domain in manifest.domains:
            domain.check(batch)
        if manifest.has_head:
            runner.run(batch.tensors, ROLES[: len(manifest.inputs)])
        else:
            _count_outputs(folder, runner.run(batch.tensors, OUTPUTS[:1]))


def check_head(folder: ModelFolder, head: CpuRunner) -> None:
    """Try the head on one row of zeros."""
    manifest = folder.manifest
    with _comparing(folder, PAIR_HEAD):
        widths = {name: head.input_widths[name] for name in PAIR_INPUTS[: len(manifest.inputs)]}
        if manifest.conditions:
            widths[CONDITIONS] = 2 * len(manifest.conditions)
        if widths != head.input_widths:
            raise ValueError("the graph takes other molecules or conditions")
        zeros = {name: np.zeros((1, width), np.float32) for name, width in widths.items()}
        _count_outputs(folder, head.run(zeros, OUTPUTS[:1]))


def _count_outputs(folder: ModelFolder, results: Arrays) -> None:
    listed, given = len(folder.manifest.outputs), results[0].shape[1]
    if listed != given:
        raise ValueError(f"it lists {listed} outputs, and the graph gives {given}")


@contextlib.contextmanager
def _comparing(folder: ModelFolder, graph: str) -> Iterator[None]:
    try:
        yield
    except ScreenError, MemoryError, OSError:
        raise
    except Exception as error:  # ONNX Runtime's exceptions share no other base
        raise ScreenError(
            f"{folder.path / MANIFEST} does not fit {graph} ({error}); copy the model again"
        ) from error
