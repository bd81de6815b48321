"""The share of rows that a model calls `ok`, in each of some files.

python -m bench.accuracy.domain DATA/libraries/large.smi DATA/smiles/nci_5k.smi [--model NAME]
"""

from collections import Counter

import click

from bench.measuring import print_table
from osc_screen import Screener
from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True)
@click.option("--model", default="auto", show_default=True)
def main(files: tuple[str, ...], model: str) -> None:
    """Run the benchmark."""
    screener, rows = Screener(model), []
    for name in files:
        smiles = LabelledTable.read(name, ColumnRequest(screener.manifest.inputs)).smiles
        table = screener.predict(*smiles)
        counts = Counter(table["status"].to_pylist())
        routed = Counter(filter(None, table["model"].to_pylist())) if model == "auto" else {}
        rows.append(
            {"file": name, "ok %": f"{100 * counts['ok'] / counts.total():.2f}"} | counts | routed
        )
    print_table(model, rows)


if __name__ == "__main__":
    main()
