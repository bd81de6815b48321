import click
import pytest
from click.testing import CliRunner

from osc_screen.cli.shell import Command, repeat_units_option


@click.command(cls=Command)
@click.argument("inputs", nargs=-1)
@click.option("-m", "molecules", multiple=True)
@click.option("--conditions", multiple=True)
@repeat_units_option
def echo(inputs, molecules, conditions, repeat_units):
    click.echo(repr((inputs, repeat_units, *conditions)))


@pytest.mark.parametrize(
    ("words", "parsed"),
    [
        ("a.smi", (("a.smi",), False)),
        ("a.smi --repeat-units", (("a.smi",), True)),
        ("--repeat-units a.smi b.smi", (("a.smi", "b.smi"), True)),
        ("--repeat-units plain b.smi", (("plain", "b.smi"), True)),
        ("--repeat-units -", (("-",), True)),
        ("--repeat-units PM6", (("PM6",), True)),
        ("--repeat-units -m C", ((), True)),
        ("--repeat-units donor -m C", ((), ("donor",))),
        ("--repeat-units donor a.csv", (("a.csv",), ("donor",))),
        ("a.csv --repeat-units=plain", (("a.csv",), ("plain",))),
        ("a.csv --conditions x y --repeat-units", (("a.csv",), True, "x", "y")),
    ],
)
def test_an_option_never_swallows_an_input(tmp_path, monkeypatch, words, parsed):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plain").touch()
    assert CliRunner().invoke(echo, words.split()).output.strip() == repr(parsed)
