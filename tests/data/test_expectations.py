import json

import pandas as pd
import pytest

from regmill.data.expectations import check_expectations
from regmill.data.faults import ROW
from regmill.problems import Problem
from support import Refused, sample

BETWEEN = {"type": "expect_column_values_to_be_between", "column": "a", "min_value": 0, "max_value": 10}


def validate(project, expectation, **dataset):
    frame = sample().assign(name=lambda frame: "r" + frame.index.astype(str), nothing=None)
    frame.loc[[5, 70], ["a", "g"]] = [99, "odd"]
    return project.fit(frame, "y ~ b", {"id": "name", "expect": [expectation], **dataset})


def test_a_failure_names_the_bounds_and_the_rows_and_stops_the_models(project):
    with pytest.raises(
        Refused, match=r"expect.0: .*min_value: 0, max_value: 10\) fails in 2 of 80 rows, namely r5, r70. Found: 99"
    ):
        validate(project, BETWEEN, filter="a < 50")
    assert json.loads(project.read("results/datasets/d/validation.json"))["success"] is False
    assert not project.has("results/models/m") and "r70" in project.read("results/report/index.html")


@pytest.mark.parametrize("leeway", [{"mostly": 0.95}, {"where": "g != 'odd'"}, {"severity": "warning"}])
def test_leeway(project, leeway):
    assert validate(project, BETWEEN | leeway)["n"] == 80
    assert ("r5" in project.warnings) == ("severity" in leeway)


@pytest.mark.parametrize(
    ("expectation", "words"),
    [
        (BETWEEN | {"column": "nothing"}, "no values to check"),
        (BETWEEN | {"column": "g"}, "could not be checked"),
        (BETWEEN | {"type": "expect_column_values_between"}, "Did you mean 'expect_column_values_to_be_between'"),
        (BETWEEN | {"minimum": 1}, "takes no 'minimum'"),
        ({"type": "expect_table_row_count_to_equal", "value": 81}, "found 80"),
        ({"type": "expect_column_to_exist", "column": "absent"}, "fails"),
    ],
)
def test_no_check_passes_unchecked(project, expectation, words):
    with pytest.raises(Refused, match=words):
        validate(project, expectation)


def test_a_change_of_type_alone_is_validated_again(project):
    expect = [{"type": "expect_column_values_to_be_of_type", "column": "hit", "type_": "int64"}]
    sample().to_parquet(project.root / "d.parquet")
    project.fit(None, "y ~ a", {"path": "d.parquet", "expect": expect})
    sample().astype({"hit": float}).to_parquet(project.root / "d.parquet")
    with pytest.raises(Refused, match="found float64"):
        project.compute()


def test_dates_can_have_bounds(project):
    frame = sample().assign(day=pd.date_range("2020-01-01", periods=80))
    expect = [{"type": "expect_column_values_to_be_between", "column": "day", "min_value": "2020-01-03"}]
    with pytest.raises(Refused, match="fails in 2 of 80 rows"):
        project.fit(frame, "y ~ a", {"expect": expect})


def test_values_are_tested_as_they_are_written():
    frame = pd.DataFrame({ROW: [1, 2, 3], "code": [None, 9999, 10002], "day": pd.date_range("2020-01-01", periods=3)})
    frame = frame.assign(g=pd.array(["1", "b", None], "str"), nothing=float("nan"))
    cases = {
        False: [
            {"type": "value_lengths_to_be_between", "column": "code", "min_value": 5},
            {"type": "values_to_match_regex", "column": "code", "regex": "^.{5,}$"},
            {"type": "values_to_not_be_in_set", "column": "day", "value_set": ["2020-01-02"]},
            {"type": "values_to_not_be_in_set", "column": "g", "value_set": [1]},
            {"type": "pair_values_a_to_be_greater_than_b", "column_A": "code", "column_B": "nothing"},
        ],
        True: [
            {"type": "values_to_match_regex", "column": "code", "regex": "^[0-9]+$"},
            {"type": "values_to_be_in_set", "column": "day", "value_set": ["2020-01-01", "2020-01-02", "2020-01-03"]},
            {"type": "values_to_be_in_type_list", "column": "g", "type_list": ["str"]},
        ],
    }
    for success, given in cases.items():
        outcomes = check_expectations(frame, [one | {"type": f"expect_column_{one['type']}"} for one in given])[0]
        assert [outcome["success"] for outcome in outcomes] == [success] * len(given)
    for kind in ("mean_to_be_between", "values_to_match_regex"):
        with pytest.raises(Problem, match=r"no bound|no pattern"):
            check_expectations(frame, [{"type": f"expect_column_{kind}", "column": "code"}])


@pytest.mark.parametrize("condition", ["g != 'North'", "g in ['west', 'nortth']", "lower(g) != 'NORTH'"])
def test_a_mistyped_level_is_refused(project, condition):
    with pytest.raises(Refused, match="Did you mean 'north'"):
        project.fit(sample(), "y ~ a", filter=condition)
    with pytest.raises(Refused, match="Did you mean 'north'"):
        project.fit(sample(), f"y ~ I({condition})")


def test_a_missing_value_is_not_reported_as_a_value(project):
    expect = [{"type": "expect_column_values_to_not_be_null", "column": "a"}]
    with pytest.raises(Refused, match=r"fails in 1 of 3 rows, namely 2\.$"):
        project.configure(sample(3).assign(a=[1, None, 2]), {"expect": expect}).compute()
