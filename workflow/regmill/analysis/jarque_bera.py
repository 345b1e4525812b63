"""Jarque and Bera's test, from the moments: SciPy's checks of its arguments take a tenth of a small model's time."""

from typing import NamedTuple

import numpy as np
from scipy import special


class Moments(NamedTuple):
    statistic: float
    p: float
    skewness: float
    kurtosis: float


def jarque_bera(standardised: np.ndarray) -> Moments:
    squares, n = standardised * standardised, len(standardised)
    skewness, kurtosis = float(squares @ standardised) / n, float(squares @ squares) / n
    statistic = n / 6 * (skewness**2 + (kurtosis - 3) ** 2 / 4)
    return Moments(statistic, float(special.chdtrc(2, statistic)), skewness, kurtosis)
