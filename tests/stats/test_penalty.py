import numpy as np
import pytest

from support import sample


def gradient(project, kind, strength):
    """Of RSS/(2n) on the scaled columns, and the scaled coefficients."""
    frame = sample().assign(b=lambda frame: frame.b * 1e4, c=lambda frame: frame.c / 1e3)
    terms = project.fit(frame, "y ~ a + b + c", penalty={"kind": kind, "lambda": strength})["terms"]
    intercept, *slopes = (term["estimate"] for term in terms.values())
    x = frame[["a", "b", "c"]].to_numpy()
    residuals = frame.y.to_numpy() - intercept - x @ slopes
    assert residuals.mean() == pytest.approx(0, abs=1e-9)
    assert terms["a"]["p"] is None
    return residuals @ x / x.std(axis=0) / len(x), slopes * x.std(axis=0)


def test_ridge_is_at_the_minimum_of_its_objective(project):
    pull, scaled = gradient(project, "ridge", 0.5)
    assert pull == pytest.approx(0.5 * scaled)


def test_lasso_is_at_the_minimum_of_its_objective(project):
    pull, scaled = gradient(project, "lasso", 0.5)
    assert pull[:2] == pytest.approx(0.5 * np.sign(scaled[:2]))
    assert scaled[2] == 0 and abs(pull[2]) < 0.5


def test_the_one_standard_error_rule_shrinks_more(project):
    def chosen(rule):
        penalty = {"kind": "lasso", "lambda": "cv", "rule": rule}
        return project.fit(sample(), "y ~ a + b + c + spare + g", penalty=penalty, figures=["penalty"])["lambda"]

    assert chosen("1se") > chosen("min")
    assert project.has("results/models/m/figures/penalty.png")
