"""Lags, groups, bins, draws and distributions in expressions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from data_support import columns, prepared
from regmill.config.expression import parse_expression
from regmill.config.scalar import evaluate_scalar
from regmill.problems import Problem
from support import Refused, sample

PANEL = "g,t,x\nb,2002,32\na,2001,2\na,2000,1\na,2003,8\nb,2001,16\na,2004,\n"


def derived(text, expression, **dataset):
    return prepared(text, {"derive": {"new": expression}, **dataset}).table.columns["new"]


def values(column):
    return [None if pd.isna(value) else value for value in column.values]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("lag(x)", [16, 1, None, None, None, 8]),
        ("lag(x, 2)", [None, None, None, 2, None, None]),
        ("lead(x)", [None, None, 2, None, 32, None]),
        ("diff(log2(x))", [1, 1, None, None, None, None]),
        ("lag(g)", ["b", "a", None, None, None, "a"]),
        ("cumsum(x)", [48, 3, 1, 11, 16, None]),
        ("x - median(x, by=g)", [8, 0, -1, 6, -8, None]),
        ("sum(x, by=[g, t > 2001])", [32, 3, 3, 8, 16, 8]),
        ("count(x, by=g) / count()", [1 / 3, 0.5, 0.5, 0.5, 1 / 3, 0.5]),
        ("max(x, 10) - max(x)", [0, -22, -22, -22, -16, None]),
        ("bin(x, [2, 16], ['low', 'mid', 'high'])", ["high", "mid", "low", "mid", "high", None]),
        ("bin(x, [8])", ["≥8", "<8", "<8", "≥8", "≥8", None]),
    ],
)
def test_within_units_and_across_gaps(expression, expected):
    assert values(derived(PANEL, expression, panel={"unit": "g", "time": "t"})) == pytest.approx(expected)
    assert parse_expression(str(tree := parse_expression(expression))) == tree


@pytest.mark.parametrize(
    "times",
    [
        "1990 1995 2000 2010",
        "201011 201012 201101 201103",
        "2010.3 2010.4 2011.1 2011.3",
        "2010.833 2010.917 2011 2011.167",
        "2010m11 2010m12 2011m1 2011m3",
        "2010Q3 2010Q4 2011Q1 2011Q3",
        "2020-W52 2020-W53 2021-W01 2021-W03",
        "2008/09 2009/10 2010/11 2012/13",
        "2021-01-29 2021-02-26 2021-03-31 2021-05-28",
        "2020-10-01 2021-01-01 2021-04-01 2021-10-01",
        "2021-01-04 2021-01-11 2021-01-18 2021-02-01",
        "2021-01-04 2021-01-05 2021-01-06 2021-01-08",
        "20210130 20210131 20210201 20210203",
    ],
)
def test_the_series_own_step(times):
    text = "t,x\n" + "".join(f"{time},{row}\n" for row, time in reversed(list(enumerate(times.split()))))
    assert values(derived(text, "lag(x)", time="t")) == [None, 1, 0, None]


def test_trading_days_go_by_row():
    days = pd.bdate_range("2020-12-21", periods=15).drop("2020-12-25")
    for dates in (
        days,
        pd.bdate_range("2021-01-04", periods=60)
        .insert(5, pd.Timestamp("2021-01-09"))
        .insert(6, pd.Timestamp("2021-01-10")),
    ):
        text = pd.DataFrame({"t": dates, "x": range(len(dates))}).to_csv(index=False)
        assert values(derived(text, "diff(x)", time="t")) == [None] + [1] * (len(dates) - 1)


@pytest.mark.parametrize(
    ("text", "expression", "dataset", "words"),
    [
        (PANEL, "lag(x)", {}, "Give the dataset time:"),
        (PANEL, "lag(x)", {"time": "t"}, "several rows have t 2001.*set panel:"),
        ("t,x\nw9,1\nw10,2\n", "lag(x)", {"time": "t"}, "no order in time"),
        ("t,x\n1990,1\n1995,2\n1998,2\n", "lag(x)", {"time": "t"}, "no regular step"),
        (PANEL, "mean(g)", {}, "must be a number"),
        (PANEL, "mean(x, by='g')", {}, "without quotes"),
        (PANEL, "bin(x, [5, 2])", {}, "above the one before"),
        (PANEL, "bin(x, [5], ['low'])", {}, "give 2 different labels"),
        (PANEL, "normal(0, 1)", {}, "has a seed:"),
        (PANEL, "normal(0, -1)", {"seed": 1}, "sd is 0 or more"),
    ],
)
def test_what_has_no_answer_is_refused(text, expression, dataset, words):
    with pytest.raises(Refused, match=words):
        derived(text, expression, **dataset)


def test_a_fault_moves_with_its_lag_and_spoils_its_group():
    text, panel = PANEL.replace("2000,1", "2000,one"), {"unit": "g", "time": "t"}
    assert derived(text, "lag(x)", panel=panel).faults.notna().tolist() == [0, 1, 0, 0, 0, 0]
    means = derived(text, "mean(x, by=g)")
    assert values(means) == [24, None, None, None, 24, None] and "'" in means.faults[5]
    assert "zero or negative" in derived(PANEL, "mean(log(x - 1))").faults[0]


def test_periods_compare_and_have_years():
    text = 't,w\nOct 2010,wave-12\nFeb 2011,"w1,250"\n'
    assert values(derived(text, "t >= '2011m1'")) == [0, 1]
    assert values(derived(text, "year(t) + quarter(t) / 10")) == [2010.4, 2011.1]
    assert values(parsed := derived(text, "parse_number(w)")) == [12, None] and parsed.faults.count() == 1


def test_a_formula_lags_before_the_models_filter_and_text_is_no_order(project):
    frame = sample().assign(t=range(80), wave=[f"w{row}" for row in range(80)])
    fit = project.fit(frame[::-1], "diff(y) ~ lag(y) + bin(a, [5], ['low', 'high'])", {"time": "t"}, filter="t >= 40")
    design = np.column_stack([np.ones(80), frame.y.shift(), frame.a >= 5])[40:]
    expected = np.linalg.lstsq(design, frame.y.diff()[40:])[0]
    assert fit["n"] == 40 and [term["estimate"] for term in fit["terms"].values()] == pytest.approx(expected)
    with pytest.raises(Refused, match=r"order_by: column wave is text, such as 'w0'"):
        project.fit(frame, "y ~ a", order_by="wave")
    split = {"e": {"models": "m", "split": {"rolling": 2, "by": "wave"}}}
    with pytest.raises(Refused, match="no order in time"):
        project.configure(models={"m": {"formula": "y ~ a"}}, evaluations=split).compute()


def simulated(derive, rows=4000, seed=1):
    return pd.DataFrame(columns(prepared(None, {"simulate": {"rows": rows, "seed": seed}, "derive": derive}).table))


def test_draws_have_their_distributions():
    laws = {
        "normal(1, 2)": stats.norm(1, 2),
        "normal(0, 1) - normal(0, 1)": stats.norm(0, 2**0.5),
        "uniform(2, 5)": stats.uniform(2, 3),
        "exponential(4)": stats.expon(scale=0.25),
        "student_t(3)": stats.t(3),
        "chisq(3)": stats.chi2(3),
        "bernoulli(0.2)": stats.bernoulli(0.2),
        "binomial(9, 0.3)": stats.binom(9, 0.3),
        "poisson(2.5)": stats.poisson(2.5),
        "choice([0, 1], [0.7, 0.3])": stats.bernoulli(0.3),
    }
    drawn = simulated({f"x{index}": text for index, text in enumerate(laws)})
    for (_, column), law in zip(drawn.items(), laws.values(), strict=True):
        assert max(abs((column <= at).mean() - law.cdf(at)) for at in law.ppf([0.1, 0.3, 0.5, 0.7, 0.9])) < 0.03
    assert np.abs(np.corrcoef(drawn.T) - np.eye(len(laws))).max() < 0.06


def test_a_columns_draws_depend_on_its_name_and_the_seed_alone():
    alone = simulated({"x": "normal(0, 1)"}, rows=5).x
    assert alone.equals(simulated({"z": "normal(0, 1)", "x": "normal(0, 1)"}, rows=9).x[:5])
    assert not alone.equals(simulated({"x": "normal(0, 1)"}, rows=5, seed=2).x)
    assert alone[0] == pytest.approx(-0.4440472168232243, rel=1e-12)  # sheets that have been handed out depend on it


@pytest.mark.parametrize(
    ("text", "in_r"),
    [
        ("qnorm(0.975)", 1.95996398454),
        ("qnorm(0.1, 5, 2, lower.tail=FALSE)", 7.563103131089),
        ("pnorm(9, lower.tail=FALSE)", 1.128588405954e-19),
        ("pnorm(1, 2)", 0.1586552539315),
        ("qt(0.975, 7)", 2.364624251593),
        ("qt(0.025, 7, lower.tail=FALSE)", 2.364624251593),
        ("pt(-2.5, 12.5)", 0.01361162893169),
        ("pt(30, 20, lower.tail=FALSE)", 2.097612662e-18),
        ("qf(0.95, 3, 40)", 2.838745398021),
        ("qf(0.01, 3, 40, lower.tail=FALSE)", 4.312569212492),
        ("pf(2, 3, 40)", 0.8705583020457),
        ("pf(90, 3, 40, lower.tail=FALSE)", 7.878997563639e-18),
        ("qchisq(0.95, 2)", 5.991464547108),
        ("qchisq(0.01, 5, lower.tail=FALSE)", 15.08627246939),
        ("pchisq(3, 4)", 0.4421745996289),
        ("pchisq(200, 4, lower.tail=FALSE)", 3.757276735781e-42),
    ],
)
def test_distributions_are_rs(text, in_r):
    assert evaluate_scalar(parse_expression(text), {}.get) == pytest.approx(in_r, rel=1e-9, abs=0)
    assert values(derived("a,b\n1,2\n", text)) == pytest.approx([in_r], rel=1e-9, abs=0)


@pytest.mark.parametrize(
    "text", ["qnorm(1)", "qt(1.5, 3)", "qt(0, 3)", "pt(1, 0)", "qf(0.5, -1, 2)", "pnorm(0, 0, -1)"]
)
def test_a_distribution_outside_its_domain(text):
    with pytest.raises(Problem, match="undefined"):
        evaluate_scalar(parse_expression(text), {}.get)
    assert "undefined" in derived("a,b\n1,2\n", text).faults[0]
