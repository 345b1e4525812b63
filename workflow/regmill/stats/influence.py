"""What one row or one group does to a fit. statsmodels refits once per row for these, so they are in closed form."""

from dataclasses import dataclass

import numpy as np

from regmill.stats import binary
from regmill.stats.covariance import FULL_LEVERAGE
from regmill.stats.fit import Fit

_REFITTED_CELLS = 3_000_000  # rows times groups that a logit or probit may spend on exact refits
_LEAST_REFITS = 3


@dataclass(frozen=True)
class Influence:
    """R's measures, one value per row; NaN where a row has leverage 1."""

    standardized: np.ndarray
    studentized: np.ndarray
    cooks: np.ndarray
    dffits: np.ndarray
    dfbetas: np.ndarray  # coefficients by rows


def measure_influence(fit: Fit) -> Influence:
    leverage, residuals, t = fit.leverage, fit.deviance_residuals, fit.basis.t
    spare = np.where(leverage > FULL_LEVERAGE, np.nan, 1 - leverage)
    with np.errstate(all="ignore"):
        deleted = residuals / spare
        remaining = fit.deviance - residuals * deleted
        remaining[remaining <= 1e-12 * fit.deviance] = np.nan  # the other rows fit exactly
        sigma_without = np.sqrt(remaining / (fit.n - fit.k - 1))
        standardized = residuals / np.sqrt(fit.dispersion * spare)
        if fit.is_linear:
            studentized = standardized * np.sqrt(fit.dispersion) / sigma_without
        else:
            studentized = np.sign(residuals) * np.sqrt(residuals**2 + leverage * fit.pearson**2 / spare)
        cooks = (fit.pearson / spare) ** 2 * leverage / (fit.dispersion * fit.k)
        scaled = deleted / sigma_without
        dfbetas = (t / np.linalg.norm(t, axis=1, keepdims=True)) @ fit.basis.q.T
        dfbetas *= scaled
    return Influence(standardized, studentized, cooks, scaled * np.sqrt(leverage), dfbetas)


def coefficients_without_row(fit: Fit, row: int) -> np.ndarray:
    if fit.is_linear:
        return _downdate(fit, np.array([[row]]))[0]
    return _refit(fit, np.arange(fit.n) != row)


def coefficients_without_groups(fit: Fit, groups: np.ndarray) -> np.ndarray:
    """Groups by coefficients; NaN where only that group identifies the coefficient. Code -1 is in no group.

    A large logit or probit is refitted only for the groups that one Newton step ranks highest; the rest are NaN.
    """
    order = np.argsort(groups, kind="stable")[np.count_nonzero(groups < 0) :]
    sizes = np.bincount(groups[order])
    starts = np.cumsum(sizes) - sizes
    without = np.empty((len(sizes), fit.k))
    for size in np.unique(sizes):  # groups of one size make one batch
        alike = np.flatnonzero(sizes == size)
        without[alike] = _downdate(fit, order[starts[alike, None] + np.arange(size)])
    if fit.is_linear:
        return without
    moves = np.nan_to_num(np.abs(without - fit.estimate.coefficients) / fit.errors).max(axis=1)
    exact = np.full_like(without, np.nan)
    for group in np.argsort(-moves, kind="stable")[: max(_LEAST_REFITS, _REFITTED_CELLS // (fit.n * fit.k))]:
        exact[group] = np.where(np.isnan(without[group]), np.nan, _refit(fit, groups != group))
    return exact


def _downdate(fit: Fit, rows: np.ndarray) -> np.ndarray:
    """For each set of rows, b - T (I - Q'Q)^+ Q'e on that set, through the SVD of its slice of Q."""
    t = fit.basis.t
    left, singular, right = np.linalg.svd(fit.basis.q[rows], full_matrices=False)
    lost = singular**2 > FULL_LEVERAGE
    gain = np.where(lost, 0, singular / np.where(lost, 1, 1 - singular**2))
    shift = np.einsum("gr,grk->gk", np.einsum("gsr,gs->gr", left, fit.pearson[rows]) * gain, right)
    without = fit.estimate.coefficients - shift @ t.T
    sets, directions = np.nonzero(lost)
    direction, coefficient = np.nonzero(np.abs(right[sets, directions] @ t.T) > 1e-7 * np.linalg.norm(t, axis=1))
    without[sets[direction], coefficient] = np.nan
    return without


def _refit(fit: Fit, kept: np.ndarray) -> np.ndarray:
    outcome = fit.design.outcome[kept]
    columns = fit.design.matrix[kept] @ fit.basis.t  # nearly orthogonal, so their small Gram matrix tells their rank
    variances, axes = np.linalg.eigh(columns.T @ columns)
    real = variances > 1e-13 * variances[-1]
    if outcome.min() == outcome.max() or len(outcome) <= real.sum():
        return np.full(fit.k, np.nan)
    rotation = axes[:, real] / np.sqrt(variances[real])
    columns, weights = columns @ rotation, None if fit.weights is None else fit.weights[kept]
    optimum = binary.maximise(fit.family, outcome, columns, weights, start=fit.linear[kept] @ columns)
    return np.full(fit.k, np.nan) if optimum.doubtful else fit.basis.t @ rotation @ optimum.coefficients
