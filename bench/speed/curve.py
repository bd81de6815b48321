"""Error against speed, for models of several sizes.

python -m bench.speed.curve build/libraries/small.smi MODEL ... [--chemprop PROGRAM] -o curve.png

The error is the test MAE of each model's first output, as its manifest has it.
"""

import tempfile
from pathlib import Path

import click
from matplotlib.figure import Figure

from bench.measuring import Row, machine, print_table, repeated, screen
from bench.speed.peer import Chemprop
from osc_screen.model.folder import ModelFolder

MOLECULES = 1_000_000


def measure(model: str, library: Path, scratch: Path) -> Row:
    """Return a model's test errors, and its rate on the library."""
    manifest = ModelFolder.open(model).manifest
    encoder = manifest.architecture["encoder"]
    options = ["-o", scratch / "out.csv", "--model", model, "--device", "cpu"]
    usage = screen(repeated(library, MOLECULES, scratch), *options, repeats=2)
    errors = {f"{output.name} MAE": output.metrics["mae"] for output in manifest.outputs[:3]}
    name = f"width {encoder['width']}, {encoder['layers']} layers"
    return {"network": name} | errors | {"a second": MOLECULES / usage.seconds}


@click.command(help=__doc__)
@click.argument("library", type=click.Path(exists=True, path_type=Path))
@click.argument("models", nargs=-1, required=True)
@click.option("--chemprop", type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--output", type=Path, default="build/curve.png", show_default=True)
def main(library: Path, models: tuple[str, ...], chemprop: Path | None, output: Path) -> None:
    """Print the table, and draw the curve."""
    title, speed = machine(), "times chemprop" if chemprop else "a second"
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure(model, library, Path(folder)) for model in models]
        if chemprop:
            peer = Chemprop(chemprop, Path(folder), library).best(library).molecules_a_second
            rows = [row | {speed: row["a second"] / peer} for row in rows]
    print_table(title, rows)

    error = next(name for name in rows[0] if name.endswith("MAE"))
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot([row[speed] for row in rows], [row[error] for row in rows], "o-")
    for row in rows:
        axes.annotate(
            row["network"],
            (row[speed], row[error]),
            (0, 8),
            textcoords="offset points",
            ha="center",
        )
    axes.margins(0.2)
    axes.set(
        xlabel=f"molecules {speed}" if not chemprop else "times chemprop's rate",
        ylabel=f"test {error}",
    )
    output.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(output, dpi=90)


if __name__ == "__main__":
    main()
