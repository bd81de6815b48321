"""A model with conditions, whose head is written here so that its numbers are known."""

from dataclasses import replace

import onnx

from generate import ROOT
from osc_screen import Screener
from osc_screen.model.conditions import Condition
from osc_screen.model.folder import ENCODER, LEARNT, PAIR_HEAD, ModelFolder, checksum
from osc_screen.model.manifest import Interval, Output

CONDITIONS = [
    Condition.learn("solvent", ["CF", "CF", "CB", "1,2-DCB"]),
    Condition.learn("anneal (C)", ["80", "100", "100", "120"]),
]
HEAD = """
<ir_version: 10, opset_import: ["": 20]>
head ({inputs}, float[rows, 4] conditions) => (float[rows, 1] values, float[rows, 1] spread, float[rows, {width}] embedding) {{
    weights = Constant<value = float[4, 1] {{0, 1000, 1, 0}}>()
    zero = Constant<value = float {{0}}>()
    empty = IsNaN(conditions)
    filled = Where(empty, zero, conditions)
    values = MatMul(filled, weights)
    spread = Mul(values, zero)
    embedding = Identity(first)
}}
"""  # noqa: E501


def make_lab(path, roles, learnt=None, **domain):
    """Its PCE is 1000 times the solvent's index plus the temperature.

    `learnt` is the content of its learnt keys, and `domain` changes its wide domain.
    """
    old = ModelFolder.open(ROOT / "tests/fixtures/format2_pair")
    taken = onnx.load_from_string(old.read(PAIR_HEAD)).graph.input[:roles]
    width = taken[0].type.tensor_type.shape.dim[1].dim_value
    inputs = ", ".join(f"float[rows, {width}] {tensor.name}" for tensor in taken)
    head = onnx.parser.parse_model(HEAD.format(inputs=inputs, width=width))
    files = {ENCODER: old.read(ENCODER), PAIR_HEAD: head.SerializeToString()}
    if learnt is not None:
        files[LEARNT] = learnt
    path.mkdir()
    for name, content in files.items():
        (path / name).write_bytes(content)
    wide = Screener("cep", "cpu").manifest.domains[0]
    domain = {"min_atoms": 1, "strict_radius": None, "max_novelty": 1.0} | domain
    replace(
        old.manifest,
        inputs=old.manifest.inputs if roles == 2 else ["smiles"],
        domains=[replace(wide, **domain)] * roles,
        outputs=[Output("pce", interval=Interval(1, 0))],
        conditions=CONDITIONS,
        checksums={name: checksum(content) for name, content in files.items()},
    ).save(path)
    return path
