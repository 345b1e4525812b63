"""Joining, stacking, reshaping, summarising and sampling, and the accidents that each refuses."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from data_support import columns, prepared, read
from regmill.config.load import load_project
from regmill.engine.reasons import explain
from regmill.privacy import withheld
from regmill.problems import UsageError
from regmill.records.codec import as_plain
from regmill.stages.fit import fit_of
from support import Refused, sample

WIDE = "state,1982,1983\nAL,1.5,2.5\nAZ,3.5,\nCO,5.5,6.5\n"
LONG = "state,year,rate\nAL,1982,1.5\nAL,1983,2.5\nAZ,1982,3.5\nAZ,1983,\nCO,1982,5.5\nCO,1983,6.5\n"
LONGER = {"longer": {"keep": "state", "names": "year", "values": "rate"}}


def after(text, *steps, **others):
    return columns(prepared(text, {"steps": list(steps)}, **others).table)


def test_longer_and_wider_undo_each_other():
    assert after(WIDE, LONGER) == columns(read(LONG))
    assert after(LONG, {"wider": {"names": "year", "values": "rate"}}) == columns(read(WIDE))
    assert after("g,Oct 2010,Feb 2011\na,1,2\n", {"longer": {"keep": "g"}})["name"] == ["2010-10", "2011-02"]
    assert after("g,1.1,1.10,q,r\na,1,2,3,4\n", {"longer": {"columns": ["1.1", "1.10"]}})["name"] == ["1.1", "1.10"]


@pytest.mark.parametrize("seed", range(5))
def test_a_join_and_a_summary_agree_with_pandas(seed):
    random = np.random.default_rng(seed)
    left = pd.DataFrame({"g": random.choice(["p", "q", "r", None], 60), "t": random.integers(0, 6, 60)})
    left["x"] = np.where(random.random(60) < 0.2, np.nan, random.integers(0, 99, 60))
    right = left[["g", "t"]].drop_duplicates().sample(frac=0.7, random_state=seed)
    right["z"] = np.arange(len(right)) + 0.5
    text = left.to_csv(index=False)
    joined = after(text, {"join": {"dataset": "o", "by": ["g", "t"]}}, o=right.to_csv(index=False))
    assert pd.Series(joined["z"], dtype=float).equals(left.merge(right.dropna(), how="left").z.rename(None))
    wanted = {"x": "mean(x)", "s": "sd(x)", "q": "quantile(x, 0.9)", "n": "count(x)", "top": "max(x) - min(x)"}
    found, groups = after(text, {"summarise": {"by": "g", "columns": wanted}}), left.groupby("g", dropna=False).x
    assert found.pop("g") == ["p", "q", "r", None]
    expected = [groups.mean(), groups.std(), groups.quantile(0.9), groups.count(), groups.max() - groups.min()]
    np.testing.assert_allclose(list(found.values()), expected)


def test_unmatched_rows_are_counted_on_both_sides_with_near_misses():
    left, right = (
        "country,x\nCote d'Ivoire,1\nPeru,2\nKorea,3\n",
        'name,z\nCôte d’Ivoire,1\nPeru,2\n"Korea, Rep.",3\nChad,4\n',
    )
    ((warning, _),) = prepared(left, {"steps": {"join": {"dataset": "o", "by": {"country": "name"}}}}, o=right).warnings
    assert "2 of 3 rows found no match in o" in warning and "3 of its 4 rows went unused" in warning
    assert "Cote d'Ivoire / Côte d’Ivoire, Korea / Korea, Rep." in warning and "Korea" not in withheld(warning)


def test_periods_match_however_they_are_spelt():
    left, right = "m,x\nOct 2010,1\nNov 2010,2\n", "m,z\n2010M11,5\n2010M10,4\n"
    assert after(left, {"join": {"dataset": "o", "by": "m"}}, o=right)["z"] == [4, 5]
    assert after(left, {"stack": "o"}, o=right)["m"] == ["2010-10", "2010-11", "2010-11", "2010-10"]


def test_stack_matches_columns_by_name():
    found = prepared("g,x\nmale,1\nf,2\n", {"steps": {"stack": "o"}}, o="X,g,new\n3,Male,5\n")
    assert (
        found.table.columns["x"].values.tolist() == [1, 2, 3] and "new: not in the rows so far" in found.warnings[0][0]
    )
    assert "case: merge" in found.table.columns["g"].trouble


@pytest.mark.parametrize(
    ("text", "step", "other", "words"),
    [
        (WIDE, {"join": {"dataset": "o", "by": "state"}}, LONG, "several rows for state AL; state AZ.*multiply"),
        (
            LONG,
            {"join": {"dataset": "o", "by": "year"}},
            "year,z\nlate,1\nearly,2\n",
            "a number such as '1982' here, and a text",
        ),
        (LONG, {"join": {"dataset": "o", "by": ["state", "year"]}}, LONG, "rate would be there twice"),
        (LONG, {"join": {"dataset": "o", "by": "year"}}, "year,z\n82,1\n83,2\n", "6 of 6 rows found no match"),
        (
            LONG,
            {"join": {"dataset": "o", "by": "year"}},
            "year,z\n1982,1\n198x,2\n1984,3\n",
            "in o, column year is unusable",
        ),
        (
            LONG,
            {"stack": "o"},
            "state,year\n1,1990\n2,1991\n",
            "state in the rows so far is a text.*state in o is a number",
        ),
        (
            LONG + "AL,1982,9\n",
            {"wider": {"names": "year", "values": "rate"}},
            LONG,
            "several rows have state AL, year 1982",
        ),
        ("g,k,code,v\na,p,P,1\na,q,Q,2\nb,p,P,3\n", {"wider": {"names": "k", "values": "v"}}, LONG, "List under keep:"),
        (WIDE, {"longer": {}}, LONG, "state is a text.*1982 is a number"),
        (LONG, {"summarise": {"by": "state", "columns": {"r": "rate"}}}, LONG, r"Write mean\(rate\)"),
        (LONG, {"sample": {"rows": 7}}, LONG, "only 6 rows"),
        (LONG, {"sample": {"rows": 10**9, "replace": True}}, LONG, "past the limit"),
        (LONG, {"rename": {"year": "rate"}}, LONG, "two columns would be called year"),
    ],
)
def test_the_classic_accidents_are_errors(text, step, other, words):
    with pytest.raises(Refused, match=words):
        after(text, step, o=other)


def test_a_sample_is_seeded_and_may_lack_a_level():
    text = sample().assign(n=range(80)).to_csv(index=False)
    first, again, other = (after(text, {"sample": {"rows": 20, "seed": seed}})["n"] for seed in (1, 1, 2))
    assert first == again != other and first == sorted(set(first)) and len(first) == 20
    one = after(text, {"sample": {"rows": 1}}, {"derive": {"d": "(g == 'north') + (g == 'south') + (g == 'west')"}})
    assert one["d"] == [1]


def test_labels_levels_faults_and_order_travel_and_a_model_reruns_only_for_its_columns(project):
    frame = sample().assign(t=range(80)).astype({"c": object})
    frame.loc[2, "c"] = "twelve"
    project.data(frame)
    project.write("data/o.csv", "g,size,unused\nnorth,big,1\nsouth,small,2\nwest,small,3\n")
    datasets = {
        "d": {"path": "data/d.csv", "time": "t", "columns": {"a": {"label": "Tenure", "unit": "years"}}},
        "o": {"path": "data/o.csv", "columns": {"size": {"levels": ["small", "big"]}}},
        "both": {
            "from": "d",
            "steps": [{"join": {"dataset": "o", "by": "g"}}, {"rename": {"stay": "a"}}, {"filter": "t > 0"}],
        },
    }
    model = {"dataset": "both", "formula": "y ~ lag(stay) + size"}
    project.configure(datasets=datasets, models={"m": model}, tables={"t": {"models": "m"}}).compute()
    assert list(project.numbers["models"]["m"]["terms"]) == ["Intercept", "lag_stay", "size_big"]
    assert "lag(Tenure)" in project.read("results/tables/t/table.txt")
    steps = json.loads(project.read("results/datasets/both/reading.json"))["steps"]
    assert [(one["step"], one["rows"]) for one in steps] == [
        ("source", 80),
        ("join o", 80),
        ("rename", 80),
        ("filter", 79),
    ]

    def key():
        with project.view() as view:
            return view.key(fit_of("m"))

    before = key()
    project.edit("big,1", "big,9", "data/o.csv")
    assert project.compute() and key() == before
    project.edit("west,small", "west,big", "data/o.csv")
    assert project.compute() and key() != before
    project.edit("lag(stay)", "lag(c)")
    with pytest.raises(Refused, match=r"'twelve' \(row 4 of the file of d\)"):
        project.compute()


def test_a_failed_expectation_stops_what_is_made_from_the_dataset(project):
    expect = [{"type": "expect_column_values_to_be_between", "column": "a", "max_value": 2}]
    datasets = {"d": {"path": "data/d.csv", "expect": expect, "export": "csv"}, "e": {"from": "d"}}
    with pytest.raises(Refused, match="fails in"):
        project.configure(sample(), datasets=datasets).compute()
    assert not project.has("results/datasets/e") and not project.has("results/datasets/d/data.csv")
    assert len(project.read("results/datasets/d/failing_rows.csv").splitlines()) == 1 + (sample().a > 2).sum()


def test_exports_read_back_with_their_labels(project):
    project.write(
        "data/d.csv",
        "net pay,size,day,quarter,note\n1.25,big,2020-01-31,2020Q1,=1+1\n,small,,2020Q2,{=A1}\n3,big,1999-12-01,,\n",
    )
    described = {"net pay": {"label": "Pay", "unit": "EUR"}, "size": {"levels": ["small", "big"]}}
    project.configure(dataset={"columns": described, "export": ["csv", "xlsx", "dta", "parquet"]}).compute()
    files, source = project.results(), columns(read(project.read("data/d.csv")))
    back = {
        kind: read(files[f"datasets/d/data.{kind}"], f"d.{kind}", **({"sheet": "data"} if kind == "xlsx" else {}))
        for kind in ("csv", "xlsx", "dta", "parquet")
    }
    assert columns(back["xlsx"]) == columns(back["parquet"]) == source
    assert list(columns(back["dta"]).values()) == list(source.values())
    assert columns(back["csv"]) == source | {"note": ["'=1+1", "{=A1}", None]}
    assert back["dta"].columns["net_pay"].label == "Pay (EUR)" and back["parquet"].columns["net pay"].unit == "EUR"
    assert back["dta"].columns["size"].levels == back["parquet"].columns["size"].levels == ["small", "big"]
    assert pd.read_csv(io.BytesIO(files["datasets/d/codebook.csv"])).label[0] == "Pay"
    project.forget(".regmill", "results")
    assert project.compute().results() == files


def test_a_sheet_keeps_days_times_early_dates_and_gaps(project):
    rows = ["2020-03-01,2020-03-01 08:30,1850-01-02,1", ",,,2", "2021-12-31,2021-12-31 23:59,1999-01-02,"]
    project.write("data/d.csv", "\n".join(["day,moment,early,x", *rows]))
    project.configure(dataset={"export": "xlsx"}).compute()
    sheet = pd.read_excel(project.root / "results/datasets/d/data.xlsx", engine="calamine")
    assert sheet.iloc[2, :3].tolist() == [pd.Timestamp("2021-12-31"), pd.Timestamp("2021-12-31 23:59"), "1999-01-02"]
    assert sheet.iloc[1].isna().tolist() == [True, True, True, False] and sheet.x.count() == 2


@pytest.mark.parametrize(
    ("datasets", "words"),
    [
        ("{a: {from: b}, b: {from: a}}", "made from itself"),
        ("{a: {from: bb}, b: {path: b.csv}}", "a.from: there is no dataset 'bb'"),
        ("{a: {path: a.csv, steps: [{jion: {}}]}}", "Did you mean 'join'"),
        ("{a: {path: a.csv, steps: [{longer: {kep: g}}]}}", "Did you mean 'keep'"),
        ("{a: {from: b, header: 2}, b: {path: b.csv}}", "dataset that has the file"),
    ],
)
def test_mistakes_in_the_config(datasets, words):
    with pytest.raises(UsageError, match=words):
        load_project(f"datasets: {datasets}", "c.yaml")


def test_a_rerun_is_explained_in_the_configs_words(project):
    def specs():
        with project.compute().view() as view:
            return [as_plain(view.spec(task)) for task in view.steps if task.stage in ("ingest", "hand_out")]

    project.configure(sample(), {"export": "csv", "derive": {"z": "a + 1"}})
    before = specs()
    project.edit("a + 1", "a + 2")
    assert list(map(explain, before, specs())) == ["derive changed", "column z changed"]
