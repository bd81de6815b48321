"""How long a million rows take when molecules are crossed with conditions.

python -m bench.speed.conditions

Without --model it first trains one on a generated sheet.
"""

import tempfile
from pathlib import Path

import click
import pyarrow as pa

from bench.accuracy.sheets import ACCEPTORS, CHOICES, DONORS, NOISE_COLUMN, Lab
from bench.measuring import machine, print_table, screen
from osc_screen.materials import MATERIALS

DEVICES = 200
SETTINGS = CHOICES | {NOISE_COLUMN: [str(percent) for percent in range(20, 60, 5)]}
"""With twelve donors and twelve acceptors, these make 1,036,800 rows."""


def _write_materials(path: Path, names: list[str]) -> Path:
    lines = [f"{own.smiles} {own.name}" for own in MATERIALS if own.name in names]
    path.write_text("\n".join(lines))
    return path


@click.command(help=__doc__)
@click.option("--model", type=click.Path(exists=True, path_type=Path), help="Of such a sheet.")
def main(model: Path | None) -> None:
    """Screen the grid, and print a table."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if model is None:
            from osc_train import train

            model = folder / "lab"
            train(pa.table(Lab.generate(0).sheet(DEVICES, 0)), model)
        donors = _write_materials(folder / "donors.smi", DONORS)
        acceptors = _write_materials(folder / "acceptors.smi", ACCEPTORS)
        arguments: list[object] = [donors, "--with", acceptors, "--model", model, "--device", "cpu"]
        count = len(DONORS) * len(ACCEPTORS)
        for condition, values in SETTINGS.items():
            arguments += ["--set", f"{condition}={','.join(values)}"]
            count *= len(values)
        rows = []
        for title, options in (("--top 100", ["--top", 100]), ("every row, to CSV", [])):
            usage = screen(*arguments, *options, "-o", folder / "out.csv")
            rows.append({"run": title, "seconds": usage.seconds, "peak MB": usage.peak_mb})
    print_table(f"{count:,} rows, by a model of {DEVICES} devices, on {machine()}", rows)


if __name__ == "__main__":
    main()
