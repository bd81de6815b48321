import subprocess
import sys

import pytest
from click.testing import CliRunner

from osc_screen import Screener
from osc_screen.cli.screen import main


@pytest.fixture(scope="session")
def cep():
    return Screener("cep", "cpu")


@pytest.fixture(scope="session")
def cage():
    return Screener("cage", "cpu")


@pytest.fixture
def screen(tmp_path, monkeypatch):
    """Run osc-screen in this process, in an empty folder. A traceback fails the test.

    The model is cep, whose numbers are pinned, unless the arguments name another, such as auto.
    """
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, stdin=None):
        words = ["--device", "cpu", "--model", "cep", *map(str, arguments)]
        result = CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return result

    return run


@pytest.fixture
def python(tmp_path):
    """Runs code in a new interpreter, and returns what it printed."""

    def run(code, **options):
        done = subprocess.run(
            [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, **options
        )
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a short file many blocks long."""
    monkeypatch.setattr("osc_screen.reading.text.BLOCK_BYTES", 512)
