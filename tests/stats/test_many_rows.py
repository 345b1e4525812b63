"""The ways that only large data takes, against plain ones."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats import diagnostic

from regmill.analysis import auxiliary, collinearity, inference, summaries
from regmill.estimators import absorbed, groups, mixed_profile
from regmill.estimators.absorbed import Effects, shared_effects
from regmill.present.keys import flatten
from regmill.stages.numeric import parquet
from support import sample

LAYOUTS = {  # each set's levels, for 600 rows
    "balanced": [np.arange(600) // 6, np.arange(600) % 6],
    "sparse": [np.arange(600) // 3, np.random.default_rng(0).integers(0, 24, 600)],
    "wide": [np.arange(600) // 5, np.random.default_rng(1).permutation(600) % 60],
    "three": [np.arange(600) // 4, *np.random.default_rng(2).integers(0, 9, (2, 600))],
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_absorbed_effects_equal_their_dummies(layout, weighted):
    random = np.random.default_rng(3)
    weights, column = random.uniform(0.2, 5, 600) if weighted else None, random.normal(size=600)
    roots = np.sqrt(weights) if weighted else np.ones(600)
    dummies = np.hstack([np.eye(codes.max() + 1)[codes] for codes in LAYOUTS[layout]]) * roots[:, None]
    hat, effects = dummies @ np.linalg.pinv(dummies, 1e-10), shared_effects(LAYOUTS[layout], weights)
    assert effects.leverage == pytest.approx(np.diag(hat), abs=1e-9)
    for levels in (effects.levels(column), effects.solve(column)):
        assert effects.at(levels) * roots == pytest.approx(hat @ (column * roots), abs=1e-9)


def test_models_on_the_same_groups_share_their_effects_though_each_is_appraised_on_a_sample(project, monkeypatch):
    made, frame = [], sample(90_000).assign(unit=np.arange(90_000) // 9)
    monkeypatch.setattr(
        absorbed, "Effects", lambda sets, weights: made.append(len(sets[0].codes)) or Effects(sets, weights)
    )
    models = {name: {"formula": f"y ~ a + {name} | unit + g"} for name in "bc"}
    project.configure(frame, models=models).compute()
    assert made.count(90_000) == 1 and min(made) < 45_000


def test_shared_work_follows_the_content():
    codes, weights = [np.arange(100) // 5], np.linspace(1, 2, 100)
    assert shared_effects(codes, weights) is shared_effects([codes[0].copy()], weights.copy())
    assert shared_effects(codes, weights).totals[0] != shared_effects(codes, weights[::-1]).totals[0]
    labels = pd.Series(np.random.default_rng(0).integers(0, 50, 30_000), dtype=float).mask(lambda x: x == 7)
    texts = labels.astype("str")
    for one in (labels, labels[::-1], labels.fillna(0).astype(int), labels.sort_values(), texts, texts[1:], texts[:-1]):
        codes, distinct = groups.sorted_codes(one)
        expected = pd.factorize(one, sort=True)
        assert (codes == expected[0]).all() and distinct.equals(expected[1])
    assert groups.factorised(texts)[0] is groups.factorised(pd.Index(texts))[0]


@pytest.mark.parametrize("formula", ["y ~ a + b + g", "y ~ 0 + a + b", "y ~ a + b | g"])
@pytest.mark.parametrize("weights", [{}, {"weights": "c"}])
def test_residual_tests_do_not_depend_on_the_size_of_a_block(project, monkeypatch, formula, weights):
    def numbers():
        found = dict(flatten(project.fit(sample(203), formula, **weights)["tests"]))
        return {key: value for key, value in found.items() if isinstance(value, float)}

    whole = numbers()
    monkeypatch.setattr(auxiliary, "_BLOCK_CELLS", 0)
    monkeypatch.setattr(auxiliary, "_LEAST_BLOCK_ROWS", 17)
    project.forget(".regmill")
    assert len(whole) > 10 and numbers() == pytest.approx(whole, rel=1e-8)


def test_residual_tests_of_many_rows_equal_statsmodels(project):
    frame = sample(25_000)
    tests, fit = project.fit(frame, "y ~ a + b + c")["tests"], smf.ols("y ~ a + b + c", frame).fit()
    expected = {
        "white": diagnostic.het_white(fit.resid, fit.model.exog)[0],
        "breusch_pagan": diagnostic.het_breuschpagan(fit.resid, fit.model.exog)[0],
        "reset": float(diagnostic.linear_reset(fit, 3, use_f=True).fvalue),
    }
    assert {name: tests[name]["statistic"] for name in expected} == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    "formula", ["y ~ a + b + C(level)", "y ~ C(level)", "y ~ 0 + C(level) + a", "y ~ a * C(level)"]
)
def test_the_short_cuts_for_a_factor_of_many_levels_change_nothing(project, monkeypatch, formula):
    def numbers():
        model = project.fit(sample(300).assign(level=np.arange(300) % 20), formula, weights="c")
        return dict(flatten({key: model[key] for key in ("vif", "condition_number", "anova")}))

    plain = numbers()
    for module in (collinearity, inference):
        monkeypatch.setattr(module, "_WIDE", 5)
    project.forget(".regmill")
    assert numbers() == pytest.approx(plain, rel=1e-8)


@pytest.mark.parametrize("formula", ["y ~ a + b", "y ~ 0 + a + b", "y ~ 0 + g + a"])
def test_breusch_pagan_always_has_a_constant(project, formula):
    frame = sample()
    test, fit = project.fit(frame, formula)["tests"]["breusch_pagan"], smf.ols(formula, frame).fit()
    second = smf.ols(formula.replace("0 + ", ""), frame.assign(y=fit.resid**2)).fit()
    assert (test["statistic"], test["df"]) == pytest.approx((len(frame) * second.rsquared, second.df_model))


RUNS = np.repeat(np.arange(300), np.random.default_rng(0).integers(1, 30, 300))
PARTITIONS = {
    "sorted": RUNS,
    "reversed": RUNS[::-1],
    "one row out of place": np.append(RUNS, 7),
    "the last rows in no group": np.append(RUNS, [-1, -1]),
    "the first rows in no group": np.append([-1, -1], RUNS),
}


@pytest.mark.parametrize("codes", PARTITIONS.values(), ids=PARTITIONS)
def test_sums_by_group_do_not_depend_on_the_order_of_the_rows(codes):
    partition, values = groups.Partition(codes), np.random.default_rng(1).normal(size=(len(codes), 2))
    members = codes == np.arange(300)[:, None]
    assert partition.sums(values) == pytest.approx(members @ values, abs=1e-12)
    assert (partition.sizes == members.sum(axis=1)).all()
    assert (partition.rows_of(7) == np.flatnonzero(members[7])).all()
    assert (partition.spread(np.arange(300.0)) == codes)[codes >= 0].all()


def test_one_late_row_ends_a_nesting():
    assert groups.is_nested(RUNS, RUNS // 10) and not groups.is_nested(RUNS // 10, RUNS)
    assert not groups.is_nested(np.append(RUNS, 0), np.append(RUNS // 10, 1))


def test_columns_that_are_kept_for_the_next_model_stay_within_their_bound(project, monkeypatch):
    monkeypatch.setattr(parquet, "_KEPT_BYTES", 3 * 8 * 80)
    frame, formulas = sample(80), {"first": "y ~ a + b + c", "second": "y ~ c", "third": "b ~ a"}
    project.configure(frame, models={name: {"formula": text} for name, text in formulas.items()}).compute()
    assert 0 < sum(column.nbytes for column in parquet._kept.values()) <= 3 * 8 * 80
    for name, text in formulas.items():
        assert project.number(f"models.{name}.r2") == pytest.approx(smf.ols(text, frame).fit().rsquared)


def test_autocorrelations_pair_rows_by_their_times_across_gaps():
    random = np.random.default_rng(4)
    periods, values = random.choice(90, 50, replace=False), random.normal(size=50)
    series = pd.Series(values - values.mean(), periods).reindex(range(90))
    expected = np.array([(series * series.shift(lag)).sum() for lag in range(13)])
    assert summaries.autocorrelations(values, periods, 12) == pytest.approx(expected / expected[0])


def test_a_mixed_model_too_large_to_lay_out_gives_the_same_fit(project, monkeypatch):
    def numbers():
        frame = sample(400).assign(school=np.arange(400) % 8, year=np.arange(400) // 50)
        frame["y"] += np.sin(frame.school) * (1 + frame.a) + np.cos(frame.school * 3) + np.sin(frame.year)
        model = project.fit(frame, "y ~ a + (1 + a | school) + (1 | year)", weights="c")
        return model["loglik"], model["terms"]["a"]["se"]

    laid_out = numbers()
    monkeypatch.setattr(mixed_profile, "_MOST_LAID_OUT", 0)
    monkeypatch.setattr(mixed_profile._Equations, "_lay_out", None)
    project.forget(".regmill")
    assert numbers() == pytest.approx(laid_out, rel=1e-5)


def test_of_rows_that_tie_but_for_rounding_the_first_is_named(project):
    frame = sample(40).assign(a=np.tile([-0.7, 0.3, 1.3, 0.3], 10))
    assert project.fit(frame, "y ~ a")["influence"]["leverage_max_row"] == "1"
    assert project.fit(frame.assign(a=0.6 - frame.a), "y ~ a")["influence"]["leverage_max_row"] == "1"


def test_levels_that_few_rows_link_are_solved_without_long_iteration(monkeypatch):
    monkeypatch.setattr(absorbed, "_MOST_STEPS", 3)
    rows = np.arange(1200)
    codes, column = [rows // 4, (rows + 1) // 8], np.random.default_rng(5).normal(size=1200)
    dummies = np.hstack([np.eye(own.max() + 1)[own] for own in codes])
    effects = shared_effects(codes, None)
    assert effects.at(effects.solve(column)) == pytest.approx(dummies @ np.linalg.lstsq(dummies, column)[0], abs=1e-8)
