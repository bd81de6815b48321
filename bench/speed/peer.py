"""chemprop's rate with its default network, at its fastest settings, without its start-up."""

import csv
import random
from itertools import product
from pathlib import Path
from typing import NamedTuple

from bench.measuring import Usage, estimate_row_count, first_smiles, run_process

CHARACTERS = 600_000
"""Of SMILES in a run that tries a setting: about seven seconds' worth on two cores."""
LONGER, REPEATS = 4, 3
"""The fastest setting is timed on longer runs, since the start-up alone varies by a second."""
TARGETS = 6
SETTINGS = {
    "cpu": list(product((16, 64, 256), (0, 1))),
    "gpu": list(product((256, 1024), (0, 8))),
}
"""The batch sizes and worker counts to try, by accelerator."""
FORKING_MAIN = (
    "import multiprocessing; multiprocessing.set_start_method('fork'); "
    "from chemprop.cli.main import main; main()"
)
"""chemprop's data loader workers lose their features under forkserver, Python 3.14's default."""
SETTINGS_KEPT = 3
"""All settings are tried on the first library, and the fastest few of them on the others."""


class PeerRate(NamedTuple):
    """This is how chemprop did at its fastest setting."""

    molecules_a_second: float
    peak_mb: float
    setting: str


class Chemprop:
    """This times `chemprop predict`, with a model of its default size."""

    def __init__(
        self, program: Path, scratch: Path, library: Path, accelerator: str = "cpu"
    ) -> None:
        """Train on made-up labels: the weights do not change the speed."""
        self._program, self._scratch = program, scratch
        self._settings = [
            f"--accelerator {accelerator} --batch-size {batch_size} --num-workers {worker_count}"
            for batch_size, worker_count in SETTINGS[accelerator]
        ]
        rng = random.Random(0)
        rows = [[s, *(rng.random() for _ in range(TARGETS))] for s in first_smiles(library, 100)]
        table = self._write("train.csv", ["smiles", *map(str, range(TARGETS))], rows)
        run_process([program, "train", "-i", table, "-o", scratch / "peer", "--epochs", "3"])

    def _write(self, name: str, header: list[str], rows: list[list[object]]) -> Path:
        with (self._scratch / name).open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return self._scratch / name

    def _predict(self, smiles: list[str], setting: str) -> Usage:
        table = self._write("peer.csv", ["smiles"], [[text] for text in smiles])
        model = self._scratch / "peer/model_0/best.pt"
        files = ["-i", table, "-o", self._scratch / "peer_out.csv", "--model-paths", model]
        fast = ["--use-cuikmolmaker-featurization", *setting.split()]
        interpreter = self._program.with_name("python")
        return run_process([interpreter, "-c", FORKING_MAIN, "predict", *files, *fast])

    def best(self, library: Path) -> PeerRate:
        """Time the settings that are still in question. Only the fastest few stay so."""
        count = estimate_row_count(library, CHARACTERS)
        smiles = first_smiles(library, LONGER * count)
        runs = {setting: self._predict(smiles[:count], setting) for setting in self._settings}
        self._settings = sorted(runs, key=runs.__getitem__)[:SETTINGS_KEPT]
        setting = self._settings[0]
        start_up = min(self._predict(smiles[:2], setting) for _ in range(REPEATS)).seconds
        seconds, peak_mb = min(self._predict(smiles, setting) for _ in range(REPEATS))
        return PeerRate(len(smiles) / (seconds - start_up), peak_mb, setting)
