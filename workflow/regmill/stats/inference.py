"""Tests and intervals, always on the covariance that the model reports."""

from typing import Any

import numpy as np
import scipy.linalg
from scipy import special
from statsmodels.stats.contrast import ContrastResults

from regmill.config.formula import term_key
from regmill.stats.fit import Fit

LEVEL = 0.95
TERM_FIELDS = ("estimate", "se", "statistic", "p", "low", "high")


def critical_value(df: float | None) -> float:
    tail = (1 + LEVEL) / 2
    return float(special.ndtri(tail) if df is None else special.stdtrit(df, tail))


def contrast_errors(fit: Fit, contrasts: np.ndarray) -> np.ndarray:
    return fit.errors_along(contrasts @ fit.basis.t)


def infer(estimates: np.ndarray, errors: np.ndarray, df: float | None) -> list[dict[str, float]]:
    statistics = np.divide(estimates, errors, out=np.full(len(errors), np.nan), where=errors > 0)
    if df is None:
        test = ContrastResults(statistic=statistics, distribution="norm")
    else:
        test = ContrastResults(t=statistics, df_denom=df)
    margin = critical_value(df) * errors
    columns = (estimates, errors, statistics, np.atleast_1d(test.pvalue), estimates - margin, estimates + margin)
    return [dict(zip(TERM_FIELDS, row, strict=True)) for row in np.column_stack(columns).tolist()]


def coefficient_table(fit: Fit) -> dict[str, dict[str, float]]:
    rows = infer(fit.estimate.coefficients, fit.errors, fit.df)
    if fit.family == "logit":
        for row in rows:
            with np.errstate(over="ignore"):
                ratios = np.exp([row["estimate"], row["low"], row["high"]]).tolist()
            row.update(zip(("odds_ratio", "odds_ratio_low", "odds_ratio_high"), ratios, strict=True))
    return {coefficient.key: row for coefficient, row in zip(fit.design.coefficients, rows, strict=True)}


def overall_test(fit: Fit) -> dict[str, Any]:
    tested = list(range(fit.design.formula.intercept, fit.k))
    return _f_test(fit, _wald(fit, np.eye(fit.k)[:, tested]), len(tested))


def type_two_anova(fit: Fit) -> dict[str, dict[str, Any]]:
    """Each term, given the others but not those that contain it, as in car's Anova."""
    design, table = fit.design, {}
    factor_sets = [set(term) for term in design.formula.terms]
    for term, factors, own in zip(design.formula.terms, factor_sets, design.term_columns, strict=True):
        above = [c for other, cs in zip(factor_sets, design.term_columns, strict=True) if factors < other for c in cs]
        statistic = _wald_on_coefficients(fit, own + above) - _wald_on_coefficients(fit, above)
        table[term_key(term)] = _f_test(fit, statistic, len(own))
    return table


def nested_test(small: Fit, large: Fit) -> dict[str, Any] | None:
    """None unless the small model's columns lie in the large one's, however the two formulas spell them."""
    if small.family != large.family or small.k >= large.k:
        return None
    narrow, wide = small.design.matrix @ small.basis.t, large.design.matrix @ large.basis.t
    combination = scipy.linalg.lstsq(wide, narrow, lapack_driver="gelsy", check_finite=False)[0]
    if (np.linalg.norm(narrow - wide @ combination, axis=0) > 1e-6 * np.linalg.norm(narrow, axis=0)).any():
        return None
    extra = large.k - small.k
    test = _f_test(large, _wald(large, np.linalg.qr(combination, mode="complete")[0][:, small.k :]), extra)
    with np.errstate(all="ignore"):
        ratio = large.n * np.log(np.float64(small.deviance) / large.deviance)
    ratio = max(ratio if large.is_linear else small.deviance - large.deviance, 0)
    return {
        "nested_f": test["f"],
        "nested_p": test["p"],
        "nested_df": extra,
        "nested_lr": float(ratio),
        "nested_lr_p": float(special.chdtrc(extra, ratio)),
    }


def _wald_on_coefficients(fit: Fit, columns: list[int]) -> float:
    if not columns:
        return 0.0
    directions = fit.basis.t[columns].T
    return _wald(fit, directions / np.linalg.norm(directions) if len(columns) == 1 else np.linalg.qr(directions)[0])


def _wald(fit: Fit, directions: np.ndarray) -> float:
    """That the estimate is zero along orthonormal directions; NaN if the covariance cannot tell, as with few clusters.

    statsmodels' wald_test works in the coefficients' own units, where it loses rank as the fit would.
    """
    covariance = fit.estimate.covariance
    variances, axes = np.linalg.eigh(directions.T @ covariance @ directions)
    if not len(variances) or variances[0] <= 1e-12 * np.trace(covariance):
        return np.nan
    return float(((fit.estimate.on_basis @ directions @ axes) ** 2 / variances).sum())


def _f_test(fit: Fit, wald: float, df: int) -> dict[str, Any]:
    if not df or np.isnan(wald):
        return {"f": None, "p": None, "df": df}
    wald = max(wald, 0.0)
    p = special.chdtrc(df, wald) if fit.df is None else special.fdtrc(df, fit.df, wald / df)
    return {"f": wald / df, "p": float(p), "df": df}
