"""How fast a model screens some .smi libraries, and where the time goes.

    python -m bench.speed.throughput build/libraries/*.smi

Prints tables, and writes them as OUTPUT.json and OUTPUT.png. Run it on a quiet machine.
models.py has the comparison with chemprop.
"""

import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
from matplotlib.figure import Figure

from bench.measuring import Row, count_lines, first_smiles, machine, print_table, repeated, screen
from bench.speed import stages
from osc_screen import Screener

STAGES = ("read", "featurize", "infer", "write")


def whole_process(model: str, library: Path, devices: tuple[str, ...], scratch: Path) -> list[Row]:
    """Time the command from file to file, on ever more threads."""
    cores, molecules = os.process_cpu_count() or 1, count_lines(library)
    powers_of_two = [2**power for power in range(cores.bit_length())]
    rows: list[Row] = []
    for device in devices:
        for threads in sorted({*powers_of_two, cores}):
            options = ["--model", model, "--device", device, "--threads", threads]
            seconds, peak = screen(library, "-o", scratch / "out.csv", *options, repeats=2)
            rows.append({"program": f"osc-screen, {device}", "threads": threads})
            rows[-1] |= {"a second": molecules / seconds, "peak MB": peak}
    if "cpu" in devices:  # what the machine allows when nothing at all is shared
        alone = ["--model", model, "--device", "cpu", "--threads", 1]
        with ThreadPoolExecutor(cores) as pool:
            outputs = [scratch / f"out{number}.csv" for number in range(cores)]
            slowest = max(pool.map(lambda path: screen(library, "-o", path, *alone), outputs))
        rows.append({"program": "separate processes", "threads": cores})
        rows[-1]["a second"] = cores * molecules / slowest.seconds
    return rows


def small_calls(model: str, library: Path, scratch: Path) -> Row:
    """Time ten molecules from the shell, and one from Python."""
    ten = scratch / "ten.smi"
    ten.write_text("\n".join(first_smiles(library, 10)))
    options = ["--model", model, "--device", "cpu"]
    return {
        "ten from the shell, s": screen(
            ten, "-o", scratch / "out.csv", *options, repeats=5
        ).seconds,
        "predict of one, ms": stages.latency_ms(Screener(model, "cpu"), library),
    }


def plot(tables: dict[str, list[Row]], path: Path) -> None:
    """Draw the rates by threads and by size, and the time of each stage."""
    figure = Figure(figsize=(14, 4.5), layout="constrained")
    rates, times, sizes = figure.subplots(1, 3)
    rows = tables["Whole process"]
    names = [f"{row['library']}: {row['program']}, {row['threads']}" for row in rows]
    rates.bar_label(rates.barh(names, [row["a second"] for row in rows]), fmt="{:,.0f}")
    rates.set(xscale="log", title="File to file, by threads", xlabel="molecules a second")
    rates.invert_yaxis()
    rates.margins(x=0.3)
    rows = tables["Microseconds a molecule, one thread"]
    names = [f"{row['library']}, {row['device']}" for row in rows]
    for at, stage in enumerate(STAGES):
        below = [sum(row[earlier] for earlier in STAGES[:at]) for row in rows]
        times.bar(names, [row[stage] for row in rows], bottom=below, label=stage)
    times.set(title="By stage, one thread", ylabel="µs a molecule")
    times.legend()
    rows = tables["Screener.predict by size"]
    sizes.bar(
        [f"{row['heavy atoms']}\n{row['library']}" for row in rows], [r["a second"] for r in rows]
    )
    sizes.tick_params("x", labelsize=8)
    sizes.set(title="From Python, by heavy atoms", ylabel="molecules a second")
    figure.savefig(path, dpi=100)


@click.command(help=__doc__)
@click.argument("libraries", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--model", default="auto", show_default=True)
@click.option("--device", "devices", multiple=True, default=["cpu"], help="May be repeated.")
@click.option("--molecules", default=500_000, show_default=True, help="In each whole process.")
@click.option("-o", "--output", type=Path, default="build/throughput", show_default=True)
def main(
    libraries: tuple[Path, ...],
    model: str,
    devices: tuple[str, ...],
    molecules: int,
    output: Path,
) -> None:
    """Measure each library, and write the tables and the plot."""
    hardware = machine()
    print(f"{model} on {hardware}")
    tables: dict[str, list[Row]] = {}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for library in libraries:
            long_library = repeated(library, molecules, scratch)
            serial = stages.serial_share(Screener(model, "cpu", 2), library, scratch / "out.csv")
            found = {
                "Whole process": whole_process(model, long_library, devices, scratch),
                "Microseconds a molecule, one thread": [
                    {"device": device} | stages.by_stage(Screener(model, device, 1), library)
                    for device in devices
                ],
                "Screener.predict by size": stages.by_size(Screener(model, devices[0]), library),
                "Featurizing, molecules a second on one core": [
                    stages.featurizer_and_rdkit(library)
                ],
                "Overheads": [{"serial %": 100 * serial} | small_calls(model, library, scratch)],
            }
            for title, rows in found.items():
                tables.setdefault(title, []).extend({"library": library.stem} | row for row in rows)
    for title, rows in tables.items():
        print_table(title, rows)
    output.parent.mkdir(parents=True, exist_ok=True)
    report = {"model": model, "hardware": hardware} | tables
    output.with_suffix(".json").write_text(json.dumps(report, indent=1))
    plot(tables, output.with_suffix(".png"))


if __name__ == "__main__":
    main()
