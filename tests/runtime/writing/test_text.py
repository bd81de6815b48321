import csv
import io
import random
import re

import numpy as np
import pyarrow as pa
import pytest

from osc_screen.writing.text import TextFormat

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?%?")


def cells(format, **columns):
    text = format.rows(pa.record_batch(columns).slice(1)).decode()
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=format.delimiter))


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_any_text_comes_back_and_none_is_a_formula(delimiter):
    rng = random.Random(0)
    texts = ["".join(rng.choices('+-=@1.,e%"; \t\r\né', k=rng.randrange(6))) for _ in range(20000)]
    found = cells(TextFormat(delimiter, None, {}), a=["", *texts], b=pa.nulls(20001, pa.string()))
    is_risky = [text.startswith(tuple("=+-@\t\r")) and not NUMBER.fullmatch(text) for text in texts]
    assert found == [
        ["'" + t if risky else t, ""] for t, risky in zip(texts, is_risky, strict=True)
    ]


@pytest.mark.parametrize("decimals", [0, 2, 4, 12])
def test_numbers_are_rounded_as_python_rounds_them(decimals):
    rng = np.random.default_rng(decimals)
    values = (rng.normal(size=5000) * 10.0 ** rng.integers(-14, 36, 5000)).astype(np.float32)
    found = cells(TextFormat(",", None, {"x": decimals}), x=values)
    for [text], value in zip(found, values[1:].tolist(), strict=True):
        assert re.fullmatch(r"0|-?(?:0\.\d*[1-9]|[1-9]\d*(\.\d*[1-9])?)", text)
        assert float(text) == pytest.approx(round(value, decimals), rel=1e-6, abs=0)


def test_each_model_keeps_its_own_decimals():
    format = TextFormat(",", None, {"x": 4}, {"rough": {"x": 1}, "fine": {"x": 3}})
    x = pa.array([0, 1.23456, 1.23456, 1.23456, None], pa.float32())
    found = cells(format, x=x, model=["", "fine", "rough", None, None])
    assert [row[0] for row in found] == ["1.235", "1.2", "1.2346", ""]
