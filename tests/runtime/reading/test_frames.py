"""Parquet files and data frames keep their columns' types."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from generate import read_csv
from osc_screen.reading import ColumnRequest
from osc_screen.reading.labels import LabelledTable
from sample_files import DTBT, RECORDS, pairs


def test_parquet_columns_of_any_type(screen, tmp_path):
    columns = {
        "smiles": pa.array([DTBT.encode()]),
        "fp": pa.array([b"\xff\x00"], pa.large_binary()),
        "key": pa.array([b"\x80"], pa.binary(1)),
        "embedding": pa.array([[1.0, 2.0]], pa.list_(pa.float64(), 2)),
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    [row] = read_csv(screen("a.parquet").stdout)
    assert list(row.values())[:4] == [DTBT, "ff00", "80", "[1.0, 2.0]"]


def test_parquet_keeps_its_types(screen, tmp_path):
    smiles, names = zip(*RECORDS, strict=True)
    columns = {
        "n": range(len(names)),
        "id": names,
        "Structure": pa.array(smiles).dictionary_encode(),
    }
    pq.write_table(
        pa.table(columns | {"tags": [[1, 2]] * len(names)}),
        tmp_path / "a.parquet",
        row_group_size=7,
    )
    rows = read_csv(screen("a.parquet").stdout)
    assert pairs(rows, "Structure") == RECORDS
    assert rows[0]["tags"] == "[1, 2]"
    screen("a.parquet", "-o", "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["n"].to_pylist() == list(range(len(names)))


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_a_data_frame_is_a_table(kind):
    frame = kind({"name": ["a", "b"], "Structure": [DTBT, None], "PCE (%)": [5.5, None]})
    found = LabelledTable.of(frame, ColumnRequest(None))
    assert (found.smiles, found.names) == ([[DTBT, ""]], ["a", "b"])
    np.testing.assert_array_equal(found.labels("PCE (%)")[0], [5.5, np.nan])


def test_a_pandas_column_may_mix_numbers_and_text():
    frame = pd.DataFrame({"smiles": [DTBT] * 3, "pce": [5.5, "8 %", np.nan]})
    values, unread = LabelledTable.of(frame, ColumnRequest()).labels("pce")
    assert (values[:2].tolist(), unread) == ([5.5, 8], [])
