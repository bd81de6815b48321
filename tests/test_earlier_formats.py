"""Model folders of formats 1 and 2 open in every command, with the numbers that they gave."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from generate import ROOT
from osc_export import command as export_command
from osc_screen import Screener
from osc_screen.model.inputs import Inputs
from osc_train.cli import evaluate as evaluate_command
from osc_train.cli import explain as explain_command
from osc_train.cli import train as train_command
from osc_train.data.examples import Examples
from osc_train.fit.fine_tuning import Start
from osc_train.fit.frozen import Frozen

FIXTURES = ROOT / "tests/fixtures"
NAMES = ["format1_single", "format1_cage", "format2_single", "format2_pair"]


class Old:
    """An old folder, and the table that its own release wrote with it."""

    def __init__(self, name, scratch):
        self.path, self.given = FIXTURES / name, pd.read_csv(FIXTURES / f"{name}.csv")
        fields = json.loads((self.path / "manifest.json").read_bytes())
        assert fields["format_version"] == int(name[6])
        self.roles, self.output = fields["inputs"], fields["outputs"][0]["name"]
        self.column = self.given.columns[len(self.roles)]
        self.smiles = [self.given[role].tolist() for role in self.roles]
        self.molecules, self.labelled = scratch / "molecules.csv", scratch / "labelled.csv"
        self.given[self.roles].to_csv(self.molecules, index=False)
        self.given[[*self.roles, self.output]].to_csv(self.labelled, index=False)
        assert any("*" in text for column in self.smiles for text in column)


@pytest.fixture(params=NAMES)
def old(request, tmp_path):
    return Old(request.param, tmp_path)


def run(command, *arguments):
    result = CliRunner().invoke(command.main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


def test_osc_screen_gives_the_old_numbers_and_statuses(old, screen, tmp_path):
    screen(old.molecules, "--model", old.path, "--include-out-of-domain", "-o", "now.csv")
    now = pd.read_csv(tmp_path / "now.csv")
    assert now.status.tolist() == old.given.status.tolist()
    numbers = old.given.select_dtypes("number")
    np.testing.assert_allclose(now[numbers.columns], numbers, atol=1e-4)


def test_osc_evaluate_finds_no_error_in_the_old_numbers(old):
    found = json.loads(run(evaluate_command, old.labelled, "--model", old.path, "--json").stdout)
    assert found[old.output]["n"] == len(old.given)
    if "cage" in old.path.name:
        assert found[old.output]["accuracy"] == 1
    else:
        assert found[old.output]["mae"] < 1e-4


def test_osc_explain_explains_the_old_numbers(old, tmp_path):
    rows = old.given[old.given.status == "ok"].tail(3)
    rows[old.roles].to_csv(old.molecules, index=False)
    run(explain_command, old.molecules, "--model", old.path, "-o", tmp_path / "why.csv")
    predictions = pd.read_csv(tmp_path / "why.csv").drop_duplicates("id").prediction
    np.testing.assert_allclose(predictions, rows[old.column], atol=1e-3)


def test_osc_export_keeps_the_old_numbers(old, tmp_path):
    run(export_command, old.path, "--precision", "fp16", "-o", tmp_path / "half")
    half = Screener(tmp_path / "half").run(Inputs.of(old.smiles))
    np.testing.assert_allclose(half.column(old.column), old.given[old.column], atol=0.02)


def test_fine_tuning_starts_from_the_old_numbers(old):
    start = Start.open(old.path, [old.output], len(old.roles))
    before = Frozen.of(start, [old.output], len(old.roles)).encode(Examples.of(old.smiles))
    np.testing.assert_allclose(before.values[:, 0], old.given[old.column], atol=1e-4)


def test_osc_train_goes_on_from_an_old_folder(tmp_path):
    old = Old("format1_single", tmp_path)
    # Two rows are spellings of one polymer, which would now be averaged.
    kept = old.given[old.given.smiles != "*c1ccc(*)s1"]
    kept[["smiles", "pce", "homo"]].to_csv(old.labelled, index=False)
    run(train_command, old.labelled, "--from", old.path, "-o", tmp_path / "new")
    new = Screener(tmp_path / "new").run(Inputs.of([kept.smiles]))
    assert new.verdicts.is_ok.all()
    np.testing.assert_allclose(new.values, kept[["pce", "homo"]], atol=1e-3)
