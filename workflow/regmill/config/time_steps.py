"""Where each row stands in time, counted in its series' own steps."""

import numpy as np
import pandas as pd

from regmill.config.periods import PER_YEAR, Period, is_period, read_periods
from regmill.privacy import private
from regmill.problems import Problem

_DAYS_OF_LEEWAY = 4  # a month's first or last trading day moves by a weekend and a holiday
# Numbers that pack a year and a part of it: what to multiply by, where the year starts, and the parts in a year.
_PACKED = ((1, 10, 4), (1, 100, 4), (1, 100, 12), (10, 10, 4), (100, 100, 4), (100, 100, 12))


def periods_in(values: pd.Series) -> tuple[np.ndarray, list[Period]] | None:
    """Each row's code, -1 where it is missing, and the period of each code. None for any other column."""
    if values.dtype.kind in "fiM" or not all(map(is_period, values.iloc[:20].dropna())):
        return None
    codes, distinct = pd.factorize(values)
    periods = read_periods(distinct)
    return (codes, periods) if periods else None


def why_unordered(values: pd.Series) -> str | None:
    """What stops a column from putting rows in order, to follow the words 'column NAME'."""
    if values.dtype.kind in "fiM" or (first := values.first_valid_index()) is None:
        return None
    if found := periods_in(values):
        texts = values.dropna().unique()
        if [period for _, period in sorted(zip(texts, found[1], strict=True))] == sorted(found[1]):
            return None
    odd = next((text for text in values.iloc[:5000].dropna() if not is_period(text)), values[first])
    return (
        f"is text, such as '{private(odd)}', which has no order in time. Under columns, give it type: period or a "
        "date's format:, or derive a number from it, as parse_number() does for w12."
    )


def count_steps(times: pd.Series, units: np.ndarray, name: str) -> np.ndarray | None:
    """Whole numbers that differ by 1 between neighbouring periods. None for irregular dates. No time is missing."""
    if found := periods_in(times):
        return _by_common_step(_ordinals(found[1]), name)[found[0]]
    if reason := why_unordered(times):
        raise Problem(f"column {name} {reason}")
    codes, distinct = pd.factorize(times, sort=True)
    if times.dtype.kind != "M":
        numbers = distinct.to_numpy(float)
        if not (numbers[0] >= 15000101 and numbers[-1] < 22000101 and (numbers % 1 == 0).all()):
            return _of_numbers(numbers, name)[codes]
        distinct = pd.to_datetime(numbers.astype(int).astype(str), format="%Y%m%d", errors="coerce")
        if distinct.hasnans:
            return _of_numbers(numbers, name)[codes]
    steps = _of_dates(distinct, codes, units)
    return None if steps is None else steps[codes]


def _ordinals(periods: list[Period]) -> np.ndarray:
    years, parts = np.array([period[:2] for period in periods]).T
    if periods[0].length == "week":  # Stata's years have 52 weeks, and some ISO years 53
        return 52 * years + parts + np.searchsorted(np.unique(years[parts == 53]), years)
    return PER_YEAR[periods[0].length] * years + parts


def _by_common_step(ordinals: np.ndarray, name: str) -> np.ndarray:
    gaps = np.diff(np.sort(ordinals))
    gaps = gaps[gaps > 0]
    step = np.gcd.reduce(gaps) or 1
    if len(gaps) and gaps.min() > step:
        raise _no_step(name)
    return (ordinals - ordinals.min()) // step


def _of_numbers(numbers: np.ndarray, name: str) -> np.ndarray:
    for scale, base, per_year in _PACKED:  # 20104, 201012, 2010.4 and 2010.12 are followed by the next year's first
        whole = np.rint(numbers * scale)
        years, parts = np.divmod(whole, base)
        packed = np.abs(whole - numbers * scale).max() < 1e-6 and 1500 <= years[0] < years[-1] < 2200
        if packed and parts.min() >= 1 and parts.max() <= per_year:
            return _by_common_step((years * (parts.max() if per_year == 4 else 12) + parts).astype(int), name)
    if (numbers % 1 == 0).all() and np.abs(numbers).max() < 2**53:
        return _by_common_step(numbers.astype(int), name)
    gaps = np.diff(numbers)  # fractions of a year, perhaps rounded, as in R's 2010.083
    multiples = gaps / gaps[gaps < 1.2 * gaps.min()].mean() if len(gaps) else gaps
    if (np.abs(multiples - np.rint(multiples)) > 0.15).any() or multiples.sum() > 1e12:
        raise _no_step(name)
    return np.append(0, np.rint(multiples).cumsum()).astype(int)


def _of_dates(dates: pd.DatetimeIndex, codes: np.ndarray, units: np.ndarray) -> np.ndarray | None:
    months = (12 * dates.year + dates.month).to_numpy(int)
    if min(np.ptp(dates.day), np.ptp(dates.days_in_month - dates.day)) <= _DAYS_OF_LEEWAY:
        months -= months[0]
        if pd.Index(units * (months[-1] + 1) + months[codes]).is_unique:
            return months // (np.gcd.reduce(months) or 1)
    ticks = (dates - dates[0]).as_unit("us").asi8
    step = np.gcd.reduce(ticks) or 1
    trading = step == 86_400_000_000 and _rests_each_week(dates)
    return None if trading or 2 * (np.diff(ticks) == step).sum() < len(ticks) - 1 else ticks // step


def _rests_each_week(dates: pd.DatetimeIndex) -> bool:
    """A market may open on the odd Saturday, or rest on Fridays. A short daily series may just lack a Thursday."""
    counts, span = np.bincount(dates.day_of_week, minlength=7), (dates[-1] - dates[0]).days
    skips_weekends = dates[0].day_of_week + span >= 7 and not counts[5:].any()
    return bool(skips_weekends or (span >= 28 and 5 * counts.min() < counts.max()))


def _no_step(name: str) -> Problem:
    return Problem(
        f"{name} has no regular step, so the period before is not defined. Derive a column that numbers its periods "
        "1, 2, 3, and make that the time."
    )
