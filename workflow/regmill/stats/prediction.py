"""A fit at new points."""

from typing import Any

import numpy as np
import pandas as pd

from regmill.config.columnwise import as_text, kind_of
from regmill.config.names import find_column, tidy
from regmill.problems import Problem, listing, suggest
from regmill.stats.design import Design
from regmill.stats.fit import Fit
from regmill.stats.inference import contrast_errors, critical_value


def predict(fit: Fit, matrix: np.ndarray, weights: np.ndarray | None = None) -> dict[str, np.ndarray]:
    """A weighted model has a prediction interval only for a row whose weight is known."""
    linear, errors = matrix @ fit.estimate.coefficients, contrast_errors(fit, matrix)
    critical = critical_value(fit.df)
    result = {"fit": linear, "ci_low": linear - critical * errors, "ci_high": linear + critical * errors}
    result = {name: fit.response(values) for name, values in result.items()}
    known = fit.is_linear and (fit.weights is None or weights is not None)
    noise = fit.dispersion / (1.0 if weights is None else weights) if known else np.nan
    margin = critical * np.sqrt(errors**2 + noise)
    return result | {"pi_low": linear - margin, "pi_high": linear + margin}


def encode_point(design: Design, point: dict[str, Any]) -> tuple[np.ndarray, list[str]]:
    """A point's row of the design, and the columns in which it lies outside the data."""
    given = {find_column(name, design.formula.predictors): value for name, value in point.items()}
    if lacking := [name for name in design.formula.predictors if name not in given]:
        raise Problem(f"the point gives no value for {listing(lacking)}. Add one for each predictor.")
    row = pd.DataFrame({name: _like(design.frame[name], name, value) for name, value in given.items()}, index=[0])
    values = design.values_for(row)
    for factor, levels in design.levels.items():
        if values[factor][0] < 0:
            level = as_text(row[factor.names()[0]]).iloc[0]
            raise Problem(f"no fitted row has the level '{level}' of {factor}. {suggest(level, levels)}")
    numeric = [name for name in given if kind_of(design.frame[name]) != "text"]
    outside = [name for name in numeric if not design.frame[name].min() <= row[name][0] <= design.frame[name].max()]
    return design.encode(values, 1), outside


def predict_point(fit: Fit, point: dict[str, Any], weight: float | None) -> dict[str, Any]:
    matrix, outside = encode_point(fit.design, point)
    predicted = predict(fit, matrix, None if weight is None else np.array([weight]))
    # Each value can be in range and their combination still far from every row.
    distance = np.square(matrix @ fit.basis.t).sum()
    farthest = (fit.leverage / np.maximum(fit.root_information**2, 1e-300)).max()
    return {name: float(values[0]) for name, values in predicted.items()} | {
        "extrapolates": bool(outside or distance > farthest * (1 + 1e-9)),
        "outside": outside,
    }


def _like(column: pd.Series, name: str, value: Any) -> pd.Series:
    kind = kind_of(column)
    try:
        if kind == "text":
            return as_text(pd.Series([tidy(value) if isinstance(value, str) else float(value)]))
        return pd.Series([float(value) if kind == "number" else pd.Timestamp(str(value))])
    except ValueError:
        raise Problem(f"{name} is a {kind}, and '{value}' is not. Correct it.", name) from None
