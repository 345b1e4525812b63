"""However a table is saved, it gives the same columns, or a message that names the cause."""

import gzip
import io
import subprocess

import pandas as pd
import pyreadstat
import pytest

from data_support import columns, read, workbook
from regmill.problems import Problem
from support import Refused, needs, sample

CLEAN = "place,x,y\nQuébec,1.5,1200\nOslo,2.25,3400\nBern,-3.5,15600\nLima,4.75,800\n"
EXPECTED = {"place": ["Québec", "Oslo", "Bern", "Lima"], "x": [1.5, 2.25, -3.5, 4.75], "y": [1200, 3400, 15600, 800]}


def written(method):
    file = io.BytesIO()
    getattr(pd.DataFrame(EXPECTED), method)(file)
    return file.getvalue()


ROWS = [list(EXPECTED), *zip(*EXPECTED.values(), strict=True)]
FORMS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "spaces": CLEAN.replace(",", "   "),
    "gzip": gzip.compress(CLEAN.encode()),
    "french": CLEAN.replace(",", ";").replace(".", ",").replace("15600", "15 600"),
    "padded": CLEAN.replace(",", " , "),
    "money": CLEAN.replace("15600", '"$15,600"').replace("1200", '"$1,200"').replace("-3.5", "−3.5"),
    "percent": CLEAN.replace("5,", "5%,"),
    "flags": CLEAN.replace("2.25", "2.25 p").replace("800", "800 be"),
    "title and notes": "Table 1: trade\n\n" + CLEAN + "\nSource: the office\n",
    "codes above": "X1,X2,X3\n" + CLEAN,
    "empty rows and columns": CLEAN.replace("\n", ",,\n").replace("Bern", ",,,,\nBern"),
    "total": CLEAN + "Total,5,21000\n",
    "xlsx": workbook(Notes=[["About this file"]], Data=[["Trade"], [], *ROWS, [], ["Source: the office"]]),
    "parquet": written("to_parquet"),
    "feather": written("to_feather"),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_table(form):
    assert columns(read(FORMS[form])) == EXPECTED


@needs("soffice")
@pytest.mark.parametrize("suffix", ["ods", "xls"])
def test_workbooks_as_libreoffice_saves_them(tmp_path, suffix):
    (tmp_path / "d.xlsx").write_bytes(workbook(Data=ROWS))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", suffix, "d.xlsx"], cwd=tmp_path, check=True)
    assert columns(read((tmp_path / f"d.{suffix}").read_bytes(), f"d.{suffix}")) == EXPECTED


def test_r_leaves_its_header_one_field_short():
    lines = CLEAN.splitlines()
    text = "\n".join([lines[0], *(f'"{number}",{line}' for number, line in enumerate(lines[1:], 1))])
    assert columns(read(text)) == {"rownames": [1, 2, 3, 4]} | EXPECTED


@pytest.mark.parametrize("mark", ["NA", ".", "..", ":", "?", "#N/A", ""])
def test_marks_for_a_missing_number(mark):
    assert columns(read(CLEAN.replace("2.25", mark)))["x"] == [1.5, None, -3.5, 4.75]


def test_namibia_and_leading_zeros():
    found = columns(read("geo,zip,x\nNA,01234,1.5\nNO,10001,2.5\nFR,00501,3.5\n"))
    assert (found["geo"], found["zip"]) == (["NA", "NO", "FR"], ["01234", "10001", "00501"])


@pytest.mark.parametrize(
    "dates", [("2021-03-25", "2021-04-01"), ("25/03/2021", "01/04/2021"), ("25 Mar 2021", "1 Apr 2021")]
)
def test_dates(dates):
    assert columns(read("day,x\n{},1\n{},2\n".format(*dates)))["day"] == list(
        pd.to_datetime(["2021-03-25", "2021-04-01"])
    )


@pytest.mark.parametrize(
    ("text", "words", "settled", "value"),
    [
        ("a;x\np;1,234\nq;2,500\n", "decimal:", {"decimal": ","}, 1.234),
        (
            "a,x\np,01/02/2024\nq,03/04/2024\n",
            "format:",
            {"columns": {"x": {"format": "%d/%m/%Y"}}},
            pd.Timestamp("2024-02-01"),
        ),
        ("a,x\n1,male\n2,Male\n3,Male\n", "case: merge", {"columns": {"x": {"case": "merge"}}}, "Male"),
    ],
)
def test_an_ambiguity_names_the_key_that_settles_it(text, words, settled, value):
    assert words in read(text).columns["x"].trouble
    assert columns(read(text, **settled))["x"][0] == value


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("a" * 3_000_000, "Is it a table"),
        (gzip.compress(b"1,2\n" * 2_500_000, mtime=0) * 40, "200 times its size"),
        (CLEAN.replace("Oslo", "Oslo, Norway"), "row 3 has 4 fields"),
        (CLEAN.replace("Oslo,2.25", "Oslo"), "row 3 has fewer fields"),
        (CLEAN.replace("Oslo", '"Oslo'), "quote opens in row 3|row 3"),
        ("1.5,2\n2.5,3\n3.5,5\n", "not column names"),
        (workbook(First=ROWS, Second=ROWS), "First, Second. Choose one with sheet:"),
        (written("to_parquet")[:-30], "not a whole Parquet"),
        (",".join(f"c{i}" for i in range(30_000)) + "\n" + ",".join("1" * 30_000), "past the limit"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_broken_file_is_refused(content, words):
    with pytest.raises(Problem, match=words):
        read(content)


@pytest.mark.parametrize(
    ("cell", "words"),
    [("twelve", r"column c is unusable in row 3: 'twelve' \(row 4 of the file\)"), ("inf", "infinite")],
)
def test_a_stray_cell_stops_only_the_models_that_read_it(project, cell, words):
    frame = sample().astype({"c": object})
    frame.loc[2, "c"] = cell
    assert project.fit(frame, "y ~ a")["n"] == 80
    assert cell in project.read("results/datasets/d/reading.json")
    with pytest.raises(Refused, match=words):
        project.fit(frame, "y ~ a + c")


def test_duplicate_names_and_ids(project):
    frame = sample().rename(columns={"c": "b"})
    assert "(row " in project.fit(frame, "y ~ a", {"id": "g"})["influence"]["cooks_max_row"]
    assert "duplicate id" in project.warnings
    with pytest.raises(Refused, match="duplicate name"):
        project.fit(frame, "y ~ b")


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_variable_and_value_labels_reach_the_table(project, suffix):
    project.configure(
        sample(), {"path": f"data/d.{suffix}"}, models={"m": {"formula": "y ~ a + hit"}}, tables={"t": {"models": "m"}}
    )
    labels = {"column_labels": {"a": "Tenure"}, "variable_value_labels": {"hit": {0: "renter", 1: "owner"}}}
    getattr(pyreadstat, f"write_{suffix}")(sample(), str(project.root / f"data/d.{suffix}"), **labels)
    table = project.compute().read("results/tables/t/table.txt")
    assert "Tenure" in table and "hit: owner" in table and "Reference level of hit: renter" in table


BODY = "".join(f"{'MF'[row % 2]},{row + 20},{row}.5\n" for row in range(8))


@pytest.mark.parametrize(
    ("text", "options", "name", "start", "count"),
    [
        ("id,income\nP1,refused\nP2,200\nP3,300\nP4,250\n", {"missing": ["refused"]}, "income", [None, 200], 4),
        ("sex,age,y\nM,,\n" + BODY, {}, "age", [None, 20], 9),
        ("sex,age,y\nM,unknown,refused\n" + BODY, {"missing": ["unknown", "refused"]}, "y", [None, 0.5], 9),
        ("sex,age,y\n" + BODY + "\nM,,\nF,,\n", {}, "age", [20], 10),
        ("sex,age,y\n,years,(EUR)\n" + BODY, {}, "age", [20], 8),
        (",y\n0,7\n1,9\n2,4\n3,8\n", {}, "y", [7], 4),
        ("Country,GDP,,Pop,\n,2020,2021,2020,2021\nA,1.5,2,3,4\nB,5,6,7,8\nC,9,1,2,3\n", {}, "Pop 2021", [4, 8], 3),
        ('Q1,Q2,Q3\nSex?,Age?,Pay?\n' + ",".join(['"{""ImportId"":""Q""}"'] * 3) + "\n" + BODY, {}, "Q2", [20], 8),
        ('pop,y\n1.234,"5,5"\n12.500,"6,25"\n980,"7,5"\n', {}, "pop", [1234, 12500, 980], 3),
        ("a,gdp\np,1200000000000000\nq,980000000\nr,5000\n", {}, "gdp", [1.2e15], 3),
        ("state,y\nCA,1\nNY,2\nNA,3\nTX,4\n", {}, "state", ["CA", "NY", None], 4),
        ('"geo","y"\n"NA",1\nNA,2\n"FR",3\n"DE",4\n', {}, "geo", ["NA", None], 4),
        ("f,u,geo\t2019 \t2020 \nA,P,AT\t4.5 \t5.4 \nA,P,BE\t5.5 \t: \n", {"name": "d.tsv"}, "2020", [5.4, None], 2),
    ],
)  # fmt: skip
def test_no_row_is_lost_or_gained_and_no_column_changes_its_meaning(text, options, name, start, count):
    values = columns(read(text, **options))[name]
    assert (values[: len(start)], len(values)) == (start, count)


@pytest.mark.parametrize(
    ("separator", "end", "note"), [(",", "\n", "\nSource: us\n"), (", ", "\r\n", ""), (" ", "\n", ""), ("|", "\r", "")]
)
def test_an_unquoted_na_among_quoted_codes_is_a_gap_in_any_layout(separator, end, note):
    inside = f'say "a"{separator}NA{separator}b'
    rows = [['"geo"', '"y"', '"said"'], ['"NA"', "1", '"p"'], ["NA", "2", '"q"'], ['"FR"', "NA", '"r"']]
    rows += [['"DE"', "4", '"' + inside.replace('"', '""') + '"'], ['"NO"', "5", "NA"]]
    found = columns(read("".join(separator.join(row) + end for row in rows) + note))
    assert found == {
        "geo": ["NA", None, "FR", "DE", "NO"],
        "y": [1, 2, None, 4, 5],
        "said": ["p", "q", "r", inside, None],
    }


def test_a_magnitude_or_a_lone_percentage_is_not_read_as_a_plain_number():
    assert "1.2 bn" in read("a,x\np,900\nq,1.2 bn\nr,750\n").columns["x"].faults[1]
    assert "percentages" in read(workbook(Data=[["a", "x"], ["p", 0.4], ["q", 1.2], ["r", "45%"]])).columns["x"].trouble


def test_a_labelled_code_can_be_declared_missing(tmp_path):
    labels = {"v": {1: "yes", 2: "no", -99: "refused"}}
    pyreadstat.write_dta(pd.DataFrame({"v": [1, 2, -99]}), str(tmp_path / "d.dta"), variable_value_labels=labels)
    assert columns(read((tmp_path / "d.dta").read_bytes(), "d.dta", missing=["-99"]))["v"] == ["yes", "no", None]
