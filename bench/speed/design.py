"""Times osc-design: listing a space against screening its file, and searching a huge space.

python -m bench.speed.design
"""

import sys
import tempfile
from pathlib import Path

import click
import pyarrow.parquet as pq

from bench.measuring import Usage, machine, print_table, run_process, screen
from osc_screen.design import Space
from osc_screen.design.bundled import SPACES
from osc_screen.design.files import Given

OSC_DESIGN = (sys.executable, "-c", "from osc_screen.cli.design import main; main()")
Y_SERIES = SPACES["y-series"]


def design(*arguments: object, repeats: int = 1) -> Usage:
    """Return the fastest of some runs of osc-design, start-up included."""
    return min(run_process([*OSC_DESIGN, *arguments, "--quiet"]) for _ in range(repeats))


def _write(path: Path, named: list[tuple[str, str]]) -> Path:
    path.write_text("".join(f"{smiles} {name}\n" for name, smiles in named), encoding="utf-8")
    return path


def listing(folder: Path, chains: int, repeats: int) -> None:
    """Compare a part of y-series with a table that has the same molecules and names."""
    inner = _write(folder / "inner.smi", Given(Y_SERIES.parts[2].path).read()[4:6])
    outer = _write(folder / "outer.smi", Given(Y_SERIES.parts[4].path).read()[4:][:chains])
    space = Space("y-series", {2: inner, 4: outer})
    library = folder / "library.parquet"
    pq.write_table(space.designs(), library, row_group_size=8192)
    plain = space.designs().select(["id", "smiles"]).to_pydict().values()
    smiles = _write(folder / "library.smi", list(zip(*plain, strict=True)))
    parts = ["y-series", "--part", f"2={inner}", "--part", f"4={outer}"]
    rows = []
    for title, source, options in (
        ("to CSV, against .smi", smiles, ["-o", folder / "out.csv"]),
        ("to Parquet, against Parquet", library, ["-o", folder / "out.parquet"]),
    ):
        ours = design(*parts, "--model", "acceptor", *options, repeats=repeats)
        theirs = screen(source, "--model", "acceptor", *options, repeats=repeats)
        rows.append(
            {
                "run": title,
                "osc-design, a second": space.size / ours.seconds,
                "osc-screen, a second": space.size / theirs.seconds,
                "ratio": theirs.seconds / ours.seconds,
                "peak MB": ours.peak_mb,
            }
        )
    print_table(f"Listing {space.size:,} designs on {machine()}", rows)


def huge_search(folder: Path) -> None:
    """Search the Y series with every slot's two places filled independently."""
    cores = Given(Y_SERIES.cores["acceptor"].path).read()
    for slot in (1, 2, 3):
        cores = [(name, text.replace(f"[*:{slot}]", f"[*:{slot + 4}]", 1)) for name, text in cores]
    parts = {slot + more: own.path for slot, own in Y_SERIES.parts.items() for more in (0, 4)}
    groups = [(name, text.replace("[*:4]", "[*:8]")) for name, text in Given(parts[3]).read()]
    parts[7] = _write(folder / "groups.smi", groups)
    path = _write(folder / "cores.smi", cores)
    options = [word for slot, own in parts.items() for word in ("--part", f"{slot}={own}")]
    options += ["--with", "PM6", "--top", "20", "-o", str(folder / "best.csv")]
    rows = []
    for title, more in (
        ("--top 20", []),
        ("with --range, --new and --diverse", ["--range", "voc=0.88:0.90", "--new", "--diverse"]),
    ):
        usage = design(path, *options, *more)
        rows.append({"run": title, "seconds": usage.seconds, "peak MB": usage.peak_mb})
    print_table(f"Searching {Space(path, parts).size:.1e} designs on {machine()}", rows)


@click.command(help=__doc__)
@click.option("--chains", default=12, show_default=True, help="Each adds 50,000 designs to list.")
@click.option("--repeats", default=2, show_default=True)
def main(chains: int, repeats: int) -> None:
    """Print both tables."""
    with tempfile.TemporaryDirectory() as folder:
        listing(Path(folder), chains, repeats)
        huge_search(Path(folder))


if __name__ == "__main__":
    main()
