"""Shapiro and Wilk's test of normality, by Royston's approximations, as in R and SciPy.

Importing scipy.stats for this alone would take longer than fitting and diagnosing fifty small models.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import special

FEWEST_ROWS, MOST_ROWS = 3, 5000
# What the last weight, and the one before it, differ by from normal scores: polynomials in 1 / sqrt(n).
_ENDS = (
    (0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)
# The mean and the log standard deviation of a transformed W: polynomials in n, and in its log.
_UP_TO_11 = ([0.544, -0.39978, 0.025054, -6.714e-4], [1.3822, -0.77857, 0.062767, -0.0020322])
_FROM_12 = ([-1.5861, -0.31082, -0.083751, 0.0038915], [-0.4803, -0.082676, 0.0030302])


def shapiro_wilk(values: np.ndarray) -> tuple[float, float]:
    """W and its p-value; NaN if the values are all alike."""
    n, ordered = len(values), np.sort(values - values.mean())
    w = min(float((_weights(n) @ ordered) ** 2 / (ordered @ ordered or np.nan)), 1.0)
    if n == 3:
        return w, max(6 / math.pi * math.asin(math.sqrt(w)) - 2, 0.0)
    distance = math.log(max(1 - w, 1e-300))
    size, (mean, log_spread) = (n, _UP_TO_11) if n < 12 else (math.log(n), _FROM_12)
    if n < 12:
        distance = -math.log(max(0.459 * n - 2.273 - distance, 1e-300))
    return w, float(special.ndtr((polyval(size, mean) - distance) / math.exp(polyval(size, log_spread))))


@lru_cache(maxsize=8)
def _weights(n: int) -> np.ndarray:
    scores = special.ndtri((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    weights, count = scores / np.linalg.norm(scores), 0 if n == 3 else 1 if n < 6 else 2
    ends = np.array([weights[-1 - place] + polyval(n**-0.5, _ENDS[place]) for place in range(count)])
    middle = weights[count : n - count]
    return np.concatenate([-ends, middle * np.sqrt((1 - 2 * ends @ ends) / (middle @ middle)), ends[::-1]])
