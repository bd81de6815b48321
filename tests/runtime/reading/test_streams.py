"""Compression and encodings change nothing, and damage is never passed over."""

import bz2
import gzip
import lzma
from compression import zstd

import pytest

from osc_screen.errors import ScreenError, WrongCall
from sample_files import (
    DTBT,
    LAID_OUT,
    RECORDS,
    SAVED,
    SMI,
    pairs,
    workbook,
)


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize(
    "name", ["plain.smi", "header.smi", "plain.csv", "quoted.csv", "second.txt"]
)
def test_saved_in_any_way(read, small_blocks, name, how):
    assert pairs(read(name, SAVED[how](LAID_OUT[name]))) == RECORDS


@pytest.mark.parametrize("compress", [bz2.compress, lzma.compress, gzip.compress, zstd.compress])
def test_damage_after_the_first_stream_is_an_error(read, compress):
    stream = compress(SMI.encode())
    assert pairs(read("a", stream * 3)) == RECORDS * 3
    for second in (b"?" + stream[1:], stream[:12] + bytes(20) + stream[32:], stream[:5], b"CCO\n"):
        for rest in (stream, b""):
            with pytest.raises(ScreenError, match="cut off or damaged"):
                read("a", stream + second + rest)


@pytest.mark.parametrize("compress", [bz2.compress, lzma.compress, gzip.compress, zstd.compress])
@pytest.mark.parametrize("zeros", [4, 200_000])
def test_padding_between_streams_loses_nothing(read, compress, zeros):
    assert pairs(read("a", (compress(SMI.encode()) + bytes(zeros)) * 2)) == RECORDS * 2


def test_zstd_may_start_with_a_skippable_frame(read):
    skippable = b"\x50\x2a\x4d\x18\x04\x00\x00\x00size"
    assert pairs(read("a.smi.zst", (skippable + zstd.compress(SMI.encode())) * 2)) == RECORDS * 2


def test_a_long_zstd_window_is_named(read):
    window_of_2_gb, raw_block_of_4_bytes = b"\x00\xa8", b"\x21\x00\x00"
    with pytest.raises(ScreenError, match=r"window of over 128 MB .* zstd -dc --long=31"):
        read("a.smi.zst", b"\x28\xb5\x2f\xfd" + window_of_2_gb + raw_block_of_4_bytes + b"CCO\n")


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", ["噻吩", "给体材料", "样品一"]),
        ("shift-jis", ["チオフェン", "試料", "表示ソフト"]),
        ("cp1252", ["Müller", "110 °C", "5 µm"]),
        ("cp1252", ["é"]),
        ("cp1252", ["A\u2013D\u2013A", "A\u2013DA\u2019D\u2013A"]),
        ("utf-8", ["é"]),
    ],
)
def test_the_usual_encodings_are_told_apart(read, encoding, names):
    names = [*names, *["plain"] * 300]
    text = "smiles,name\r\n" + "".join(f"{DTBT},{name}\r\n" for name in names)
    assert [row["name"] for row in read("a.csv", text.encode(encoding))] == names


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16-le", "utf-8"])
def test_an_encoding_can_be_given(read, encoding):
    content = gzip.compress(f"smiles,имя\n{DTBT},тиофен".encode(encoding))
    assert read("a.csv.gz", content, encoding=encoding) == [{"smiles": DTBT, "имя": "тиофен"}]
    assert read("a.xlsx", workbook(a=[[DTBT, "я"]]), encoding=encoding)[0]["column_2"] == "я"


def test_a_wrong_encoding_is_named(read):
    with pytest.raises(ScreenError, match="not text in utf-8"):
        read("a.smi", "CCO é x".encode("cp1252"), encoding="utf-8")
    with pytest.raises(WrongCall, match="no encoding 'chinese-ish'"):
        read("a.smi", "CCO", encoding="chinese-ish")
