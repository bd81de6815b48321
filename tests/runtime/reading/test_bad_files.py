"""A file that cannot be read is an error that says why."""

import bz2
import gzip
import lzma
from compression import zstd

import pytest

from osc_export.probes import oligomers
from osc_screen.errors import ScreenError
from sample_files import (
    DTBT,
    sd_file,
    workbook,
)

BIG = "".join(f"{smiles} {n}\n" for n, smiles in enumerate(oligomers(6000))).encode()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.smi.gz", gzip.compress(BIG)[:-9], "cut off or damaged"),
        ("a.smi.bz2", bz2.compress(BIG)[:-9], "cut off or damaged"),
        ("a.smi.xz", lzma.compress(BIG)[:-9], "cut off or damaged"),
        ("a.smi.zst", zstd.compress(BIG)[:-9], "cut off or damaged"),
        ("a.parquet", b"PAR1 and no more", "cut off or damaged"),
        ("a.xlsx", workbook(a=[["CCO"]])[:-99], "no workbook that can be read"),
        ("a.sdf", sd_file().encode()[:-400], "cut off in its last record"),
        ("a.csv", b'smiles,id\nCCO,a\nCCN,"b\nCCC,c\n', "line 3 of a.csv opens a quote"),
        ("a.csv", b'smiles,id\nCCO,"a\nCCN,b\nCCC,"c\n', "line 2 of a.csv opens a quote"),
        ("a.csv", f'smiles,note\nCCO,"\n{DTBT},"\nCCN,x'.encode(), "line 3 of a.csv encloses"),
        ("a.sdf", sd_file().partition("lines")[0].encode(), "cut off in its last record"),
        ("a.csv", f"mol,solvent_smiles\n{DTBT},Clc1ccccc1".encode(), "'mol', 'solvent_smiles'"),
        ("a.csv", b"name,y\nethanol,1\n", "no column of SMILES among 'name', 'y'"),
        ("a.csv", b"smiles,id\n", "no records"),
        ("a.smi", b"", "no records"),
        ("a.smi", bytes(500), "is not text"),
        ("a.smi", b"ethanol\nwater\n", "no row of a.smi could be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_an_error_and_the_older_output_stays(
    screen, tmp_path, name, content, message
):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "out.csv").write_text("older")
    assert message in screen(name, "-o", "out.csv", status=1).stderr
    assert (tmp_path / "out.csv").read_text() == "older"
    assert {path.name for path in tmp_path.iterdir()} == {name, "out.csv"}


@pytest.mark.parametrize("roles", [["smiles"], ["donor", "acceptor"], None])
@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.smi", "", "a.smi is empty"),
        ("a.csv", "\ufeff\r\n# nothing yet\r\n", "a.csv is empty"),
        ("a.xlsx", workbook(), "a.xlsx is empty"),
        ("a.csv", "smiles,pce\n", "a.csv has a header but no records"),
        ("a.csv", "donor;acceptor;pce\n;;\n", "a.csv has a header but no records"),
        ("a.smi", "SMILES Name\n", "a.smi has a header but no records"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_file_without_records_says_so(labelled, name, content, message, roles):
    with pytest.raises(ScreenError, match=message):
        labelled(content, name, roles)
