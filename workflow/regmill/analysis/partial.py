"""What one column adds to a fit."""

import numpy as np
import pandas as pd

from regmill.config.columnwise import kind_of
from regmill.estimators.fit import Fit


def as_numbers(column: pd.Series) -> np.ndarray:
    """Dates as days since 1970."""
    return ((column - pd.Timestamp(0)) / pd.Timedelta(days=1) if kind_of(column) == "date" else column).to_numpy(float)


def added_variable(fit: Fit, column: int) -> tuple[np.ndarray, np.ndarray]:
    """What the other columns leave of one column and of the outcome, in the weighted problem."""
    direction = fit.basis.t[column]
    x = fit.basis.q @ (direction / (direction @ direction))
    return x, fit.estimate.coefficients[column] * x + fit.pearson
