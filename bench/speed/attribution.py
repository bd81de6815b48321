"""How well attributions add up, and their rate beside Captum's at no greater error.

    python -m bench.speed.attribution FILE --model MODEL [--rows N]

Errors are in units of the output's spread. The miss is that of `prediction - baseline`; an atom's
error is against Captum with a thousand steps.
"""

import time
from collections.abc import Sequence

import click
import numpy as np
import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from bench.measuring import Row, print_table
from osc_featurize import featurize
from osc_screen.model.inputs import Inputs
from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable
from osc_train.explaining import Explainer
from osc_train.explaining.attributor import Attributor
from osc_train.explaining.path import RING_FEATURES, Doubles, unshared
from osc_train.networks.running import on_device

STEPS = [round(8 * 2 ** (n / 2)) for n in range(15)]
AT_ONCE = 64
REFERENCE_ROWS, REFERENCE_STEPS = 20, 1000


def by_captum(attributor: Attributor, record: Sequence[str], steps: int) -> tuple[Doubles, float]:
    """Return each atom node's attribution with its share of its rings', and the sum's miss."""
    model, family = attributor.path.model, attributor.folder.manifest.family
    names = list(attributor.path.atom_features)
    if family != "cage":
        names.append(RING_FEATURES)

    def copies(count: int) -> dict[str, Tensor]:
        return on_device(unshared(featurize(list(record) * count, family), len(record)), model)

    def forward(*features: Tensor) -> Tensor:
        tensors = copies(len(features[0]))
        for name, feature in zip(names, features, strict=True):
            tensors[name] = feature.flatten(0, 1)[: len(tensors[name])]
        outputs, _, _ = model(tensors)
        values: Tensor = outputs[:, attributor.column]
        return values

    one = copies(1)
    found, miss = IntegratedGradients(forward).attribute(
        tuple(one[name][None] for name in names),
        n_steps=steps,
        internal_batch_size=AT_ONCE,
        return_convergence_delta=True,
    )
    sums = {name: a[0].sum(dim=1).cpu().numpy() for name, a in zip(names, found, strict=True)}
    atoms = np.asarray(sum(sums[name] for name in attributor.path.atom_features), np.float64)
    for value, slots in zip(sums.get(RING_FEATURES, ()), one["ring_atoms"].T, strict=False):
        members = slots[slots > 0].cpu().numpy() - 1
        atoms[members] += value / max(len(members), 1)
    return atoms, float(miss)


@click.command(help=__doc__)
@click.argument("path")
@click.option("--model", default="cep", show_default=True)
@click.option("--rows", default=200, show_default=True, help="Taken at random.")
def main(path: str, model: str, rows: int) -> None:
    """Print the table for some of a file's ok rows that are no polymers."""
    explainer = Explainer(model)
    [attributor] = explainer.attributors.values()
    columns = LabelledTable.read(path, ColumnRequest(explainer.screener.manifest.inputs)).smiles
    is_ok = explainer.screener.run(Inputs.of(columns)).verdicts.is_ok
    # Captum's atoms are the featurizer's nodes, which for a polymer are not those written.
    usable = [record for record in np.array(columns).T[is_ok] if "*" not in "".join(record)]
    records = np.random.default_rng(0).permutation(usable)[:rows].tolist()
    exact = [by_captum(attributor, r, REFERENCE_STEPS)[0] for r in records[:REFERENCE_ROWS]]

    def measured(name: str, steps: float, found: list[tuple[Doubles, float]]) -> Row:
        rate = len(records) / (time.perf_counter() - started)
        misses = np.abs([miss for _, miss in found]) / attributor.spread
        errors = [atoms - right for (atoms, _), right in zip(found, exact, strict=False)]
        return {
            "method": name,
            "steps": steps,
            "mean miss": misses.mean(),
            "worst miss": misses.max(),
            "an atom's mean error": np.abs(np.concatenate(errors)).mean() / attributor.spread,
            "rows a second": rate,
        }

    started = time.perf_counter()
    explanations = explainer.explain(*zip(*records, strict=True))
    found = [(np.concatenate([part.atoms for part in e.parts]), e.miss) for e in explanations]
    ours = measured("ours", float(np.mean([e.steps for e in explanations])), found)
    captum = []
    for steps in STEPS:
        started = time.perf_counter()
        captum.append(measured("Captum", steps, [by_captum(attributor, r, steps) for r in records]))
        if captum[-1]["mean miss"] <= ours["mean miss"]:
            break
    title = f"{model}, {len(records)} rows, {torch.get_num_threads()} threads"
    print_table(title, [ours, *captum[-2:]])


if __name__ == "__main__":
    main()
