"""No guess merges, shifts or drops a value in silence."""

import datetime
import decimal
import io
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter

from data_support import columns, read, workbook
from regmill.privacy import revealed, withheld
from regmill.problems import Problem


def one(cells, repeat=1, **rules):
    text = "y,v\n" + "".join(f'{row}.5,"{cell}"\n' for row, cell in enumerate(cells * repeat))
    return read(text, columns={"v": rules}).columns["v"]


def values(column):
    assert not column.trouble and column.faults is None
    return [None if pd.isna(value) else value for value in column.values]


def stored(tmp_path, suffix, frame, options=None, **about):
    path = tmp_path / f"d.{suffix}"
    {"dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav, "xpt": pyreadstat.write_xport}[suffix](
        pd.DataFrame(frame), str(path), **about
    )
    return read(path.read_bytes(), path.name, **options or {})


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (["Oct 2010", "Jan 2011", "Feb 2010"], ["2010-10", "2011-01", "2010-02"]),
        (["2010m10", "2010m2"], ["2010-10", "2010-02"]),
        (["2010 OCT", "2010 FEB"], ["2010-10", "2010-02"]),
        (["10/2010", "2/2011"], ["2010-10", "2011-02"]),
        (["févr. 2010", "août 2010"], ["2010-02", "2010-08"]),
        (["Q1 1981", "Q4 1980"], ["1981Q1", "1980Q4"]),
        (["2010w10", "2010w9"], ["2010W10", "2010W09"]),
        (["2010-Q2", "2010-Q1"], ["2010-Q2", "2010-Q1"]),
        (["2010M02", "2010M01"], ["2010M02", "2010M01"]),
        (["2011-12", "2012-13"], ["2011-12", "2012-13"]),
    ],
)
def test_periods_sort_in_time(cells, meant):
    assert values(one(cells)) == meant
    assert values(one(cells, type="text")) == cells


def test_months_as_numbers_can_be_declared():
    assert values(one(["201012", "201101"], type="period")) == ["2010-12", "2011-01"]
    assert values(one(["Dec-10", "Jan-11"], type="period", format="%b-%y")) == ["2010-12", "2011-01"]
    assert "is not a period" in one(["2010Q1", "2010Q2", "2010"], type="period").faults[2]


def test_two_digit_years():
    years = lambda column: [day.year for day in values(column)]  # noqa: E731
    assert years(one(["26/03/68", "13/01/99", "29/02/04"])) == [1968, 1999, 2004]
    across = ["26/03/27", "13/01/31", "13/01/60"]
    assert "century" in one(across).trouble and "century" in one(across, format="%d/%m/%y").trouble
    assert years(one(across, earliest_year=1920)) == [1927, 1931, 1960]
    assert "format:" in one(["21-03-25", "21-03-26"]).trouble


@pytest.mark.parametrize(
    "cells",
    [
        ["5 b", "5 c", "6 b"],
        ["1.1", "1.10", "1.2"],
        ["None", "1", "2"],
        ["-", "1", "2"],
        ["$5", "5", "6"],
        ["1E2", "100"],
    ],
)
def test_a_declared_category_keeps_its_codes_apart(cells):
    assert values(one(cells, 4, type="category"))[: len(cells)] == cells


@pytest.mark.parametrize("cells", [["5 b", "5 c", "6 b"], ["5", "5 b", "6"], ["1.1", "1.10", "1.2"], ["1,1", "1,10"]])
def test_codes_that_would_merge_are_a_question(cells):
    assert "type: category" in one(cells, 4).trouble
    assert len(set(values(one(cells, 4, type="number")))) == len(cells) - 1


def test_none_is_a_question_and_nan_is_a_name():
    assert "missing:" in one(["None", "1", "2"]).faults[0]
    assert values(one(["Nan", "Null", "Ann", "NaN"])) == ["Nan", "Null", "Ann", None]
    assert one(["1", "-", "3"]).notes == ["read as missing: -"]


def test_thousands_alone_are_a_question():
    assert "decimal:" in read('a,v\np,"1,250"\nq,"3,500"\n').columns["v"].trouble
    assert columns(read('a,v\np,"$1,250"\nq,"$3,500"\n'))["v"] == [1250, 3500]


@pytest.mark.parametrize("zone", ["+01:00", "-0500", "Z", " UTC", "+01"])
def test_a_time_is_the_clocks_as_written(zone):
    assert values(one([f"2021-01-01T00:30{zone}"])) == [pd.Timestamp("2021-01-01 00:30")]


def test_lengths_of_time_are_seconds():
    assert values(one(["0:01:30", "26:00:00.5"])) == [90, 93600.5]
    assert "format:" in one(["01:30", "12:00"]).trouble
    assert values(one(["01:30"], format="%M:%S")) == [90] and values(one(["01:30"], format="%H:%M")) == [5400]
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["lap", "total"])
        for row, seconds in enumerate([90, 125.5], 1):
            sheet.write(row, 0, seconds / 86400, book.add_format({"num_format": "mm:ss"}))
            sheet.write(row, 1, 1000 * seconds / 86400, book.add_format({"num_format": "[h]:mm:ss"}))
    assert columns(read(file.getvalue())) == {"lap": [90, 125.5], "total": [90000, 125500]}


def test_what_arrow_types_hold():
    table = {
        "single": pa.array([0.3, 16777218.0], pa.float32()),
        "exact": pa.array([decimal.Decimal("0.3"), decimal.Decimal("1.15")], pa.decimal128(20, 12)),
        "took": pa.array([datetime.timedelta(seconds=90), None], pa.duration("ns")),
        "until": pa.array([datetime.datetime(9999, 12, 31), None], pa.timestamp("us")),
    }
    file = io.BytesIO()
    pq.write_table(pa.table(table), file, use_deprecated_int96_timestamps=True)
    assert columns(read(file.getvalue())) == {
        "single": [0.3, 16777218],
        "exact": [0.3, 1.15],
        "took": [90, None],
        "until": [datetime.datetime(9999, 12, 31), None],
    }
    file = io.BytesIO()
    months = pd.period_range("2010-12", periods=2, freq="M")
    pd.DataFrame({"band": pd.cut([1, 5], [0, 2, 9]), "month": months}).to_feather(file)
    assert columns(read(file.getvalue())) == {"band": ["0 to 2", "2 to 9"], "month": ["2010-12", "2011-01"]}


def test_statas_floats_and_calendars(tmp_path):
    pd.DataFrame({"dose": np.float32([0.3, 0.1])}).to_stata(tmp_path / "f.dta", write_index=False)
    assert columns(read((tmp_path / "f.dta").read_bytes(), "f.dta"))["dose"] == [0.3, 0.1]
    formats = {"d": "%tdDD/NN/CCYY", "m": "%tm", "q": "%tqCCYY!qq", "c": "%tcDDmonCCYY_HH:MM", "y": "%ty"}
    numbers = {"d": [21915.0], "m": [609.0], "q": [-1.0], "c": [90_000.0], "y": [2010.0]}
    assert columns(stored(tmp_path, "dta", numbers, variable_format=formats)) == {
        "d": [pd.Timestamp("2020-01-01")],
        "m": ["2010-10"],
        "q": ["1959Q4"],
        "c": [pd.Timestamp("1960-01-01 00:01:30")],
        "y": [2010],
    }


def test_value_labels_merge_nothing_and_hide_no_refusal(tmp_path):
    labels = {"town": {1: "Newport", 2: "Bath", 3: "Newport"}, "trust": {0: "None", 10: "Full", 77: "Weigerung"}}
    frame = {"town": [1, 2, 3, 1, 1], "trust": [0, 1, 9, 10, 77], "age": [77, 20, 30, 40, 50]}
    found = stored(tmp_path, "dta", frame, variable_value_labels=labels).columns
    assert values(found["town"])[:3] == ["Newport (1)", "Bath", "Newport (3)"]
    assert "77 (Weigerung)" in found["trust"].trouble and "missing: [77]" in found["trust"].trouble
    settled = {"columns": {"trust": {"missing": ["77"]}}}
    found = columns(stored(tmp_path, "dta", frame, settled, variable_value_labels=labels))
    assert (found["trust"], found["age"][0]) == ([0, 1, 9, 10, None], 77)
    adjacent = stored(tmp_path, "sav", {"v": [1, 7, 8]}, variable_value_labels={"v": {8: "Don't know"}})
    assert "missing: [8]" in adjacent.columns["v"].trouble


def test_encodings(tmp_path):
    text = "town,y\nQuébec,1\nQuébec,2\nZürich,3\n"
    for mark in (b"", b"\xef\xbb\xbf"):
        with pytest.raises(Problem, match=r"row 5 has a byte"):
            read(mark + text.encode() + b"Qu\xe9bec,4\n")
    assert columns(read(text.encode("utf-8-sig"), encoding="utf-8-sig"))["town"][0] == "Québec"
    japanese = "町,y\n東京、港,1\n大阪,2\n".encode("shift_jis")
    with pytest.raises(Problem, match="encoding:"):
        read(japanese)
    assert columns(read(japanese, encoding="shift_jis"))["町"][1] == "大阪"
    pd.DataFrame({"town": ["Lodz"]}).to_stata(tmp_path / "d.dta", write_index=False, version=118)
    polish = (tmp_path / "d.dta").read_bytes().replace(b"Lodz", "Łódź".encode("cp1250"))
    assert columns(read(polish, encoding="cp1250"))["town"] == ["Łódź"]
    with pytest.raises(Problem, match="encoding:"):
        read(polish)


def test_a_broken_formula_names_its_cell():
    rows = [["y", "v"], [1, 2], [2, 3], [3, "=A4*2"]]
    assert "(row 4 of the file) has a formula that was never" in read(workbook(D=rows)).columns["v"].faults[2]
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["y", "v"])
        for row, result in enumerate([0, 3, "#REF!", "#N/A"], 1):
            sheet.write(row, 0, row)
            sheet.write_formula(row, 1, "=Z1", None, result)
    column = read(file.getvalue()).columns["v"]
    assert column.values[:2].tolist() == [0, 3] and column.faults.dropna().str[:26].tolist() == [
        "#REF! (row 4 of the file) "
    ]
    assert "#REF!" in one(["north", "#REF!", "south"]).faults[1]
    assert values(one(["1", "#DIV/0!"], missing=["#DIV/0!"])) == [1, None]


BODY = "".join(f"2020-01-{day:02},{day}.5,{day * day}\n" for day in range(1, 13))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('# Readings, "raw\n#\nDate,y,x\n' + BODY, {}),
        (("# Readings by day\n# Date y x\n" + BODY).replace(",", " "), {}),
        ("Date,y,x\n" + BODY.replace("2020-01-05", "# moved\n2020-01-05"), {}),
        ("Price,y,x\nTicker,XYZ,XYZ\nDate,,\n" + BODY, {}),
        ("Date,y,x\nTransform:,5,2\n" + BODY, {"skip_rows": [2]}),
        ("Daily\n\nDate,y,x\n" + BODY + "\nYearly\nDate;a\n2020;1\n", {"last_row": 15}),
        ("a;b\n1;2\n3;4\n\nDate,y,x\n" + BODY, {"header": 5}),
        ("Date,y,x\n" + BODY + "Mean of all,3.5,1\n", {"last_row": 13}),
    ],
)
def test_layouts(text, options):
    found = columns(read(text, **options))
    assert list(found) == ["Date", "y", "x"] and found["x"] == [day * day for day in range(1, 13)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Date,y,x\nTransform:,5,2\n" + BODY, r"'Transform:'.*skip_rows: \[2\]"),
        ("id,y,x\nTransform:,5,2\n" + BODY.replace("2020-01-", "n"), "Transform:"),
        ("Date,y,x\n" + BODY + "Mean of all,3.5,1\n", "last_row: 13"),
        ("Date,y,x\n" + BODY + ",,\nYearly,,\nDate,y,x\n" + BODY, "second table.*last_row: 13.*header: 16"),
    ],
)
def test_rows_that_may_not_be_data_are_a_question(text, words):
    for content in (text, workbook(D=[line.split(",") for line in text.splitlines()])):
        with pytest.raises(Problem) as refusal:
            read(content)
        assert pd.Series([revealed(refusal.value.message)]).str.contains(words).all()


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("# of kids,x\n1,2\n3,4\n", {"# of kids": [1, 3]}),
        ("#tag,x\n#a,1\nb,2\nc,3\n", {"#tag": ["#a", "b", "c"]}),
        ("# from, the, office\nname,2019,2020\na,1.5,2\n", {"name": ["a"]}),
    ],
)
def test_a_hash_is_not_always_a_comment(text, first):
    assert dict([next(iter(columns(read(text)).items()))]) == first


def test_notes_in_a_sheet_offer_last_row():
    rows = [["name", "y", "x"], *[[f"n{row}", row, row] for row in range(9)], ["Key", "p: provisional", "e: estimate"]]
    assert "set last_row: 10" in read(workbook(D=rows)).columns["y"].faults[9]
    assert columns(read(workbook(D=rows), last_row=10))["y"] == list(range(9))


def test_a_quoted_cell_is_private():
    for message in (one(["1", "2", "Smith"]).faults[2], one(["Smith", "smith"]).trouble):
        assert "Smith" in message and "mith" not in withheld(message)


def test_a_file_in_a_zip():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in ("API_rural.csv", "Metadata_Country.csv", "__MACOSX/._API_rural.csv", "README.txt"):
            archive.writestr(name, f"name,y\n{name},1\nb,2\n")
    assert columns(read(file.getvalue(), "d.zip"))["name"][0] == "API_rural.csv"
    assert columns(read(file.getvalue(), "d.zip", member="Meta*"))["name"][0] == "Metadata_Country.csv"
    with pytest.raises(Problem, match="several files"):
        read(file.getvalue(), "d.zip", member="*.csv")


@pytest.mark.parametrize("seed", range(8))
def test_every_format_gives_the_same_table(tmp_path, seed):
    random, rows = np.random.default_rng(seed), 30
    frame = pd.DataFrame(
        {
            "whole": random.integers(-(10 ** (seed + 1)), 10 ** (seed + 1), rows).astype(float),
            "real": (random.normal(size=rows) * 10.0 ** random.integers(-3, 5)).round(seed + 1),
            "word": random.choice(["Zürich", "a, b", 'say "x"', "Nan", "O'Neil"], rows),
            "code": [f"{code:05}" for code in random.integers(0, 3000, rows)],
            "day": pd.Timestamp("1950-01-01") + pd.to_timedelta(random.integers(0, 30000, rows), "D"),
            "month": [f"{year}m{month}" for year, month in random.integers([1990, 1], [2020, 13], (rows, 2))],
        }
    )
    frame = frame.mask(random.random(frame.shape) < 0.1)
    days = frame.assign(day=frame.day.dt.date.where(frame.day.notna(), None))
    sheet, parquet, feather = io.BytesIO(), frame.to_parquet(), io.BytesIO()
    frame.to_excel(sheet, index=False, engine="xlsxwriter")
    frame.to_feather(feather)
    texts = [frame.to_csv(index=False, sep=sep, decimal=mark) for sep, mark in (",.", "\t.", ";,")]
    found = [read(content, decimal=",") if ";" in content else read(content) for content in texts]
    found += [read(content) for content in (sheet.getvalue(), parquet, feather.getvalue())]
    found += [stored(tmp_path, suffix, days) for suffix in ("dta", "sav", "xpt")]
    expected = {name: [None if pd.isna(x) else x for x in frame[name]] for name in frame}
    expected["month"] = [month and "{}-{:0>2}".format(*month.split("m")) for month in expected["month"]]
    for dataset in found:
        assert columns(dataset) == expected
