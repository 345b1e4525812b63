"""Columns described, alone, by group and in pairs."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from regmill.config.time_steps import count_steps
from regmill.problems import Problem

_MOST_LAGS = 500
_QUANTILES = {"min": 0, "p25": 0.25, "median": 0.5, "p75": 0.75, "max": 1}


def describe_numbers(values: np.ndarray) -> dict[str, Any]:
    """numpy's default quantiles are R's."""
    known = values[~np.isnan(values)]
    found: dict[str, Any] = {"n": len(known), "missing": len(values) - len(known)}
    found |= {"mean": known.mean() if len(known) else None, "sd": known.std(ddof=1) if len(known) > 1 else None}
    ends = np.quantile(known, list(_QUANTILES.values())) if len(known) else [None] * len(_QUANTILES)
    return found | dict(zip(_QUANTILES, ends, strict=True))


def describe_levels(codes: np.ndarray, keys: list[str]) -> dict[str, Any]:
    """A code below zero is missing. Shares are of the rows that are not."""
    counts = np.bincount(codes[codes >= 0], minlength=len(keys)).tolist()
    total = sum(counts)
    levels = {key: {"n": n, "share": n / total if total else None} for key, n in zip(keys, counts, strict=True)}
    return {"n": total, "missing": len(codes) - total, "levels": levels}


def welch_difference(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """The second mean less the first."""
    found = dict.fromkeys(("estimate", "se", "statistic", "df", "p", "low", "high"))
    if first["n"] and second["n"]:
        found["estimate"] = second["mean"] - first["mean"]
    if first["sd"] is None or second["sd"] is None or not (first["sd"] or second["sd"]):
        return found
    errors = np.array([one["sd"] / np.sqrt(one["n"]) for one in (first, second)])
    estimate, se = second["mean"] - first["mean"], np.hypot(*errors)
    df = 1 / ((errors / se) ** 4 / [first["n"] - 1, second["n"] - 1]).sum()
    margin, t = special.stdtrit(df, 0.975) * se, estimate / se
    p = 2 * special.stdtr(df, -abs(t))
    return found | {"se": se, "statistic": t, "df": df, "p": p, "low": estimate - margin, "high": estimate + margin}


def welch_anova(groups: list[dict[str, Any]]) -> dict[str, Any]:
    from statsmodels.stats.oneway import anova_generic

    if not all(group["sd"] for group in groups):
        return {"f": None, "p": None}
    means, spreads, counts = (np.array([group[key] for group in groups], float) for key in ("mean", "sd", "n"))
    test = anova_generic(means, spreads**2, counts, use_var="unequal")
    return {"f": test.statistic, "p": test.pvalue}


def independence(counts: np.ndarray) -> dict[str, Any]:
    """Pearson's test of a cross-table, without a continuity correction."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return dict.fromkeys(("chi2", "df", "p", "least_expected"))
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    chi2, df = ((counts - expected) ** 2 / expected).sum(), (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return {"chi2": chi2, "df": df, "p": special.chdtrc(df, chi2), "least_expected": expected.min()}


def periods_of(frame: pd.DataFrame, time: str | None, unit: str | None) -> np.ndarray:
    """Each row's place in time, with the units of a panel far apart; -1 where it has none.

    An absent period leaves a gap. Times with no regular step are counted as they come.
    """
    times = pd.factorize(frame[time], sort=True)[0] if time else np.arange(len(frame))
    units = pd.factorize(frame[unit])[0] if unit else np.zeros(len(frame), int)
    known = (times >= 0) & (units >= 0)
    if time and known.any():
        with suppress(Problem):
            steps = count_steps(frame[time][known], units[known], time)
            times[known] = times[known] if steps is None else steps - steps.min()
    return np.where(known, times + units * (times.max() + _MOST_LAGS + 1), -1)


def autocorrelations(values: np.ndarray, periods: np.ndarray, lags: int) -> np.ndarray:
    """From lag 0, between rows whose `periods` differ by the lag. As R's acf, where no period is absent."""
    order = np.argsort(periods)
    centred, periods = (values - values.mean())[order], periods[order]
    found = np.zeros(lags + 2)  # the last for all that are further apart
    for rows in range(min(lags + 1, len(values))):  # no period repeats, so rows that far apart are no nearer in time
        earlier, later = slice(len(values) - rows), slice(rows, None)
        apart = np.minimum(periods[later] - periods[earlier], lags + 1)
        found += np.bincount(apart, centred[earlier] * centred[later], lags + 2)
    with np.errstate(invalid="ignore"):
        return found[:-1] / found[0]
