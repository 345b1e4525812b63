"""Where the libraries, left alone, give a wrong number without a word."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from regmill.problems import UsageError
from support import Refused, sample


def estimates(model):
    return {key: term["estimate"] for key, term in model["terms"].items()}


def test_a_cubic_in_millions_keeps_its_rank(project):
    x = np.linspace(1e6, 9e7, 60)
    frame = pd.DataFrame({"x": x, "y": 3 + 2e-6 * x - 4e-14 * x**2 + 5e-22 * x**3})
    found = estimates(project.fit(frame, "y ~ x + I(x**2) + I(x**3)"))
    assert found == pytest.approx({"Intercept": 3, "x": 2e-6, "x_2": -4e-14, "x_3": 5e-22}, rel=1e-7, abs=0)


def test_a_caret_is_a_power_and_integers_do_not_overflow(project):
    x = np.arange(3_000_000, 9_000_000, 200_000)
    found = estimates(project.fit(pd.DataFrame({"x": x, "y": 1e-18 * x.astype(float) ** 3 + 1}), "y ~ I(x^3)"))
    assert found["x_3"] == pytest.approx(1e-18, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("y ~ a + b + I(a + b)", {}, "collinear with a, b"),
        ("y ~ a + a**2", {}, r"I\(a\*\*2\)"),
        ("y ~ a + a^2", {}, r"I\(a\*\*2\)"),
        ("y ~ a/b", {}, r"I\(a/b\)"),
        ("y ~ log(a - 3)", {}, r"zero or negative.* \d+ rows"),
        ("y ~ a + log(y)", {}, "also among the predictors"),
        ("I(a > 5) ~ b + high", {"family": "logit"}, "separation: high"),
        ("hit ~ b + some_hits", {"family": "probit"}, "separation: some_hits"),
        ("y ~ a", {"family": "logit"}, "must be 0 or 1"),
        ("y ~ a", {"weights": "minus"}, "negative"),
        ("y ~ a + alone", {"se": "HC3"}, "leverage 1"),
        ("y ~ a + g", {"predict": {"p": {"a": 1, "g": "east"}}}, "no fitted row has the level 'east'"),
        ("y ~ a", {"rows": {"r": "a > 2"}}, "Narrow it to one"),
        ("y ~ aa", {}, r"config.yaml:\d+: models.m.formula: there is no column 'aa'. Did you mean 'a'"),
    ],
)
def test_refusals(project, formula, options, words):
    frame = sample().assign(minus=-1, alone=np.arange(80) == 0)
    frame = frame.assign(high=frame.a > 5, some_hits=(frame.hit == 1) & (frame.c > 6))
    with pytest.raises((Refused, UsageError), match=words):
        project.fit(frame, formula, **options)


@pytest.mark.parametrize("words", [("no", "yes"), (False, True), ("Non", "Oui"), ("failure", "success")])
def test_a_two_level_outcome_models_yes(project, words):
    frame = sample()
    expected = smf.logit("hit ~ a", frame).fit(disp=0).params["a"]
    model = project.fit(frame.assign(hit=[words[hit] for hit in frame.hit]), "hit ~ a", family="logit")
    assert model["terms"]["a"]["estimate"] == pytest.approx(expected)
    assert model["terms"]["a"]["odds_ratio"] == pytest.approx(np.exp(expected))
    assert "It models the probability of hit = " in project.read("results/models/m/summary.txt")


def test_marginal_effects_agree_with_statsmodels_where_it_is_right(project):
    expected = smf.probit("hit ~ a + b", sample()).fit(disp=0).get_margeff().margeff
    effects = project.fit(sample(), "hit ~ a + b", family="probit")["marginal_effects"]
    assert [effects[key]["estimate"] for key in "ab"] == pytest.approx(expected, rel=1e-5)


def test_a_square_or_a_product_made_under_derive_is_followed(project):
    derive = {"twice": "2 * a", "a2": "twice**2 / 4", "high": "b > 5", "both": "a * high", "other": "c * spare"}
    options = {"family": "logit", "predict": {"p": {"a": 3, "high": 1, "other": 9, "c": 2}}}
    formulas = {"made": "hit ~ a + a2 + high + both + c + other", "inline": "hit ~ a * high + I(a**2) + c + other"}
    models = {name: {"formula": formula, **options} for name, formula in formulas.items()}
    made, inline = (
        project.configure(sample(200), {"derive": derive}, models=models).compute().numbers["models"].values()
    )
    assert made["predictions"]["p"]["ci_low"] == pytest.approx(inline["predictions"]["p"]["ci_low"])
    assert list(made["marginal_effects"]) == ["a", "high", "c", "other"]
    for key, effect in inline["marginal_effects"].items():
        assert made["marginal_effects"][key] == pytest.approx(effect, rel=1e-5)


def test_blank_clusters_are_dropped_and_counted(project):
    frame = sample().assign(firm=[None] * 8 + [f"f{i % 9}" for i in range(72)])
    model = project.fit(frame, "y ~ a", se={"cluster": "firm"})
    assert (model["n"], model["n_dropped"], model["clusters"]) == (72, 8, 9)


def test_a_row_with_leverage_one_is_named_and_has_no_distance(project):
    model = project.fit(sample().assign(alone=np.arange(80) == 4), "y ~ a + alone")
    assert model["influence"]["exactly_fitted_rows"] == ["5"]
    assert model["influence"]["cooks_max"] < 1
    assert np.isnan(pd.read_parquet(project.root / "results/models/m/observations.parquet").cooks[4])


def test_levels_are_taken_after_the_sample_and_the_reference_can_be_chosen(project):
    frame = sample()
    frame.loc[frame.g == "north", "a"] = np.nan
    assert list(project.fit(frame, "y ~ a + g")["terms"]) == ["Intercept", "a", "g_west"]
    chosen = {"columns": {"g": {"reference": "west"}}}
    assert list(project.fit(frame, "y ~ g", chosen)["terms"]) == ["Intercept", "g_north", "g_south"]


def test_columns_may_be_called_like_functions_and_center_skips_gaps(project):
    frame = sample().rename(columns={"a": "C", "b": "log"}).drop(columns="c")
    frame.loc[0, "log"] = np.nan
    model = project.fit(frame, "y ~ C + center(log) + log(spare)")
    assert model["n"] == 79
    assert model["terms"]["C"]["estimate"] == pytest.approx(2, abs=0.2)


def test_simple_slopes_are_the_slopes_within_each_level(project):
    frame = sample()
    slopes = project.fit(frame, "y ~ a * g")["simple_slopes"]["a_by_g"]["at"]
    for level, rows in frame.groupby("g"):
        assert slopes[level]["estimate"] == pytest.approx(np.polyfit(rows.a, rows.y, 1)[0])


def test_exclusion_reports_both_fits(project):
    frame = sample()
    model = project.fit(frame, "y ~ a", exclude=[{"where": "g == 'west'", "reason": "another survey"}])
    assert (model["n"], model["with_excluded"]["n"]) == ((frame.g != "west").sum(), 80)
    assert "another survey" in project.read("results/models/m/summary.txt")


def test_predictions_say_when_they_extrapolate(project):
    frame = sample().assign(b=lambda frame: frame.a + frame.b / 50)
    points = {"inside": {"a": 5, "b": 5.1}, "beyond": {"a": 50, "b": 50}, "hidden": {"a": 2, "b": 8}}
    found = project.fit(frame, "y ~ a + b", predict=points)["predictions"]
    assert [point["extrapolates"] for point in found.values()] == [False, True, True]


def test_box_cox_suggests_a_log_unless_a_zero_rules_it_out(project):
    frame = sample(300).assign(y=lambda frame: np.exp(frame.y / 4))
    assert project.fit(frame, "y ~ a + b")["box_cox"]["suggested"] == 0
    frame.loc[0, "y"] = 0
    assert "rules out a log" in project.fit(frame, "y ~ a + b")["box_cox"]["reason"]


def test_an_id_as_a_factor_is_refused_before_any_matrix_is_made(project):
    frame = sample(20_000).assign(customer=lambda frame: "c" + frame.index.astype(str))
    with pytest.raises(Refused, match="customer has 20,000 levels"):
        project.fit(frame, "y ~ a + customer")
