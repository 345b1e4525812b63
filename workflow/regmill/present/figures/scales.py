"""The arithmetic behind a panel: ranges, ticks, thinning and smoothing, all in time linear in the rows."""

import math
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from statsmodels.nonparametric.smoothers_lowess import lowess

from regmill.present.number_text import format_value

Range = tuple[float, float]
_SMOOTHED_POINTS = 150
_SMOOTHED_ROWS = 60_000


def padded_range(values: Any) -> Range:
    values = np.asarray(values, float)
    low, high = float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))
    if not math.isfinite(low + high):
        return -1.0, 1.0
    margin = 0.06 * (high - low) if high - low > 1e-10 * abs(high) else 0.5 * abs(high) or 1.0
    return low - margin, high + margin


def tick_positions(low: float, high: float, most: int) -> np.ndarray:
    positions = np.asarray(MaxNLocator(max(most, 3), steps=[1, 2, 5, 10]).tick_values(low, high))
    return positions[(positions >= low) & (positions <= high)]


def tick_labels(positions: np.ndarray, decimal: str) -> list[str]:
    largest, step = np.abs(positions).max(), np.ptp(positions) / max(len(positions) - 1, 1) or 1.0
    if largest < 1e-3 or largest >= 1e15:
        texts = [f"{x:.3g}".replace("e-0", "e-").replace(".", decimal) if abs(x) > step / 9 else "0" for x in positions]
    else:
        power = min(int(math.log10(largest)) // 3, 4) if largest >= 1e4 and step >= 100 else 0
        digits = max(0, -math.floor(math.log10(step / 1000**power) + 1e-9))
        texts = [format_value(x / 1000**power, f".{digits}f", decimal) + " kMBT"[power].strip() for x in positions]
        texts = [text if abs(x) > step / 9 or not power else "0" for text, x in zip(texts, positions, strict=True)]
    return [text.replace("-", "−") for text in texts]


def thin(
    x: np.ndarray, y: np.ndarray, x_range: Range, y_range: Range, grid: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """One row from each occupied cell of a grid, and how many rows that cell has."""
    across = np.floor((x - x_range[0]) * (grid[0] / (x_range[1] - x_range[0])))
    cells = across * grid[1] + (y - y_range[0]) * (grid[1] / (y_range[1] - y_range[0]))
    size = grid[0] * grid[1]
    cells = np.fmin(cells, size).astype(np.intp)  # an undefined row goes to a cell past the last
    counts, rows = np.bincount(cells, minlength=size + 1)[:size], np.zeros(size + 1, np.intp)
    rows[cells] = np.arange(len(cells))
    return rows[:size][counts > 0], counts[counts > 0]


def binned_means(x: np.ndarray, columns: list[np.ndarray], bins: int) -> tuple[list[np.ndarray], np.ndarray]:
    """The means of some columns in bins of x with equally many rows, and those counts."""
    order, starts = np.argsort(x), np.arange(bins) * len(x) // bins
    counts = np.diff(starts, append=len(x))
    return [np.add.reduceat(column[order], starts) / counts for column in columns], counts


def smooth(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """lowess, on bin means where there are many rows."""
    step = len(x) // _SMOOTHED_ROWS + 1
    x, y = x[::step], y[::step]
    x, y = x[known := np.isfinite(x + y)], y[known]
    if len(x) < 5 or np.ptp(x) <= 1e-10 * np.abs(x).max():
        return x[:0], y[:0]
    (x, y), _ = binned_means(x, [x, y], min(len(x), _SMOOTHED_POINTS))
    with np.errstate(all="ignore"):
        return x, lowess(y, x, it=1, delta=0.03 * np.ptp(x), is_sorted=True, return_sorted=False)
