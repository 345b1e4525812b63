"""What one row or one group does to a fit. statsmodels refits once per row for these, so they are in closed form."""

from dataclasses import dataclass

import numpy as np

from regmill.analysis.crowds import largest_rows
from regmill.config.estimators import Offer
from regmill.estimators.covariance import FULL_LEVERAGE
from regmill.estimators.fit import Fit
from regmill.estimators.groups import is_nested, partition_of

_REFITTED_CELLS = 3_000_000  # rows times groups that may be spent on refits
_LEAST_REFITS, _SMALL_MOVE = 3, 0.2  # the latter in standard errors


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
    spare = 1 - leverage
    spare[leverage > FULL_LEVERAGE] = np.nan
    with np.errstate(all="ignore"):
        deleted = residuals / spare
        remaining = fit.deviance - residuals * deleted
        remaining[remaining <= 1e-12 * fit.deviance] = np.nan  # the other rows fit exactly
        remaining /= np.float64(fit.df_resid - 1)
        sigma_without = np.sqrt(remaining, out=remaining)
        standardized = residuals / np.sqrt(fit.dispersion * spare)
        pulled = fit.pearson**2 * leverage / spare
        if fit.offers(Offer.SUM_OF_SQUARES):
            studentized = standardized * np.sqrt(fit.dispersion) / sigma_without
        else:
            studentized = np.copysign(np.sqrt(residuals**2 + pulled), residuals)
            if fit.kind.statistic == "t" or fit.other_parameters:  # the variance is estimated
                studentized /= sigma_without
        spare *= fit.dispersion * (fit.k + fit.absorbed)
        cooks, scaled = np.divide(pulled, spare, out=pulled), np.divide(deleted, sigma_without, out=deleted)
        del spare, remaining, sigma_without  # before the largest array is made
        dfbetas = fit.basis.along(t / np.linalg.norm(t, axis=1, keepdims=True))
        dfbetas *= scaled
        scaled *= np.sqrt(leverage)
    return Influence(standardized, studentized, cooks, scaled, dfbetas)


def first_order_shifts(fit: Fit) -> np.ndarray:
    """Coefficients by rows, in classical errors. For ranking the rows of a fit that has no leverage."""
    return (fit.basis.t / fit.classical_errors[:, None]) @ fit.scores()[:, : fit.k].T


def coefficients_without_row(fit: Fit, row: int) -> np.ndarray:
    return fit.without(np.array([row]))


def coefficients_without_groups(fit: Fit, groups: np.ndarray) -> np.ndarray:
    """Groups by coefficients; NaN where only that group identifies the coefficient. Code -1 is in no group.

    Where that takes refits and they are many, only the groups that move the estimate most to first order get one,
    and the rest are NaN.
    """
    absorbed = fit.effects.codes if fit.effects else ()
    if fit.offers(Offer.SUM_OF_SQUARES) and all(is_nested(own, groups) for own in absorbed):
        return _downdate_each(fit, groups)
    partition, errors = partition_of(groups), np.where(fit.errors > 0, fit.errors, np.inf)
    shifts = (fit.basis.t / errors[:, None]) @ fit.scores_by(partition).T[: fit.k]
    moves = np.fmax.reduce(np.abs(shifts), initial=0)
    without, spent = np.full((len(moves), fit.k), np.nan), 0.0
    for rank, group in enumerate(largest_rows(moves, _REFITTED_CELLS * 4 // fit.n + _LEAST_REFITS + 1)):
        spent += fit.cost_without(int(partition.sizes[group])) + fit.n / 4
        # The first order ranks small moves rightly, and can understate a large one.
        if spent > _REFITTED_CELLS and rank >= (_LEAST_REFITS if moves[group] > _SMALL_MOVE else 1):
            break
        without[group] = fit.without(partition.rows_of(group))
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
