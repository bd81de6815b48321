import gzip
import os
import re
import signal
import threading

import dask
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster

from clusters import LOOPBACK
from generate import ROOT
from osc_export.probes import oligomers
from osc_screen.inference import devices
from osc_screen.job import cluster as cluster_module


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as local:
        yield local


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    smiles = [*oligomers(3000), "C1CC"]
    text = "\r\n".join(smiles * 25).encode()
    (folder / "long.smi").write_bytes(b"smiles\r\n" + text)
    (folder / "packed.smi.gz").write_bytes(gzip.compress(text[:700_000]))
    (folder / "table.csv").write_text(
        "id,smiles\n" + "".join(f'"{n}\nx",{s}\n' for n, s in enumerate(smiles * 20))
    )
    pq.write_table(pa.table({"smiles": smiles * 5}), folder / "groups.parquet", row_group_size=9000)
    return folder


@pytest.mark.parametrize(
    "arguments",
    [
        "{0}/long.smi {0}/packed.smi.gz {0}/table.csv {0}/groups.parquet",
        "{0}/packed.smi.gz --model auto --top 50",
        "{0}/long.smi --shard 1/3",
        "{1}/building_blocks.smi --with {1}/linkers.smi --model cage",
    ],
)
def test_a_cluster_gives_a_local_runs_output(screen, tmp_path, cluster, inputs, arguments):
    words = arguments.format(inputs, ROOT / "examples").split()
    screen(*words, "-o", "local.csv")
    screen(*words, "-o", "cluster.csv", "--scheduler", cluster.scheduler_address)
    assert (tmp_path / "cluster.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()
    assert len([path for path in tmp_path.iterdir() if path.suffix != ".done"]) == 2


def test_rows_and_known_molecules_bypass_the_scheduler(screen, cluster, inputs):
    arguments = [inputs / "packed.smi.gz", "--nearest-in", ROOT / "tests/molecules.smi"]
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "20kB"}):
        result = screen(*arguments, "--quiet", "--scheduler", cluster.scheduler_address)
    assert (result.stdout, result.stderr) == (screen(*arguments).stdout, "")


def test_also_when_a_worker_is_killed(screen, tmp_path, cluster, inputs, monkeypatch):
    words = [inputs / "long.smi"] * 2
    screen(*words, "-o", "local.csv")
    victim, collect, killed = cluster.workers[0].pid, cluster_module._collect, threading.Event()

    def collect_then_kill(future):
        yield from collect(future)
        if not killed.is_set():
            killed.set()
            os.kill(victim, signal.SIGKILL)

    monkeypatch.setattr(cluster_module, "_collect", collect_then_kill)
    screen(*words, "-o", "cluster.csv", "--scheduler", cluster.scheduler_address)
    assert killed.is_set()
    assert (tmp_path / "cluster.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()


@pytest.fixture
def empty_cluster(monkeypatch):
    """A cluster without workers, as one is while its jobs are queued. Its parts are small."""
    monkeypatch.setattr(cluster_module, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(cluster_module, "UNITS_A_TASK", 1)
    options = LOOPBACK | {"processes": False, "protocol": "tcp://", "threads_per_worker": 4}
    with LocalCluster(n_workers=0, **options) as local:
        yield local


@pytest.mark.usefixtures("small_blocks")
def test_a_run_waits_aloud_for_workers_and_grows_with_them(
    screen, tmp_path, empty_cluster, monkeypatch
):
    (tmp_path / "in.smi.gz").write_bytes(gzip.compress("\n".join(oligomers(500)).encode()))
    said, submitted, in_hand = [], [], []
    submit, collect = Client.submit, cluster_module._collect

    def hear_then_grow(message):
        said.append(message)
        empty_cluster.scale(1)

    def count_submitted(*arguments, **options):
        submitted.append(1)
        return submit(*arguments, **options)

    def count_in_hand(future):
        in_hand.append(len(submitted) - len(in_hand))
        return collect(future)

    monkeypatch.setattr(cluster_module._log, "warning", hear_then_grow)
    monkeypatch.setattr(Client, "submit", count_submitted)
    monkeypatch.setattr(cluster_module, "_collect", count_in_hand)
    screen("in.smi.gz", "-o", "local.csv")
    screen("in.smi.gz", "-o", "cluster.csv", "--scheduler", empty_cluster.scheduler_address)
    assert said[0].startswith("waiting for a worker to join the Dask cluster at tcp://127.0.0.1")
    assert said[1:] == ["a worker has joined, and the run goes on"]
    assert max(in_hand) == 4 * cluster_module.TASKS_A_THREAD > cluster_module.FEWEST_TASKS
    assert (tmp_path / "cluster.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()


def test_a_scheduler_that_goes_away_is_one_sentence(screen, empty_cluster, monkeypatch):
    address = empty_cluster.scheduler_address
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 1)
    monkeypatch.setattr(cluster_module._log, "warning", lambda _: empty_cluster.close())
    failed = screen(ROOT / "tests/molecules.smi", "-o", "x.csv", "--scheduler", address, status=1)
    assert f"lost the Dask scheduler at {address}" in failed.stderr


def test_the_submitting_node_opens_no_gpu(screen, cluster, monkeypatch):
    monkeypatch.setattr(devices, "list_gpus", lambda: pytest.fail("only workers look for a GPU"))
    words = ROOT / "tests/molecules.smi", "--scheduler", cluster.scheduler_address
    assert "on the cluster" in screen(*words, "--device", "auto").stderr
    from_a_worker = screen(*words, "--device", "cuda:99", status=1).stderr
    assert re.search("no NVIDIA GPU|no GPU 99", from_a_worker)
