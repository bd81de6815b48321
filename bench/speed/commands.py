"""Times every command and Python call, on a small input and on a large one.

    python -m bench.speed.commands build/libraries [--only WORD] [--size small]

A command's time is the whole process. A call's is without imports, and without loading the model
unless the call does that. Labels are made up or model-labelled, since only the time counts.
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from bench.measuring import Row, fastest, machine, print_table, program, run_process
from bench.speed.workloads import SIZES, Workload

Case = tuple[str, int, Callable[[], object]]
"""What is timed, on how many rows, and the function that does it."""


def command_cases(load: Workload) -> list[Case]:
    """Return the commands, in an order in which a model is trained before it is used."""
    size, out = load.size, load.folder
    csv, lab = ("-o", out / "out.csv"), ("--model", out / "lab")
    settings = ("--set", "solvent=CF,CB", "--set", "anneal (C)=80,100,120,140,160")
    few, some, many = load.molecules(size.few), load.molecules(size.some), load.molecules(size.many)
    devices = load.device_sheet(size.devices)

    def case(label: str, rows: int, *arguments: object) -> Case:
        return label, rows, partial(run_process, [*program(label.split()[0]), *arguments])

    screen_options: dict[str, tuple[object, ...]] = {
        "": (),
        "--top 20": ("--top", 20),
        "--top 20 --new --diverse": ("--top", 20, "--new", "--diverse"),
        "--embeddings": ("--embeddings",),
        "--repeat-units": ("--repeat-units",),
        "--with PM6": ("--with", "PM6"),
        "--nearest-in": ("--nearest-in", few),
        "--report": ("--report", out / "screen.html"),
    }
    design = ("y-series", "--with", "PM6", "--top", 20, "--budget", size.designs)
    return [
        *(
            case(f"osc-screen {label}".strip(), size.many, many, *csv, *options)
            for label, options in screen_options.items()
        ),
        case("osc-design --top 20", size.designs, *design, *csv),
        case("osc-design --report", size.designs, *design, *csv, "--report", out / "design.html"),
        case("osc-train", size.some, load.labelled(size.some), "-o", out / "own"),
        case("osc-train with conditions", size.devices, devices, "-o", out / "lab"),
        case("osc-screen with conditions", size.many, load.device_sheet(size.many), *lab, *csv),
        case(
            "osc-screen --set --suggest 10",
            10 * size.some,
            *("-m", "PM6", "--with", some, *lab, *settings, "--suggest", 10, *csv),
            "--include-out-of-domain",
        ),
        case("osc-evaluate", size.many, load.labelled(size.many), "--model", out / "own"),
        case("osc-explain", size.few, few, *csv),
        case("osc-export", size.some, out / "own", "--precision", "fp16", "-o", out / "half"),
    ]


def call_cases(load: Workload) -> list[Case]:
    """Return the Python calls. Those with conditions use the model that a command trained."""
    import osc_train
    from osc_screen import Screener
    from osc_screen.design import Designer, Space
    from osc_screen.materials import find
    from osc_screen.suggest import suggest
    from osc_train.explaining import explain

    size, screener, material = load.size, Screener(), find("PM6")
    assert material
    few, some, many = (load.smiles[:count] for count in (size.few, size.some, size.many))
    donor, known = material.smiles, load.molecules(size.few)
    sheet, labelled = load.device_sheet(size.devices), load.labelled(size.many)
    conditions = {"solvent": ["CF", "CB"], "anneal (C)": [80, 100, 120, 140, 160]}
    osc_train.train, osc_train.evaluate  # noqa: B018  (they are imported when first named)

    def design() -> object:
        return Designer(Space("y-series", partners=[donor])).best(20, budget=size.designs)

    def next_experiments() -> object:
        lab = Screener(load.folder / "lab-from-python", include_out_of_domain=True)
        return suggest(lab, donor, some, conditions=conditions)

    return [
        ("Screener().predict", size.many, lambda: Screener().predict(many)),
        ("predict", size.many, lambda: screener.predict(many)),
        ("score", size.many, lambda: screener.score(many, "homo")),
        ("stream", size.many, lambda: list(screener.stream(many))),
        ("grid", 10 * size.many, lambda: screener.grid(load.smiles[:10], many)),
        ("nearest", size.many, lambda: screener.nearest(many, table=known)),
        ("Designer.best", size.designs, design),
        ("train", size.devices, lambda: osc_train.train(sheet, load.folder / "lab-from-python")),
        ("suggest", 10 * size.some, next_experiments),
        ("evaluate", size.many, lambda: osc_train.evaluate(labelled)),
        ("explain", size.few, lambda: explain(few)),
    ]


@click.command(help=__doc__)
@click.argument("libraries", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--size", "sizes", type=click.Choice(list(SIZES)), multiple=True, default=list(SIZES))
@click.option("--only", "words", multiple=True, help="Only the cases whose names hold this.")
def main(libraries: Path, sizes: tuple[str, ...], words: tuple[str, ...]) -> None:
    """Print the table. A case that fails is reported, and the others go on."""
    title, rows, has_failed = machine(), dict[str, Row](), False
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            load = Workload(libraries / "large.smi", SIZES[size], Path(folder))
            for label, count, function in (*command_cases(load), *call_cases(load)):
                if words and not any(word in label for word in words):
                    continue
                row = rows.setdefault(label, {"": f"`{label}`"})
                row[f"{size}: rows"] = count
                try:
                    row[f"{size}: seconds"] = fastest(function, repeats=1)
                except Exception as error:
                    click.echo(f"{label} ({size}) failed: {error}", err=True)
                    row[f"{size}: seconds"], has_failed = "failed", True
    print_table(title, list(rows.values()))
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
