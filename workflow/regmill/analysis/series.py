"""What is asked of one series in time order: its autocorrelations, Ljung-Box, and augmented Dickey-Fuller."""

import warnings
from typing import Any

import numpy as np

from regmill.config.formula import factor_key
from regmill.estimators.fit import Fit, Numbers

_LEAST_ROWS = 12
_LJUNG_BOX_LAGS = 10
_MOST_SERIES = 12
_MOST_LAGS, _MOST_ROWS = 24, 50_000  # of Dickey-Fuller


def series_tests(fit: Fit, order: np.ndarray) -> dict[str, Numbers]:
    """Of the residuals, and the unit root of the outcome."""
    if fit.n < _LEAST_ROWS or not fit.deviance:
        reason = f"it needs {_LEAST_ROWS} rows, and some residual variation"
        return {
            name: {"statistic": None, "p": None, "reason": reason} for name in ("ljung_box", "ljung_box_squares", "adf")
        }
    residuals = _standard(fit.pearson[order])
    tests = {"ljung_box": _ljung_box(residuals), "ljung_box_squares": _ljung_box(residuals**2)}
    return tests | {"adf": _dickey_fuller(fit.design.outcome[order], "c")}


def series_numbers(fit: Fit, order: np.ndarray) -> Numbers:
    if fit.n < _LEAST_ROWS or not fit.deviance:
        return {}
    design, outcome = fit.design, fit.design.outcome[order]
    numeric = [one for one in design.formula.factors if design.is_continuous(one)]
    series = {factor_key(design.formula.outcome): outcome}
    series |= {factor_key(one): design.values[one][order] for one in numeric[: _MOST_SERIES - 1]}
    numbers: Numbers = {
        "autocorrelations": {"residuals": _correlogram(fit.pearson[order]), "outcome": _correlogram(outcome)},
        "unit_root": {key: _dickey_fuller(x, "c") | {"trend": _dickey_fuller(x, "ct")} for key, x in series.items()},
    }
    return numbers


def _standard(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean()
    return centred / (np.abs(centred).max() or 1)


def _correlogram(values: np.ndarray) -> Numbers:
    """As R's acf and pacf, up to its default lag."""
    from statsmodels.tsa.stattools import acf, levinson_durbin

    lags = min(int(10 * np.log10(len(values))), len(values) - 1)
    plain = acf(_standard(values), nlags=lags)
    partial = levinson_durbin(plain, lags, isacov=True)[2]
    return {f"lag_{lag}": {"acf": float(plain[lag]), "pacf": float(partial[lag])} for lag in range(1, lags + 1)}


def _ljung_box(values: np.ndarray) -> Numbers:
    from statsmodels.tsa.stattools import acf, q_stat

    if np.ptp(values) < 1e-10:
        return {"statistic": None, "p": None, "reason": "the series is constant"}
    lags = min(_LJUNG_BOX_LAGS, len(values) // 5)
    statistics, p = q_stat(acf(values, nlags=lags)[1:], len(values))
    return {"statistic": float(statistics[-1]), "p": float(p[-1]), "df": lags}


def _dickey_fuller(values: np.ndarray, terms: str) -> Numbers:
    """With the lags of tseries' adf.test, and MacKinnon's p-value."""
    from statsmodels.tsa.stattools import adfuller

    if len(values) > _MOST_ROWS:
        return {"statistic": None, "p": None, "reason": f"it is computed for up to {_MOST_ROWS:,} rows"}
    lags, values = min(int((len(values) - 1 + 1e-9) ** (1 / 3)), _MOST_LAGS), _standard(values)
    if np.ptp(np.diff(values, 3)) < 1e-9:
        return {"statistic": None, "p": None, "reason": "the series is a trend, with nothing random in it"}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result: Any = adfuller(values, lags, terms, autolag=None)
    return {"statistic": float(result[0]), "p": float(result[1]), "lags": lags, "critical": float(result[4]["5%"])}
