"""Tests and intervals, always on the covariance that the model reports."""

from typing import Any

import numpy as np
import scipy.linalg
from scipy import special

from regmill.config.estimators import Offer
from regmill.config.formula import term_key
from regmill.estimators.covariance import critical_value, f_test, wald
from regmill.estimators.fit import Fit

TERM_FIELDS = ("estimate", "se", "statistic", "p", "low", "high")
_WIDE = 400  # columns


def contrast_errors(fit: Fit, contrasts: np.ndarray) -> np.ndarray:
    return fit.errors_along(fit.directions(contrasts))


def infer(estimates: np.ndarray, errors: np.ndarray, df: float | None) -> list[dict[str, float]]:
    statistics = np.divide(estimates, errors, out=np.full(len(errors), np.nan), where=errors > 0)
    p = 2 * (special.ndtr(-np.abs(statistics)) if df is None else special.stdtr(df, -np.abs(statistics)))
    margin = critical_value(df) * errors
    columns = (estimates, errors, statistics, p, estimates - margin, estimates + margin)
    return [dict(zip(TERM_FIELDS, row, strict=True)) for row in np.column_stack(columns).tolist()]


def coefficient_table(fit: Fit) -> dict[str, dict[str, Any]]:
    keys = [coefficient.key for coefficient in fit.design.coefficients]
    if not fit.offers(Offer.INFERENCE):
        estimates = zip(keys, fit.estimate.coefficients.tolist(), strict=True)
        return {key: dict.fromkeys(TERM_FIELDS) | {"estimate": value} for key, value in estimates}
    rows = infer(fit.estimate.coefficients, fit.errors, fit.df)
    if ratio := fit.kind.ratio:
        for row in rows:
            with np.errstate(over="ignore"):
                ratios = np.exp([row["estimate"], row["low"], row["high"]]).tolist()
            row.update(zip((ratio, f"{ratio}_low", f"{ratio}_high"), ratios, strict=True))
    return dict(zip(keys, rows, strict=True))


def ancillary_table(fit: Fit) -> dict[str, dict[str, float]]:
    errors = np.sqrt(np.diag(fit.covariance)[fit.k :])
    rows = infer(fit.estimate.ancillary, np.where(errors > 0, errors, np.nan), fit.df)
    return dict(zip(fit.ancillary_names, rows, strict=True))


def overall_test(fit: Fit) -> dict[str, Any]:
    tested = slice(int(fit.design.formula.intercept), None)
    covariance = fit.covariance[: fit.k, : fit.k]
    statistic = wald(fit.estimate.on_basis[tested], covariance[tested, tested], np.trace(covariance))
    return _f_test(fit, statistic, fit.k - tested.start)


def type_two_anova(fit: Fit) -> dict[str, dict[str, Any]]:
    """Each term, given the others but not those that contain it, as in car's Anova."""
    design, table = fit.design, {}
    factor_sets = [set(term) for term in design.formula.terms]
    for term, factors, own in zip(design.formula.terms, factor_sets, design.term_columns, strict=True):
        above = [c for other, cs in zip(factor_sets, design.term_columns, strict=True) if factors < other for c in cs]
        statistic = _wald_on_coefficients(fit, own + above) - _wald_on_coefficients(fit, above)
        table[term_key(term)] = _f_test(fit, statistic, len(own))
    return table


def nested_test(small: Fit, large: Fit, gain: float) -> dict[str, Any] | None:
    """None unless the small model's columns lie in the large one's, however the two formulas spell them.

    `gain` is in log-likelihood.
    """
    if small.k >= large.k or not _differ_only_in_terms(small, large):
        return None
    narrow, wide = (large.rows.within(fit.design.matrix @ fit.basis.t) for fit in (small, large))
    combination = scipy.linalg.lstsq(wide, narrow, lapack_driver="gelsy", check_finite=False)[0]
    if (np.linalg.norm(narrow - wide @ combination, axis=0) > 1e-6 * np.linalg.norm(narrow, axis=0)).any():
        return None
    extra = large.k - small.k
    test = _f_test(large, _wald(large, np.linalg.qr(combination, mode="complete")[0][:, small.k :]), extra)
    ratio = max(2 * gain, 0)
    return {
        "nested_f": test["f"],
        "nested_p": test["p"],
        "nested_df": extra,
        "nested_lr": float(ratio),
        "nested_lr_p": float(special.chdtrc(extra, ratio)),
    }


def _differ_only_in_terms(small: Fit, large: Fit) -> bool:
    def rest(fit: Fit) -> tuple[Any, ...]:
        spec, formula = fit.model.spec, fit.design.formula
        return spec.estimator, spec.garch, set(formula.absorbed), set(formula.random), sorted(map(str, formula.offsets))

    return rest(small) == rest(large)


def _wald_on_coefficients(fit: Fit, columns: list[int]) -> float:
    if not columns:
        return 0.0
    if len(columns) > max(_WIDE, fit.k / 2) and np.array_equal(fit.covariance, np.eye(fit.k) * fit.dispersion):
        # Classical errors are alike in all directions, so it is what the few other columns leave of the estimate.
        others, estimate = np.linalg.qr(np.delete(fit.basis.r, columns, axis=1))[0], fit.estimate.on_basis
        return float(np.square(estimate - others @ (estimate @ others)).sum() / (fit.dispersion or np.nan))
    directions = fit.basis.t[columns].T
    return _wald(fit, directions / np.linalg.norm(directions) if len(columns) == 1 else np.linalg.qr(directions)[0])


def _wald(fit: Fit, directions: np.ndarray) -> float:
    """That the estimate is zero along orthonormal directions."""
    covariance = fit.covariance[: fit.k, : fit.k]
    return wald(fit.estimate.on_basis @ directions, directions.T @ covariance @ directions, np.trace(covariance))


def _f_test(fit: Fit, statistic: float, df: int) -> dict[str, Any]:
    return f_test(statistic, df, fit.df)
