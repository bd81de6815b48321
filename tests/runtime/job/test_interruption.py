"""Runs that are killed, stopped or starved, in processes of their own."""

import contextlib
import errno
import math
import os
import random
import resource
import signal
import socket
import subprocess
import sys
import time

import pytest

from osc_export.probes import oligomers
from osc_screen.job.work import Work

# Short blocks and a journal after each, so that a short run has many moments to be killed at.
PROGRAM = """
from osc_screen.cli import screen as command
from osc_screen.job import cluster
from osc_screen.reading import text
from osc_screen.writing import destination
text.BLOCK_BYTES, destination.JOURNAL_SECONDS, cluster.CONNECT_SECONDS = 8192, 0, 0.5
command.main()
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("library") / "in.smi"
    path.write_text("\n".join([*oligomers(2000), "C1CC"] * 15))
    return path


@pytest.fixture
def start(library, tmp_path):
    processes = []

    def run(*arguments, **options):
        command = [sys.executable, "-c", PROGRAM, library, "--model", "cep", *map(str, arguments)]
        processes.append(
            subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, **options)
        )
        return processes[-1]

    yield run
    for process in processes:
        process.kill()
        process.communicate()


def finish(process, status=0):
    message = process.stderr.read()
    assert process.wait() == status, message
    return message


def wait_for_progress(process, journal):
    before = journal.read_bytes() if journal.exists() else b""
    while process.poll() is None:
        try:
            if journal.read_bytes() != before:
                return
        except FileNotFoundError:
            pass
        time.sleep(0.001)


@pytest.mark.parametrize(
    ("name", "options", "kills"),
    [
        ("out.csv.gz", [], 4),
        ("out.parquet", [], 2),
        ("out.csv", ["--top", 500, "--model", "auto"], 2),
    ],
)
def test_killed_at_random_and_resumed_gives_the_same_bytes(start, tmp_path, name, options, kills):
    summary = finish(start("-o", f"whole_{name}", *options)).splitlines()
    rng = random.Random(0)
    for _ in range(kills):
        process = start("-o", name, "--resume", "--threads", rng.choice([1, 2, 3]), *options)
        wait_for_progress(process, tmp_path / f"{name}.resume")
        time.sleep(rng.uniform(0, 0.01))
        process.kill()
        process.wait()
        if (tmp_path / name).exists():  # it finished first, on a very fast machine
            break
    was_cut_short = (tmp_path / f"{name}.resume").exists()
    resumed = finish(start("-o", name, "--resume", *options)).splitlines()
    assert any(line.startswith("resumed after") for line in resumed) == was_cut_short
    assert (tmp_path / name).read_bytes() == (tmp_path / f"whole_{name}").read_bytes()
    assert [line for line in resumed[1:] if not line.startswith("resumed")] == summary[1:]
    assert {path.name for path in tmp_path.iterdir()} == {name, f"whole_{name}"}


@pytest.mark.parametrize("options", [[], ["--top", 50], ["--with", "PM6"]], ids=str)
def test_a_resumed_run_screens_only_what_is_left(
    screen, tmp_path, small_blocks, monkeypatch, options
):
    (tmp_path / "in.smi").write_text("\n".join(oligomers(200)))
    arguments = "in.smi", "--model", "auto", "--threads", 1, *options
    screened, work, room = [], Work.__call__, math.inf

    def until_the_disk_is_full(self, unit):
        if len(screened) >= room:
            raise OSError(errno.ENOSPC, "No space left on device")
        screened.append(unit.position)
        return work(self, unit)

    monkeypatch.setattr(Work, "__call__", until_the_disk_is_full)
    screen(*arguments, "-o", "whole.csv")
    units, screened, room = screened, [], 7
    screen(*arguments, "-o", "out.csv", status=1)
    screened, room = [], math.inf
    screen(*arguments, "-o", "out.csv", "--resume")
    assert screened == units[7:] != []
    assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_a_resumed_runs_report_covers_the_whole_run(start, tmp_path):
    finish(start("-o", "whole.csv", "--report", "whole.html"))
    arguments = "-o", "out.csv", "--report", "out.html", "--resume"
    process = start(*arguments)
    wait_for_progress(process, tmp_path / "out.csv.resume")
    process.kill()
    process.wait()
    assert "resumed after" in finish(start(*arguments))
    assert (tmp_path / "out.html").read_bytes() == (tmp_path / "whole.html").read_bytes()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_ready_to_resume(start, tmp_path, library, number):
    (tmp_path / "out.csv").write_text("older")
    process = start("-o", "out.csv")
    wait_for_progress(process, tmp_path / "out.csv.resume")
    process.send_signal(number)
    assert finish(process, 128 + number) == "stopped; add --resume to go on\n"
    assert (tmp_path / "out.csv").read_text() == "older"

    assert "the options changed" in finish(start("-o", "out.csv", "--resume", "--embeddings"), 1)
    assert "the input changed" in finish(start(library, "-o", "out.csv", "--resume"), 1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        scheduler = ["--scheduler", f"tcp://127.0.0.1:{deaf.getsockname()[1]}"]
        assert "no Dask scheduler" in finish(start("-o", "out.csv", "--resume", *scheduler), 1)
    assert "resumed after" in finish(start("-o", "out.csv", "--resume"))
    finish(start("-o", "whole.csv"))
    assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_two_runs_do_not_write_one_file(start, tmp_path):
    first = start("-o", "out.csv")
    wait_for_progress(first, tmp_path / "out.csv.resume")
    first.send_signal(signal.SIGSTOP)
    assert "another run is writing" in finish(start("-o", "out.csv"), 1)
    first.send_signal(signal.SIGCONT)
    finish(first)
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 1 + 2001 * 15


def test_a_full_disk_is_an_error_and_can_be_resumed(start, tmp_path):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    assert "File too large" in finish(start("-o", "out.csv", preexec_fn=little_room), 1)
    assert not (tmp_path / "out.csv").exists()
    assert "resumed after" in finish(start("-o", "out.csv", "--resume"))
    finish(start("-o", "whole.csv"))
    assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_a_closed_pipe_ends_it_quietly(start):
    reader, writer = os.pipe()
    process = start(stdout=writer)
    os.close(writer)
    assert os.read(reader, 7) == b"smiles,"
    os.close(reader)
    assert finish(process) == ""


def test_a_terminal_gets_a_progress_bar(library, tmp_path):
    import pty
    import termios

    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    arguments = [library, library, library, "--model", "cep", "-o", tmp_path / "out.csv"]
    shown = b""
    with subprocess.Popen([sys.executable, "-c", PROGRAM, *arguments], stderr=terminal) as process:
        os.close(terminal)
        # It is read as it comes, since a full terminal would stall the run.
        with contextlib.suppress(OSError):  # Linux's way of saying that the other end has closed
            while text := os.read(screen, 1 << 16):
                shown += text
    os.close(screen)
    assert process.returncode == 0
    assert b"%|" in shown
