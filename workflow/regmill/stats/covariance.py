"""Robust covariances on the orthonormal basis, where the bread of every sandwich is the identity.

One path serves least squares, logit and probit: statsmodels' own HC1 to HC3 are silently HC0 for the last two.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from statsmodels.stats import sandwich_covariance

from regmill.problems import Problem, counted

FULL_LEVERAGE = 1 - 1e-10


@dataclass(frozen=True)
class Sequence:
    """The rows in time order, unit after unit."""

    order: np.ndarray
    follows: np.ndarray  # in that order: whether a row has the same unit as the one before it


@dataclass(frozen=True)
class Errors:
    kind: str = "classical"  # or HC0 to HC3, cluster, hac
    clusters: np.ndarray | None = None  # codes from 0
    lags: int = 0
    sequence: Sequence | None = None


def sequence_in(rows: pd.DataFrame, time: str | None = None, unit: str | None = None) -> Sequence:
    """Without a time, the file's order. A row whose time or unit is missing follows no other."""
    times = pd.factorize(rows[time], sort=True)[0] if time else np.arange(len(rows))
    units = pd.factorize(rows[unit], sort=True)[0] if unit else np.zeros(len(rows), int)
    units[times < 0] = -1
    order = np.lexsort((times, units)) if time or unit else times
    units = units[order]
    return Sequence(order, np.append(False, (units[1:] == units[:-1]) & (units[1:] >= 0)))


def leverages(q: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", q, q)


def robust_covariance(q: np.ndarray, residuals: np.ndarray, errors: Errors) -> np.ndarray:
    n, k = q.shape
    if errors.kind in ("HC2", "HC3"):
        leverage = leverages(q)
        if full := int((leverage > FULL_LEVERAGE).sum()):
            raise Problem(
                f"{errors.kind} is undefined, as the model fits {counted(full, 'row')} exactly (leverage 1). "
                "Use HC1, or merge the levels that have a single row.",
                "se",
            )
        residuals = residuals / (1 - leverage) ** (0.5 if errors.kind == "HC2" else 1)
    scores = q * residuals[:, None]
    if errors.clusters is not None:
        if errors.clusters.max() < 1:
            raise Problem("all rows are in one cluster. Cluster on a column with many groups.", "se")
        return sandwich_covariance.cov_cluster((scores, np.eye(k)), errors.clusters)
    if errors.sequence is not None:
        if errors.lags >= n:
            raise Problem(f"{errors.lags} lags need more than the {n} usable rows. Use fewer.", "se")
        units = np.split(scores[errors.sequence.order], np.flatnonzero(~errors.sequence.follows)[1:])
        return sum((sandwich_covariance.S_hac_simple(unit, errors.lags) for unit in units), np.zeros((k, k)))
    return sandwich_covariance.S_white_simple(scores) * (n / (n - k) if errors.kind == "HC1" else 1)
