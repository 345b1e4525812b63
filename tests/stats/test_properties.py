"""What must hold on any data, tried on seeded samples."""

import numpy as np
import pytest
from scipy import stats

from regmill.analysis.influence import coefficients_without_groups, coefficients_without_row, measure_influence
from regmill.analysis.partial import added_variable
from regmill.analysis.profiles import Profile
from regmill.analysis.shapiro_wilk import shapiro_wilk
from regmill.estimators.model import Model
from regmill.estimators.registry import fit_model
from regmill.present.keys import flatten
from regmill.records.models import ModelSpec
from support import sample

FORMULAS = ["y ~ a", "y ~ a + b + g", "y ~ 0 + a + c", "y ~ a * g + log(b)", "log(y) ~ a + I(a**2)"]
cases = pytest.mark.parametrize(
    ("seed", "formula", "weighted"), [(seed, text, seed % 2 == 1) for seed, text in enumerate(FORMULAS * 2)]
)


def fitted(frame, formula, weighted=False, family="gaussian"):
    spec = ModelSpec({}, formula, [], estimator=family, weights="spare" if weighted else None)
    return fit_model(Model(spec, frame))


@cases
def test_leverages_sum_to_k(seed, formula, weighted):
    fit = fitted(sample(40, seed), formula, weighted)
    assert fit.leverage.sum() == pytest.approx(fit.k)


@cases
def test_closed_forms_equal_real_refits(seed, formula, weighted):
    frame = sample(30, seed)
    fit = fitted(frame, formula, weighted)
    influence, matrix = measure_influence(fit), fit.design.matrix
    roots = np.sqrt(frame.spare.to_numpy()) if weighted else np.ones(30)
    for row in range(0, 30, 3):
        without = fitted(frame.drop(row), formula, weighted)
        change, sigma = fit.estimate.coefficients - without.estimate.coefficients, np.sqrt(without.dispersion)
        moved = roots * (matrix @ change)
        assert coefficients_without_row(fit, row) == pytest.approx(without.estimate.coefficients)
        assert influence.cooks[row] == pytest.approx(moved @ moved / fit.k / fit.dispersion)
        assert influence.dffits[row] == pytest.approx(moved[row] / sigma / np.sqrt(fit.leverage[row]))
        assert influence.dfbetas[:, row] == pytest.approx(change / fit.errors * np.sqrt(fit.dispersion) / sigma)
        assert influence.studentized[row] == pytest.approx(fit.pearson[row] / sigma / np.sqrt(1 - fit.leverage[row]))


@pytest.mark.parametrize(("formula", "family"), [("y ~ a + b", "gaussian"), ("hit ~ a + b", "logit")])
def test_leaving_a_group_out_equals_a_refit(formula, family):
    frame, groups = sample(90), np.random.default_rng(1).integers(5, size=90)
    without = coefficients_without_groups(fitted(frame, formula, family=family), groups)
    for group in range(5):
        assert without[group] == pytest.approx(
            fitted(frame[groups != group], formula, family=family).estimate.coefficients
        )


@cases
def test_the_added_variable_slope_is_the_coefficient(seed, formula, weighted):
    frame = sample(50, seed)
    fit = fitted(frame, formula, weighted)
    both = np.column_stack([fit.design.matrix, fit.design.outcome]) * np.reshape(fit.rows.root_weights, (-1, 1))
    others, pair = both[:, :-2], both[:, -2:]
    x, y = added_variable(fit, fit.k - 1)
    assert np.column_stack([x, y]) == pytest.approx(pair - others @ np.linalg.lstsq(others, pair)[0], abs=1e-8)
    assert x @ y / (x @ x) == pytest.approx(fit.estimate.coefficients[-1])


@pytest.mark.parametrize("seed", range(3))
def test_changing_units_changes_no_test(project, seed):
    def unit_free(frame):
        numbers = project.fit(frame, "y ~ a + b * g + I(a**2)")
        kept = {key: numbers[key] for key in ("tests", "anova", "vif", "influence", "r2", "f_p", "condition_number")}
        return {key: value for key, value in flatten(kept) if isinstance(value, float)}

    frame, scales = sample(100, seed), 10.0 ** np.random.default_rng(seed).integers(-6, 10, 3)
    rescaled = frame.assign(y=frame.y * scales[0], a=frame.a * scales[1], b=frame.b * scales[2])
    assert unit_free(rescaled) == pytest.approx(unit_free(frame), rel=1e-6)


@pytest.mark.parametrize("formula", ["y ~ I(a + 1e6) + b + C(level)", "y ~ 0 + C(level) + b", "y ~ a + b + g"])
def test_the_quick_factorisations_of_large_designs_equal_householders(formula, monkeypatch):
    def results():
        fit = fitted(frame, formula, weighted=True)
        return [fit.estimate.coefficients, fit.errors, fit.leverage, measure_influence(fit).dfbetas[:, :5].ravel()]

    frame = sample(9000).assign(level=np.arange(9000) % 120, b=lambda rows: rows.a + rows.b / 100)
    quick = results()
    monkeypatch.setattr("regmill.estimators.basis._WIDE", np.inf)
    monkeypatch.setattr("regmill.estimators.basis._SMALL_CELLS", np.inf)
    assert np.concatenate(quick) == pytest.approx(np.concatenate(results()), rel=1e-7, abs=1e-10)


def test_a_partial_residual_has_the_slope_at_the_moderators_mean():
    frame = sample()
    fit = fitted(frame, "y ~ a * b")
    _, alone, _, crossed = fit.estimate.coefficients
    curve = Profile(fit.design, "a").matrix(np.array([0.0, 1.0])) @ fit.estimate.coefficients
    assert curve[1] - curve[0] == pytest.approx(alone + crossed * frame.b.mean())


@pytest.mark.parametrize("n", [3, 4, 5, 6, 11, 12, 50, 5000])
def test_shapiro_wilk_is_scipys(n):
    for shape in (1, 30, 3000):
        values = np.random.default_rng(n).gamma(shape, size=n)
        assert shapiro_wilk(values) == pytest.approx(tuple(stats.shapiro(values)), rel=1e-5)
