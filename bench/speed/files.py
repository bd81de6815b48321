"""Formats, long runs, limits, signals and clusters, each against a plain run of the same library.

python -m bench.speed.files build/libraries/small.smi [formats scale report limits stopping cluster]

The long runs give the library several times over, so they show memory and time, not the rate.
sdf.py times SD files.
"""

import bz2
import gzip
import lzma
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from compression import zstd
from functools import partial
from itertools import islice
from pathlib import Path

import click
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from bench.measuring import (
    OSC_SCREEN,
    Row,
    count_lines,
    fastest,
    machine,
    print_table,
    run_process,
    screen,
)

FORMAT_ROWS, LONG_RUN = 200_000, 10
PACKERS: dict[str, Callable[[bytes], bytes]] = {
    "gz": partial(gzip.compress, compresslevel=6),
    "bz2": bz2.compress,
    "xz": partial(lzma.compress, preset=1),
    "zst": zstd.compress,
}


def formats(library: Path, scratch: Path) -> list[Row]:
    """Time each format of input and of output, against .smi to CSV."""
    with library.open() as file:
        text = "".join(islice(file, FORMAT_ROWS))
    words = text.split()
    table = pa.table({"smiles": words[0::2], "id": words[1::2]})
    contents = {f"in.smi.{suffix}": pack(text.encode()) for suffix, pack in PACKERS.items()} | {
        "in.smi": text.encode(),
        "in.tsv": ("smiles\tid\n" + text.replace(" ", "\t")).encode(),
        "utf16.smi": text.encode("utf-16"),
        "cp1252.csv": ("smiles;id\n" + text)
        .replace(" ", ";é")
        .replace("\n", "\r\n")
        .encode("cp1252"),
    }
    for name, content in contents.items():
        (scratch / name).write_bytes(content)
    pyarrow.csv.write_csv(table, scratch / "quoted.csv")
    pyarrow.parquet.write_table(table, scratch / "in.parquet")
    runs = [
        ("in.smi", f"out.{suffix}") for suffix in ("csv", "tsv", "csv.gz", "csv.zst", "parquet")
    ]
    runs += [
        (name, "out.csv") for name in (*contents, "quoted.csv", "in.parquet") if name != "in.smi"
    ]
    rates = [
        len(table) / screen(scratch / a, "-o", scratch / b, repeats=2).seconds for a, b in runs
    ]
    return [
        {"from": source, "to": output, "a second": rate, "ratio": rate / rates[0]}
        for (source, output), rate in zip(runs, rates, strict=True)
    ]


def scale(library: Path, scratch: Path) -> list[Row]:
    """Compare a long run's memory and time with a short one's."""
    rows, molecules = [], count_lines(library)
    top = ["--top", "1000", "--include-out-of-domain"]
    for name, options in (("out.csv", []), ("out.parquet", []), ("out.csv", top)):
        short, long = (
            screen(*[library] * n, "-o", scratch / name, *options) for n in (1, LONG_RUN)
        )
        rows.append(
            {"to": " ".join([name, *options[:2]]), "molecules": molecules, "peak MB": short.peak_mb}
        )
        rows[-1] |= {f"{LONG_RUN} times as many: memory": long.peak_mb / short.peak_mb}
        rows[-1] |= {"time": long.seconds / short.seconds}
    return rows


def report(library: Path, scratch: Path) -> list[Row]:
    """Measure what --report adds, with every row counted, which is the most work."""
    plain = "-o", scratch / "out.csv", "--include-out-of-domain"
    page, many = ("--report", scratch / "out.html"), [library] * LONG_RUN
    short = screen(library, *plain, *page, repeats=2)
    without, long = screen(*many, *plain, repeats=2), screen(*many, *plain, *page, repeats=2)
    row = {"molecules": LONG_RUN * count_lines(library), "seconds without": without.seconds}
    row |= {"time with": long.seconds / without.seconds, "peak MB": long.peak_mb}
    return [row | {"memory against a tenth as many": long.peak_mb / short.peak_mb}]


def limits(_library: Path, scratch: Path) -> list[Row]:
    """Time the refusal of molecules that are far too large."""
    cases = {
        "a line of a gigabyte": "C" * 10**9,
        "100,000 nested branches": "C(" * 100_000 + "C" + ")" * 100_000,
        "160 fused rings": _ladder(160),
        "60 fused rings that RDKit must read": _ladder(60) + ".[U]",
        "a billion equal macrocycles, likewise": "c1cc2ccc1"
        + "-c1ccc(cc1)" * 28
        + "-c1ccc-2cc1.[U]",
    }
    rows = []
    for name, smiles in cases.items():
        (scratch / "in.smi").write_text(f"CCO\n{smiles}\nCCO\n")
        seconds, peak = run_process(
            [*OSC_SCREEN, scratch / "in.smi", "-o", scratch / "out.csv", "--strict"], 1
        )
        _header, _before, refused, _after = (scratch / "out.csv").read_text().splitlines()
        _, _, note = refused.partition(",too_large,")
        rows.append({"input": name, "seconds": seconds, "peak MB": peak, "note": note})
    return rows


def _ladder(rings: int) -> str:
    rungs = [f"C%({number})" for number in range(100, 100 + rings)]
    return "".join([*rungs, "CC", *reversed(rungs)])


def stopping(library: Path, scratch: Path) -> list[Row]:
    """Time how long a run takes to stop after a signal."""
    rows = []
    for number in (signal.SIGINT, signal.SIGTERM):
        command = [*OSC_SCREEN, *[str(library)] * LONG_RUN, "-o", str(scratch / "out.csv")]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            time.sleep(1.5)
            process.send_signal(number)
            rows.append({"signal": number.name, "seconds to stop": fastest(process.wait, 1)})
    return rows


def cluster(library: Path, scratch: Path) -> list[Row]:
    """Compare a local Dask cluster with a plain run."""
    from distributed import LocalCluster

    inputs = [library] * (LONG_RUN // 2)
    local = screen(*inputs, "-o", scratch / "local.csv").seconds
    workers = os.process_cpu_count() or 1
    with LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as dask:
        spread = screen(
            *inputs, "-o", scratch / "dask.csv", "--scheduler", dask.scheduler_address
        ).seconds
    same = (
        subprocess.run(["cmp", "-s", scratch / "local.csv", scratch / "dask.csv"]).returncode == 0
    )
    molecules = len(inputs) * count_lines(library)
    return [
        {
            "molecules": molecules,
            "workers": workers,
            "of the local rate": local / spread,
            "same bytes": str(same),
        }
    ]


PARTS = {part.__name__: part for part in (formats, scale, report, limits, stopping, cluster)}


@click.command(help=__doc__)
@click.argument("library", type=click.Path(exists=True, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(library: Path, parts: tuple[str, ...]) -> None:
    """Print a table for each part."""
    print(machine())
    for name in parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            print_table(name, PARTS[name](library, Path(folder)))


if __name__ == "__main__":
    main()
