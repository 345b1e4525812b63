"""Many rows made few: thinning, binning and smoothing."""

import numpy as np
import pandas as pd

_SMOOTHED_POINTS = 150
_LEAST_DISTINCT = 6  # a curve through fewer values of x would show the smoother, and not the data


def settled(values: np.ndarray) -> np.ndarray:
    """Without the last digits, so that ties are broken by the rows' order on every machine."""
    largest = np.fmax.reduce(np.abs(values), initial=0)
    return np.round(values / largest, 9) if 0 < largest < np.inf else values


def largest_rows(sizes: np.ndarray, count: int) -> np.ndarray:
    sizes = np.fmax(np.abs(sizes), -1)
    least = np.partition(sizes, -count)[-count] if 0 < count < len(sizes) else 0
    rows = np.flatnonzero(sizes >= max(least, 0) * (1 - 1e-8)) if count else np.zeros(0, int)
    return rows[np.argsort(-settled(sizes[rows]), kind="stable")][:count]


def thin(across: np.ndarray, up: np.ndarray, grid: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """One row from each occupied cell of a grid on the unit square, and how many rows that cell has."""
    size = grid[0] * grid[1]
    inside = (across >= 0) & (across < 1) & (up >= 0) & (up < 1)
    with np.errstate(invalid="ignore"):
        cells = np.where(inside, np.floor(across * grid[0]) * grid[1] + up * grid[1], size).astype(np.intp)
    counts, rows = np.bincount(cells, minlength=size + 1)[:size], np.zeros(size + 1, np.intp)
    rows[cells] = np.arange(len(cells))
    return rows[:size][counts > 0], counts[counts > 0]


def envelope(across: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The rows with the lowest and the highest y in each thousandth of the unit interval."""
    slices = pd.Series(y).groupby(np.floor(np.nan_to_num(across).clip(-0.01, 1.01) * 1000))
    return np.union1d(slices.idxmin(), slices.idxmax())


def binned_means(x: np.ndarray, columns: list[np.ndarray], bins: int) -> tuple[list[np.ndarray], np.ndarray]:
    """The means of some columns in bins of x with about equally many rows, and those counts. Ties share a bin."""
    order = np.argsort(x := settled(x))
    ordered = x[order]
    starts = np.unique(np.searchsorted(ordered, ordered[np.arange(bins) * len(x) // bins]))
    starts = np.union1d(starts, np.searchsorted(ordered, ordered[-1:])) if len(starts) < 2 else starts
    counts = np.diff(starts, append=len(x))
    return [np.add.reduceat(column[order], starts) / counts for column in columns], counts


def smooth(x: np.ndarray, y: np.ndarray, by_level: bool = False) -> tuple[np.ndarray, np.ndarray, bool]:
    """lowess, on bin means where there are many rows. Where x has few values: their means, and False."""
    from statsmodels.nonparametric.smoothers_lowess import lowess

    x, y = x[known := np.isfinite(x + y)], y[known]
    if len(x) < 5 or np.ptp(x) <= 1e-10 * np.abs(x).max():
        return x[:0], y[:0], True
    rounded = settled(x - x.min())
    if not by_level and len(np.unique(rounded[:1000])) > _SMOOTHED_POINTS:
        (x, y), _ = binned_means(x, [x, y], _SMOOTHED_POINTS)
    else:
        codes = np.unique(rounded, return_inverse=True)[1]
        x, y = (np.bincount(codes, values) / np.bincount(codes) for values in (x, y))
        if by_level or len(x) < _LEAST_DISTINCT:
            return x, y, False
    with np.errstate(all="ignore"):
        return x, lowess(y, x, it=1, delta=0.03 * np.ptp(x), is_sorted=True, return_sorted=False), True


def jitter(count: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(-0.18, 0.18, count)
