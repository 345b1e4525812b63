"""The files are as R 4.5 wrote them, by tables.R."""

import gzip
from pathlib import Path

import pandas as pd
import pytest

from data_support import columns, read
from regmill.problems import Problem

RDS, RDATA = (Path(__file__).with_name(name).read_bytes() for name in ("table.rds", "tables.RData"))


def test_a_data_frame_keeps_its_types_and_labels():
    table = read(RDS, "download")
    assert columns(table) == {
        "rownames": ["a", "b", "c"],
        "whole": [1, None, 3],
        "size": [0.5, None, None],
        "word": ["é", "NA", None],
        "band": ["low", "high", None],
        "truth": [1, None, 0],
        "n": [1, 2, 3],
        "day": [pd.Timestamp("2020-01-31"), None, pd.Timestamp("1950-01-01")],
        "moment": [pd.Timestamp("2021-01-01 00:30"), None, None],
        "took": [60, 120, None],
        "owns": ["yes", "no", "yes"],
    }
    assert (table.columns["size"].label, table.columns["band"].levels) == ("Size", ["low", "high"])


def test_one_of_several_tables():
    with pytest.raises(Problem, match=r"series, nested\. Choose one with member:"):
        read(RDATA, "d.RData")
    series = {"time": ["1980Q4", "1981Q1", "1981Q2"], "a": [1, 2, 3], "b": [2.5, 3, 4]}
    assert columns(read(RDATA, "d.RData", member="series")) == series
    nested = read(RDATA, "d.RData", member="nested").columns
    assert nested["x"].values.tolist() == [1, 2] and "matrix" in nested["m"].trouble


@pytest.mark.parametrize("content", [gzip.decompress(RDS)[:300], b"a,b\n1,2\n"])
def test_a_damaged_file(content):
    with pytest.raises(Problem, match="not an R file"):
        read(content, "d.rds")
