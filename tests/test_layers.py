"""Imports point one way: between the four packages, and between the parts of each."""

import re

import pytest

from generate import ROOT

# Each may import only from those before it.
LAYERS = {
    "featurize/osc_featurize": (
        "molecule rings smiles texts repeat_units tensors cage featurizer similarity fragments"
    ),
    "runtime/osc_screen": (
        "version errors parallel arrow molecules materials model model_folder inference reading "
        "predict writing screener job suggest design report cli __main__"
    ),
    "export/osc_export": "",
    "train/osc_train": (
        "data networks families evaluation fit publish training explaining recipes cli"
    ),
}
HEAVY = {"torch", "torch_geometric", "onnx", "sklearn", "pandas"}
IMPORT = re.compile(r"^ *(?:from ([\w.]+) c?import \(?([\w, ]*)|c?import ([\w.]+))", re.MULTILINE)


def imports(folder):
    """Yield each file's path within the package, and each name that it imports, Cython included."""
    for path in (ROOT / folder).rglob("*"):
        if path.suffix in (".py", ".pyx", ".pxd"):
            for source, names, module in IMPORT.findall(path.read_text(encoding="utf-8")):
                for name in names.split(",") if source else [""]:
                    full = module or f"{source}.{name.strip().partition(' ')[0]}"
                    yield path.relative_to(ROOT / folder), full.split(".")


@pytest.mark.parametrize("at", range(3))
def test_packages_import_only_leftwards(at):
    folders = list(LAYERS)
    barred = {folder.partition("/")[2] for folder in folders[at + 1 :]}
    found = {name[0] for _, name in imports(folders[at])}
    assert "numpy" in found
    assert not found & (barred | HEAVY if at < 2 else barred)


@pytest.mark.parametrize("folder", [folder for folder, parts in LAYERS.items() if parts])
def test_a_packages_parts_import_only_earlier_ones(folder):
    package, order = folder.partition("/")[2], LAYERS[folder].split()
    edges = {
        (path, path.parts[0].removesuffix(".py"), name[1])
        for path, name in imports(folder)
        if name[0] == package and len(name) > 1 and name[1] in order and str(path) != "__init__.py"
    }
    assert len(edges) > 50
    assert sorted(edge for edge in edges if order.index(edge[2]) > order.index(edge[1])) == []
