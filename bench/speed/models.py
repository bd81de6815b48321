"""The plain command, and each bundled model of single molecules, beside chemprop.

    python -m bench.speed.models build/libraries/*.smi --chemprop PROGRAM

Our time is a whole process from .smi to CSV, start-up included; chemprop's is without its start-up.
Beside each rate is the share of rows that are `ok`.
"""

import tempfile
from collections import Counter
from pathlib import Path

import click
import pyarrow.csv

from bench.measuring import Row, machine, print_table, repeated, screen
from bench.speed.peer import Chemprop
from osc_screen.model.folder import ModelFolder, bundled_names


def shares_of(results: Path, column: str) -> dict[str, float]:
    """Return the percentage of rows that have each value in a column, the commonest first."""
    options = pyarrow.csv.ConvertOptions(include_columns=[column], column_types={column: "string"})
    cells = pyarrow.csv.read_csv(results, convert_options=options)[column].to_pylist()
    return {value: 100 * count / len(cells) for value, count in Counter(cells).most_common()}


def measure(library: Path, model: str | None, molecules: int, scratch: Path) -> Row:
    """Time a named model once, or without a name the plain command three times."""
    output = scratch / "out.csv"
    options = ["--model", model] if model else []
    seconds, peak_mb = screen(library, "-o", output, *options, repeats=1 if model else 3)
    row: Row = {"model": model or "auto", "a second": molecules / seconds, "peak MB": peak_mb}
    row["ok, %"] = shares_of(output, "status").get("ok", 0.0)
    if not model:
        shares = shares_of(output, "model").items()
        row["went to"] = ", ".join(f"{name} {share:.0f}%" for name, share in shares if name)
    return row


@click.command(help=__doc__)
@click.argument("libraries", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--chemprop", type=click.Path(exists=True, path_type=Path), help="Its program.")
@click.option("--molecules", default=1_000_000, show_default=True, help="In each of our runs.")
@click.option("--plain-only", is_flag=True, help="Leave out the named models.")
def main(
    libraries: tuple[Path, ...], chemprop: Path | None, molecules: int, plain_only: bool
) -> None:
    """Print a table for each library."""
    names = [name for name in bundled_names() if not ModelFolder.open(name).manifest.is_pair]
    models = [None] if plain_only else [None, *names]
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        peer = Chemprop(chemprop, scratch, libraries[0]) if chemprop else None
        for library in libraries:
            long_library = repeated(library, molecules, scratch)
            rows = [measure(long_library, model, molecules, scratch) for model in models]
            long_library.unlink()
            if peer:
                rate, peak_mb, setting = peer.best(library)
                rows = [row | {"times chemprop": row["a second"] / rate} for row in rows]
                rows.append({"model": f"chemprop {setting}", "a second": rate, "peak MB": peak_mb})
            print_table(f"{molecules:,} molecules of {library.name}", rows)


if __name__ == "__main__":
    main()
