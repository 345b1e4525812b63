"""Which rows and groups stand out, and how many standard errors they move a coefficient."""

from typing import Any

import numpy as np
import pandas as pd

from regmill.analysis.influence import Influence, coefficients_without_groups, coefficients_without_row
from regmill.config.columnwise import as_text
from regmill.estimators.covariance import FULL_LEVERAGE, Errors
from regmill.estimators.fit import Fit

MOST_READ_LEVELS = 12  # a factor with more is there to be held fixed
# Each screen, and the measure that it looks at.
SCREENS = {"outlier": "standardized", "high_leverage": "leverage", "influential": "cooks"}


def screen(fit: Fit, influence: Influence) -> dict[str, np.ndarray]:
    return {
        "outlier": np.abs(influence.standardized) > 2,
        "high_leverage": fit.leverage > 2 * (fit.k + fit.absorbed) / fit.n,
        "influential": influence.cooks > 4 / fit.n,
    }


def summarise(fit: Fit, influence: Influence, screens: dict[str, np.ndarray], names: Any) -> dict[str, Any]:
    summary: dict[str, Any] = {"leverage_sum": float(fit.leverage.sum())}
    measures = {"leverage": fit.leverage, "cooks": influence.cooks, "studentized": influence.studentized}
    for name, values in (measures | {"dffits": influence.dffits}).items():
        row = _largest(values)
        summary[f"{name}_max"] = None if row is None else abs(float(values[row]))
        summary[f"{name}_max_row"] = None if row is None else str(names[row])
    return summary | {
        "dfbetas_max": float(_extreme(influence.dfbetas, None)),
        "cooks_flagged": int(np.count_nonzero(screens["influential"])),
        "leverage_flagged": int(np.count_nonzero(screens["high_leverage"])),
        "outliers_flagged": int(np.count_nonzero(screens["outlier"])),
        "exactly_fitted_rows": [str(names[row]) for row in np.flatnonzero(fit.leverage > FULL_LEVERAGE)[:20]],
    }


def without_worst_row(fit: Fit, dfbetas: np.ndarray, names: Any) -> dict[str, Any] | None:
    """The worst row is the one that moves some slope by the most of its reported standard errors."""
    with np.errstate(all="ignore"):
        slope = _largest(_judged(fit, _extreme(dfbetas, 1) * fit.classical_errors / fit.errors))
    row = None if slope is None else _largest(dfbetas[slope])
    moves = None if row is None else _moves(fit, coefficients_without_row(fit, row))
    return moves and {"row": str(names[row])} | moves


def without_each_group(fit: Fit, codes: np.ndarray, names: pd.Index) -> tuple[dict[str, Any] | None, list[list[Any]]]:
    """The group that matters most, and a table of all that could be left out."""
    without = coefficients_without_groups(fit, codes)
    keys = [one.key for one in fit.design.coefficients]
    known = ~np.isnan(without).all(axis=1)
    count, names, without = len(names), as_text(pd.Series(names[known])).tolist(), without[known]
    table = [["left_out", *keys], *([name, *row] for name, row in zip(names, without.tolist(), strict=True))]
    worst = _largest(_extreme(_judged(fit, _shifts(fit, without)), 1)) if known.any() else None
    moves = None if worst is None else _moves(fit, without[worst])
    return moves and {"group": names[worst or 0], "groups": count} | moves, table


def errors_if_clustered(fit: Fit, codes: np.ndarray) -> dict[str, float]:
    errors = fit.errors_under(fit.covariance_under(Errors("cluster", (codes,))))
    return dict(zip((one.key for one in fit.design.coefficients), errors.tolist(), strict=True))


def _moves(fit: Fit, without: np.ndarray) -> dict[str, Any] | None:
    shifts = _shifts(fit, without)
    if (worst := _largest(_judged(fit, shifts))) is None:
        return None
    keys = [one.key for one in fit.design.coefficients]
    terms = {
        key: {"estimate": b, "shift": s} for key, b, s in zip(keys, without.tolist(), shifts.tolist(), strict=True)
    }
    return {"term": keys[worst], "shift": abs(float(shifts[worst])), "terms": terms}


def _shifts(fit: Fit, without: np.ndarray) -> np.ndarray:
    return (without - fit.estimate.coefficients) / np.where(fit.errors > 0, fit.errors, np.nan)


def _judged(fit: Fit, shifts: np.ndarray) -> np.ndarray:
    """NaN for the intercept, which moves with any slope, and for fixed effects, unless the model has nothing else."""
    design, judged = fit.design, np.zeros(fit.k, bool)
    for term, columns in zip(design.formula.terms, design.term_columns, strict=True):
        judged[columns] = all(len(design.levels.get(factor, ())) <= MOST_READ_LEVELS for factor in term)
    # A dummy that lies within one cluster gets an error far too small to measure by.
    usable = fit.errors > 0.25 * fit.classical_errors
    return np.where((judged if judged.any() else True) & usable, shifts, np.nan)


def _extreme(values: np.ndarray, axis: int | None) -> Any:
    """The largest absolute value, skipping NaN, without a copy of the array."""
    return np.fmax(np.fmax.reduce(values, axis=axis), -np.fmin.reduce(values, axis=axis))


def _largest(values: np.ndarray) -> int | None:
    """Of those that tie but for rounding, the first, so that the last digits do not choose."""
    sizes = np.abs(values)
    largest = np.fmax.reduce(sizes)
    return None if np.isnan(largest) else int((sizes >= largest * (1 - 1e-8)).argmax())
