"""The project as a whole: its manual, its Makefile and its Python version."""

import re
import shutil
import subprocess
import sys
import tomllib

import pytest

from generate import ROOT
from osc_screen import Screener

VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_links_lead_somewhere_and_its_python_runs(page, python, tmp_path):
    text = page.read_text(encoding="utf-8")
    links = [link for link in re.findall(r"\]\(([^)#]+)", text) if "://" not in link]
    assert [link for link in links if not (page.parent / link).exists()] == []
    # A block that needs a cluster's queue is marked `py`, and is not run.
    if code := "\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)):
        shutil.copytree(ROOT / "examples", tmp_path / "examples")
        python(code)


@pytest.mark.parametrize(
    ("name", "record", "value"),
    [
        ("cep", ["c1csc(-c2ccc(-c3cccs3)s2)c1"], 1.985),
        ("cage", ["O=Cc1cc(C=O)cc(C=O)c1", "NCCN"], 0.10),
    ],
)
def test_cep_and_cage_give_the_numbers_of_the_first_release(name, record, value):
    [row] = Screener(name).predict(*record).to_pylist()
    assert row["status"] == "ok"
    assert next(iter(row.values())) == pytest.approx(value, abs=0.005)


def run_make(directory, *arguments):
    for name in ("Makefile", ".python-version", "pyproject.toml", "setup.py"):
        shutil.copy2(ROOT / name, directory)
    for name in ("featurize", "runtime"):
        (directory / name).mkdir(exist_ok=True)
    return subprocess.run(["make", *arguments], cwd=directory, capture_output=True, text=True)


def write_executable(path, output):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\necho '{output}'\n")
    path.chmod(0o755)


def test_every_setting_names_the_running_python_version():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert (ROOT / ".python-version").read_text() == f"{VERSION}\n"
    assert settings["project"]["requires-python"].startswith(f">={VERSION},")
    assert settings["tool"]["mypy"]["python_version"] == VERSION
    assert settings["tool"]["ruff"]["target-version"] == "py" + VERSION.replace(".", "")


@pytest.mark.parametrize("interpreter", ["missing", "python3.11"])
def test_make_names_the_python_to_install_and_keeps_the_old_venv(tmp_path, interpreter):
    write_executable(tmp_path / "python3.11", "Python 3.11.7")
    write_executable(tmp_path / ".venv/bin/pip", "pip 23.2 from site-packages (python 3.11)")
    result = run_make(tmp_path, "demo", f"PYTHON={tmp_path / interpreter}")
    assert result.returncode == 2
    assert result.stderr.startswith(f"Install Python {VERSION}, ")
    assert (tmp_path / ".venv/bin/pip").exists()


@pytest.mark.parametrize(("venv_version", "is_recreated"), [("3.11", True), (VERSION, False)])
def test_make_recreates_only_a_venv_of_another_python(tmp_path, venv_version, is_recreated):
    write_executable(tmp_path / ".venv/bin/pip", f"pip 26 from site (python {venv_version})")
    (tmp_path / ".venv/pyvenv.cfg").touch()
    (tmp_path / ".venv/installed").touch()
    commands = run_make(tmp_path, "--dry-run", "demo").stdout
    assert "osc-screen examples/" in commands
    assert (f"python{VERSION} -m venv --clear .venv" in commands) == is_recreated
    assert ("pip install" in commands) == is_recreated


def test_a_command_that_loads_pytorch_prints_only_its_summary(python):
    code = "from osc_train.cli.explain import main; main('-m Y6 -o atoms.csv'.split())"
    [summary] = python(code).splitlines()
    assert summary.startswith("explained pce for 1 row")
