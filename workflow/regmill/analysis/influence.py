"""What one row or one group does to a fit. statsmodels refits once per row for these, so they are in closed form."""

from dataclasses import dataclass

import numpy as np

from regmill.config.estimators import Offer
from regmill.estimators.covariance import FULL_LEVERAGE
from regmill.estimators.fit import Fit
from regmill.estimators.groups import is_nested

_REFITTED_CELLS = 3_000_000  # rows times groups that may be spent on refits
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
        sigma_without = np.sqrt(remaining / (fit.df_resid - 1))
        standardized = residuals / np.sqrt(fit.dispersion * spare)
        if fit.offers(Offer.SUM_OF_SQUARES):
            studentized = standardized * np.sqrt(fit.dispersion) / sigma_without
        else:
            studentized = np.sign(residuals) * np.sqrt(residuals**2 + leverage * fit.pearson**2 / spare)
            if fit.kind.statistic == "t" or fit.other_parameters:  # the variance is estimated
                studentized /= sigma_without
        cooks = (fit.pearson / spare) ** 2 * leverage / (fit.dispersion * (fit.k + fit.absorbed))
        scaled = deleted / sigma_without
        dfbetas = (t / np.linalg.norm(t, axis=1, keepdims=True)) @ fit.basis.q.T
        dfbetas *= scaled
    return Influence(standardized, studentized, cooks, scaled * np.sqrt(leverage), dfbetas)


def first_order_shifts(fit: Fit) -> np.ndarray:
    """Coefficients by rows, in classical errors. For ranking the rows of a fit that has no leverage."""
    return (fit.basis.t / fit.classical_errors[:, None]) @ fit.scores()[:, : fit.k].T


def coefficients_without_row(fit: Fit, row: int) -> np.ndarray:
    if not fit.offers(Offer.SUM_OF_SQUARES, Offer.INFLUENCE) or fit.leverage[row] > FULL_LEVERAGE:
        return fit.without(np.arange(fit.n) != row)
    return fit.estimate.coefficients - fit.basis.t @ fit.basis.q[row] * (fit.pearson[row] / (1 - fit.leverage[row]))


def coefficients_without_groups(fit: Fit, groups: np.ndarray) -> np.ndarray:
    """Groups by coefficients; NaN where only that group identifies the coefficient. Code -1 is in no group.

    Where that takes refits and they are many, only the groups that move the estimate most to first order get one,
    and the rest are NaN.
    """
    absorbed = fit.effects.codes if fit.effects else ()
    if fit.offers(Offer.SUM_OF_SQUARES) and all(is_nested(own, groups) for own in absorbed):
        return _downdate_each(fit, groups)
    sums = np.array([np.bincount(groups + 1, score)[1:] for score in fit.scores().T[: fit.k]])
    moves = np.nan_to_num(np.abs(fit.basis.t @ sums).T / fit.errors).max(axis=1)
    without = np.full((len(moves), fit.k), np.nan)
    budget = _REFITTED_CELLS // (fit.n * fit.k + fit.refit_overhead)
    for group in np.argsort(-moves, kind="stable")[: max(_LEAST_REFITS, budget)]:
        without[group] = fit.without(groups != group)
    return without


def _downdate_each(fit: Fit, groups: np.ndarray) -> np.ndarray:
    order = np.argsort(groups, kind="stable")[np.count_nonzero(groups < 0) :]
    sizes = np.bincount(groups[order])
    starts = np.cumsum(sizes) - sizes
    without = np.empty((len(sizes), fit.k))
    for size in np.unique(sizes):  # groups of one size make one batch
        alike = np.flatnonzero(sizes == size)
        without[alike] = _downdate(fit, order[starts[alike, None] + np.arange(size)])
    return without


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
