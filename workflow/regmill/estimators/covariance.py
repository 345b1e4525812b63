"""Robust covariances, from what each row adds to the estimate.

One path serves every estimator: statsmodels' own HC1 to HC3 are silently HC0 for all but least squares.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy.linalg
from scipy import special
from statsmodels.stats import sandwich_covariance

from regmill.estimators.absorbed import Effects
from regmill.estimators.groups import Partition, crossed, partition_of, sorted_codes
from regmill.problems import Problem, counted

LEVEL = 0.95
FULL_LEVERAGE = 1 - 1e-10


@dataclass(frozen=True)
class Sequence:
    """The rows in time order, unit after unit."""

    order: np.ndarray
    follows: np.ndarray  # in that order: whether a row has the same unit as the one before it


@dataclass(frozen=True)
class Errors:
    kind: str = "classical"  # or HC0 to HC3, cluster, hac
    clusters: tuple[np.ndarray, ...] = ()  # for each way of clustering, codes from 0
    lags: int = 0
    sequence: Sequence | None = None

    @cached_property
    def groups(self) -> int | None:
        """The number of clusters; with two ways, the smaller one."""
        return min((int(codes.max()) + 1 for codes in self.clusters), default=None)


def sequence_in(rows: pd.DataFrame, time: str | None = None, unit: str | None = None) -> Sequence:
    """Without a time, the file's order. A row whose time or unit is missing follows no other."""
    if not time and not unit:
        return Sequence(np.arange(len(rows)), np.arange(len(rows)) > 0)
    times = sorted_codes(rows[time])[0] if time else np.arange(len(rows))
    units = sorted_codes(rows[unit])[0] if unit else np.zeros(len(rows), int)
    units = np.where(times < 0, -1, units)
    order = np.lexsort((times, units))
    units = units[order]
    return Sequence(order, np.append(False, (units[1:] == units[:-1]) & (units[1:] >= 0)))


def inflated(scores: np.ndarray, leverage: np.ndarray, kind: str) -> np.ndarray:
    """For HC2 and HC3."""
    if full := int((leverage > FULL_LEVERAGE).sum()):
        raise Problem(
            f"{kind} is undefined, as the model fits {counted(full, 'row')} exactly (leverage 1). "
            "Use HC1, or merge the levels that have a single row.",
            "se",
        )
    return scores / ((1 - leverage) ** (0.5 if kind == "HC2" else 1))[:, None]


def robust_covariance(scores: np.ndarray, errors: Errors, k: int, effects: Effects | None = None) -> np.ndarray:
    """`scores` already hold the bread of the sandwich. `k` parameters and the effects count in its correction."""
    n, width = scores.shape
    if errors.clusters:
        return clustered_covariance(lambda partition: partition.sums(scores), errors, k, effects)
    if errors.sequence is not None:
        if errors.lags >= n:
            raise Problem(f"{errors.lags} lags need more than the {n} usable rows. Use fewer.", "se")
        units = np.split(scores[errors.sequence.order], np.flatnonzero(~errors.sequence.follows)[1:])
        each = (sandwich_covariance.S_hac_simple(unit, errors.lags) for unit in units)
        return sum(each, np.zeros((width, width)))
    k += effects.parameters if effects else 0
    return sandwich_covariance.S_white_simple(scores) * (n / (n - k) if errors.kind == "HC1" else 1)


def clustered_covariance(
    scores_by: Callable[[Partition], np.ndarray], errors: Errors, k: int, effects: Effects | None
) -> np.ndarray:
    if (groups := errors.groups or 0) < 2:
        raise Problem("all rows are in one cluster. Cluster on a column with many groups.", "se")

    def meat_of(codes: np.ndarray) -> np.ndarray:
        return sandwich_covariance.S_white_simple(scores_by(partition_of(codes)))

    n, meat = len(errors.clusters[0]), meat_of(errors.clusters[0])
    if len(errors.clusters) > 1:
        meat = _without_negative(meat + meat_of(errors.clusters[1]) - meat_of(crossed(errors.clusters)))
    k += effects.parameters_beside(errors.clusters) if effects else 0
    return meat * (groups / (groups - 1) * (n - 1) / (n - k))


def _without_negative(covariance: np.ndarray) -> np.ndarray:
    """Two-way clusters can give some direction a negative variance. Cameron, Gelbach and Miller set it to zero."""
    variances, axes = np.linalg.eigh(covariance)
    return covariance if variances[0] >= 0 else (axes * variances.clip(0)) @ axes.T


def wald(estimate: np.ndarray, covariance: np.ndarray, size: float | None = None) -> float:
    """That an estimate is zero; NaN if the covariance cannot tell, as with few clusters.

    Its parts must be on one scale, of which `size` is a variance. statsmodels' wald_test works in the coefficients'
    own units, where it loses rank.
    """
    least = 1e-12 * (np.trace(covariance) if size is None else size)
    if not len(estimate) or not least > 0:
        return np.nan
    if len(estimate) == 1:
        return float(estimate[0] ** 2 / covariance[0, 0]) if covariance[0, 0] > least else np.nan
    root, order, rank, _ = scipy.linalg.lapack.dpstrf(covariance, tol=least)
    if rank < len(estimate) or root[0, 0] ** 2 <= least:
        return np.nan
    return float(np.square(scipy.linalg.solve_triangular(root, estimate[order - 1], "T", check_finite=False)).sum())


def f_test(statistic: float, df: int, residual_df: float | None) -> dict[str, Any]:
    """From a Wald statistic. Without residual degrees of freedom, p is that of chi-squared."""
    if not df or np.isnan(statistic):
        return {"f": None, "p": None, "df": df}
    statistic = max(statistic, 0.0)
    p = special.chdtrc(df, statistic) if residual_df is None else special.fdtrc(df, residual_df, statistic / df)
    return {"f": statistic / df, "p": float(p), "df": df}


def critical_value(df: float | None) -> float:
    tail = (1 + LEVEL) / 2
    return float(special.ndtri(tail) if df is None else special.stdtrit(df, tail))
