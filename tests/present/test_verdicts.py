"""What the verdicts name, what they leave in peace, and that their advice mends what it names."""

import re
from string import Formatter

import numpy as np
import pandas as pd
import pytest
import yaml

from benchmarks import verdict_rates
from benchmarks.verdict_rates import autoregression, simulate
from regmill.present.words.verdicts import course_sentences, verdicts_of
from regmill.present.words.wording import Wording, catalogue
from regmill.records.findings import Case, Grade, Remedy, Topic
from support import sample

SERIES, PANEL = {"time": "t"}, {"panel": {"unit": "unit", "time": "t"}}


def summary(project, model="m"):
    return " ".join(project.read(f"results/models/{model}/summary.txt").split())


def follow(project, frame, formula, dataset=None, **options):
    """The model's numbers, its summary, and its numbers once the summary's lines are pasted."""
    before, said = project.fit(frame, formula, dataset, **options), summary(project)
    lines = re.findall(r"^    (\w+: .*)$", project.read("results/models/m/summary.txt"), re.MULTILINE)
    assert lines == [f"{key}: {value}" for key, value in before["advice"].items()] != []
    return (
        before,
        said,
        project.fit(frame, dataset=dataset, **{"formula": formula} | options | yaml.safe_load("\n".join(lines))),
    )


def rows(design, *faults, n=400, seed=1):
    return simulate(design, faults, n, seed)[0].filter(regex=r"^\w+$")


def test_a_slice_of_the_benchmark_meets_the_rates_and_can_be_put_in_words():
    results = {}
    for design in verdict_rates.FAULTS:
        for faults in verdict_rates.plantings(design):
            for seed in range(1 if faults else 5):
                fit, diagnosis = verdict_rates.diagnosed(*simulate(design, faults, 400, seed))
                results.setdefault((design, faults), []).append(set(diagnosis.appraisal.alarms))
                say = Wording(fit, {})
                said = [text for verdict in verdicts_of(diagnosis.appraisal, say) for text in verdict.sentences]
                said += course_sentences(diagnosis.appraisal.course, say, None, True)
                assert not re.search(r"undefined|\bnan\b|unbiased", " ".join(said))
    for (fault, role), cells in verdict_rates.rates(results).items():
        raised = np.concatenate(cells)
        if len(raised) >= 10:
            assert raised.mean() <= 0.1 if role == "absent" else raised.mean() >= 0.9, (fault, role)


def test_the_catalogue_has_only_sentences_that_a_finding_can_reach():
    keys = {*Grade, *(f"{grade}_{case}" for grade in Grade for case in Case)}
    assert set(catalogue()["remedy"]) == set(Remedy)
    for topic in Topic:
        assert set(catalogue()[topic]) <= keys
        for text in catalogue()[topic].values():
            assert text.endswith(".") and list(Formatter().parse(text))


@pytest.mark.parametrize(
    ("design", "faults", "formula", "dataset", "options", "advised"),
    [
        ("plain", ["curvature", "heteroskedasticity"], "y ~ a + b", None, {}, "y ~ a + b + I(a**2) se: HC3"),
        ("series", ["trend", "autocorrelation", "heteroskedasticity"], "y ~ a + b", SERIES, {}, "+ t se: {hac:"),
        ("series", ["season"], "y ~ a + b", SERIES, {}, "+ C(t % 12)"),
        ("series", ["volatility_clustering"], "y ~ a + b", SERIES, {}, "variance: {garch: [1, 1]}"),
        ("lagged", ["autocorrelation"], "y ~ a + b + lag(y)", SERIES, {}, "+ lag(y, 2) + lag(a) + lag(b)"),
        ("panel", ["group_effect"], "y ~ a + b", PANEL, {}, "y ~ a + b | unit"),
        ("panel", ["autocorrelation", "heteroskedasticity"], "y ~ a + b", PANEL, {}, "se: {cluster: unit}"),
        ("poisson", ["overdispersion"], "y ~ a + b", None, {"family": "poisson"}, "family: negbin"),
        ("mixed", ["varying_slope"], "y ~ a + b + (1 | unit)", None, {}, "(1 + a | unit)"),
        ("mixed", ["group_effect"], "y ~ a + b + (1 | unit)", None, {}, "mean(a, by=unit)"),
    ],
)
def test_the_pasted_advice_mends_what_is_named(project, design, faults, formula, dataset, options, advised):
    before, said, after = follow(project, rows(design, *faults), formula, dataset, **options)
    assert set(before["alarms"]) == set(faults) and advised in said
    assert after["alarms"] == [] and after["advice"] == {}


def test_shocks_to_periods_and_to_groups_get_their_own_advice(project):
    frame, shocks = rows("panel", seed=2), np.random.default_rng(1).normal(size=50)
    before, _, after = follow(project, frame.assign(y=frame.y + frame.t % 2), "y ~ a + b", PANEL)
    assert before["alarms"] == ["period_effects"] and before["advice"] == {"formula": "y ~ a + b | t"}
    assert after["alarms"] == []
    frame = frame.assign(hit=(frame.y + 2 * shocks[frame.unit] > 0) * 1)
    before, _, after = follow(project, frame, "hit ~ a + b", family="logit", groups="unit")
    assert before["alarms"] == ["dependence_within_units"] and before["advice"] == {"se": "{cluster: unit}"}
    assert after["verdicts"]["valid"] == "no concern found"
    assert project.fit(sample(200), "hit ~ a", family="logit")["verdicts"]["valid"] == "not assessed"


def test_series_that_wander_are_told_to_difference(project):
    before, _, after = follow(project, rows("wandering", "unit_root"), "y ~ a", SERIES)
    assert "unit_root" in before["alarms"] and before["advice"]["formula"] == "diff(y) ~ diff(a)"
    assert "unit_root" not in after["alarms"]


@pytest.mark.parametrize(
    "times",
    [pd.date_range("2001", periods=240, freq="MS"), pd.period_range("2001", periods=240, freq="M").strftime("%b %Y")],
)
def test_a_trend_and_a_season_are_written_for_dates_and_periods(project, times):
    frame = rows("series", "trend", "season", n=240).assign(t=times)
    before, _, after = follow(project, frame, "y ~ a + b", SERIES)
    assert before["alarms"] == ["trend", "season"] and "C(month(t))" in before["advice"]["formula"]
    assert after["alarms"] == []


def test_a_trend_is_shown_to_move_the_slope_though_the_errors_are_robust(project):
    frame = rows("series").assign(a=lambda rows: rows.a + rows.t / 100, y=lambda rows: rows.y - rows.t / 100)
    before, said, after = follow(project, frame, "y ~ a + b", SERIES, se={"hac": 8})
    slopes = [one["terms"]["a"]["estimate"] for one in (before, after)]
    moved = re.search(r"With the trend, the coefficient of a goes from (\S+) to (\S+)\. ", said)
    assert "trend" in before["alarms"] and list(map(float, moved.groups())) == pytest.approx(slopes, rel=0.01)


def test_a_log_that_mends_everything_is_the_only_advice(project):
    before, said, after = follow(project, rows("plain").assign(y=lambda rows: np.exp(rows.y / 2)), "y ~ a + b")
    assert len(before["alarms"]) > 1 and before["advice"] == {"formula": "log(y) ~ a + b"}
    assert after["alarms"] == [] and "in percent" in said


def test_the_report_has_the_advice_line_by_line(project):
    project.fit(rows("plain", "curvature", "heteroskedasticity"), "y ~ a + b")
    assert "    formula: y ~ a + b + I(a**2)\n    se: HC3</code>" in project.read("results/report/index.html")


def test_a_reciprocal_keeps_the_signs_of_the_slopes(project):
    frame = sample(400).assign(y=lambda rows: 1 / (39 - rows.y))
    before, said, after = follow(project, frame, "y ~ a + b")
    assert before["advice"] == {"formula": "I(-(1 / y)) ~ a + b"} and "keeps the signs" in said
    assert after["terms"]["a"]["estimate"] > 0 and before["terms"]["a"]["estimate"] > 0


def test_lines_for_awkward_names_can_be_pasted(project):
    frame = rows("panel", "curvature", "autocorrelation").rename(columns={"y": "pay: net", "unit": "firm, #"})
    _, _, after = follow(project, frame, "`pay: net` ~ a + b", {"panel": {"unit": "firm, #", "time": "t"}})
    assert after["advice"] == {} and after["clusters"] == 50


@pytest.mark.parametrize(
    ("design", "faults"), [("panel", ["trend", "autocorrelation"]), ("series", ["season", "autocorrelation"])]
)
def test_many_rows_are_judged_by_a_sample_that_keeps_their_dependence(design, faults):
    appraisal = verdict_rates.diagnosed(*simulate(design, faults, 90_000, 0))[1].appraisal
    (sampled,) = (one.values["n"] for one in appraisal.findings if one.case == Case.SAMPLED)
    assert appraisal.alarms == faults and 39_000 < sampled < 41_000


def test_persistence_is_not_volatility(project):
    frame = rows("series").assign(
        y=lambda rows: rows.a + autoregression(np.random.default_rng(1).normal(size=400), 0.8)
    )
    model = project.fit(frame, "y ~ a", SERIES)
    assert model["tests"]["arch"]["p"] < 0.001 and model["alarms"] == ["autocorrelation"]


def test_the_order_of_a_file_is_not_taken_for_time(project):
    frame = sample(300)
    assert project.fit(frame.sort_values("y"), "y ~ a")["alarms"] == [] and "sorted by y" in summary(project)
    model = project.fit(frame.sort_values("b"), "y ~ a")
    assert "autocorrelation" in model["alarms"] and "That order may mean nothing" in summary(project)
    assert "se" not in model["advice"]


def test_dummies_and_derived_squares_are_not_collinearity(project):
    frame = rows("panel").assign(x=lambda rows: rows.unit % 7 + rows.b / 3)
    model = project.fit(frame, "y ~ a + a2 + x + C(unit)", {"derive": {"a2": "a**2"}})
    assert model["vif"]["x"] > 10 and model["vif"]["a"] > 10 and "collinearity" not in model["alarms"]
    assert "The coefficient of x rests on the" in summary(project)


def test_each_estimator_gets_its_own_verdicts(project):
    random = np.random.default_rng(0)
    frame = rows("panel").assign(z=random.normal(size=400), few=lambda rows: rows.unit // 5, day=np.arange(400))
    frame = frame.assign(still=frame.unit + frame.z / 5, treated=(frame.unit < 2) * 1, rare=(frame.index % 57 == 0) * 1)
    frame["broken"] = frame.z * np.exp(frame.day / 100)
    frame["cut"] = (frame.a - 3 + frame.z * np.exp(0.5 * frame.b)).clip(0)
    frame["even"] = frame.z - frame.groupby("unit").z.transform("mean")
    models = {
        "weak_instruments": {"formula": "y ~ b | a ~ z"},
        "few_clusters": {"formula": "y ~ a", "se": {"cluster": "few"}},
        "few_treated": {"formula": "y ~ a + treated", "se": {"cluster": "unit"}},
        "little_within_variation": {"formula": "y ~ still | unit"},
        "variance_on_boundary": {"formula": "even ~ a + (1 | unit)"},
        "persistent_variance": {"formula": "broken ~ 1", "order_by": "day", "variance": {"garch": [1, 1]}},
        "short_dynamic_panel": {"formula": "y ~ lag(y) | unit", "dataset": "panel"},
        "few_events": {"formula": "rare ~ a + b", "family": "logit"},
        "heteroskedasticity": {"formula": "cut ~ a + b", "family": "censored", "limits": {"lower": 0}},
    }
    datasets = {"d": {"path": "data/d.csv"}, "panel": {"path": "data/d.csv"} | PANEL}
    project.configure(frame, datasets=datasets, defaults={"dataset": "d", "figures": []}, models=models)
    for name, model in project.compute().numbers["models"].items():
        assert name.replace("treated", "clusters") in model["alarms"]
    assert project.number("models.variance_on_boundary.advice.formula") == "even ~ a"
    assert project.numbers["models"]["heteroskedasticity"]["advice"] == {}


def test_a_summary_follows_the_decimal_comma(project):
    frame = rows("panel", "curvature", n=1200).rename(columns={"a": "a.1"})
    model = {
        "formula": "y ~ a.1 + b | unit",
        "hypotheses": {"h": "b == 1"},
        "predict": {"p": {"a.1": 3, "b": 0, "unit": 1}},
    }
    project.configure(frame, decimal=",", models={"m": model}).compute()
    said = project.read("results/models/m/summary.txt")
    assert not re.search(r"\d\.\d", said) and "p < 0,001" in said and "1\u202f200 rows" in said and "I(a.1**2)" in said


def test_a_panel_is_told_to_cluster_and_is_left_alone_once_it_does(project):
    random, firm = np.random.default_rng(0), np.repeat(np.arange(30), 10)
    frame = pd.DataFrame({"firm": firm, "year": np.tile(np.arange(10), 30), "x": random.normal(size=30)[firm]})
    frame = frame.assign(y=frame.x + random.normal(size=30)[firm] + random.normal(size=300)).sample(
        frac=1, random_state=0
    )
    panel = {"panel": {"unit": "firm", "time": "year"}}
    plain = project.fit(frame, "y ~ x", panel)
    assert "autocorrelation" in plain["alarms"] and "{cluster: firm}" in project.read("results/models/m/summary.txt")
    clustered = project.fit(frame, "y ~ x", panel, se={"cluster": "firm"})
    assert "autocorrelation" not in clustered["alarms"]
    assert clustered["terms"]["x"]["se"] == pytest.approx(plain["se_if_clustered"]["x"])


def test_the_one_group_that_moves_the_result_is_named(project):
    frame = sample(200).assign(country=lambda frame: [f"c{row % 20}" for row in frame.index])
    frame.loc[frame.country == "c7", "y"] += 4 * (frame.a - 5)
    model = project.fit(frame, "y ~ a + b", groups="country")
    assert (model["without_group"]["group"], model["without_group"]["term"]) == ("c7", "a")
    assert "influential_group" in model["alarms"]


def test_repeated_predictors_raise_an_alarm_but_a_square_does_not(project):
    frame = sample().assign(c=lambda frame: frame.a + frame.c / 20)
    assert "collinearity" in project.fit(frame, "y ~ a + c")["alarms"]
    assert "collinearity" not in project.fit(frame, "y ~ a + I(a**2) + b")["alarms"]


def test_fixed_effects_within_clusters_get_no_false_error_and_raise_no_alarm(project):
    frame = sample(400).assign(firm=np.arange(400) // 8, treated=lambda frame: (frame.firm > 9) * frame.hit)
    model = project.fit(frame, "y ~ treated + C(firm)", se={"cluster": "firm"})
    assert model["terms"]["firm_1"]["se"] is None and model["terms"]["firm_1"]["p"] is None
    assert model["without_row"]["term"] == "treated" and "influential_row" not in model["alarms"]


def test_an_outcome_in_disguise_is_the_only_alarm(project):
    frame = sample().assign(copy=lambda frame: np.log(frame.y).astype("float32"))
    assert project.fit(frame, "log(y) ~ copy + a")["alarms"] == ["exact_fit"]
