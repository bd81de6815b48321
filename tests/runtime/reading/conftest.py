import pytest

from generate import read_csv
from osc_screen.reading import ColumnRequest, open_source
from osc_screen.reading.labels import LabelledTable


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Save text or bytes in an empty working folder, and return the file's name."""
    monkeypatch.chdir(tmp_path)

    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return save


@pytest.fixture
def read(saved):
    """Return the rows that the reader makes of a file. Keywords go to the ColumnRequest."""

    def rows(name, content, **request):
        return open_source(saved(name, content), ColumnRequest(**request)).read_all().to_pylist()

    return rows


@pytest.fixture
def labelled(saved):
    """Return the LabelledTable of a file's content."""

    def table(content, name="a.csv", roles=None, **request):
        return LabelledTable.read(saved(name, content), ColumnRequest(roles, **request))

    return table


@pytest.fixture
def result(screen, saved):
    """Return the rows that osc-screen writes for a file."""

    def run(name, content, *arguments):
        return read_csv(screen(saved(name, content), *arguments).stdout)

    return run
