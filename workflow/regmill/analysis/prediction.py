"""A fit at new points."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regmill.config.columnwise import as_text, kind_of
from regmill.config.estimators import Offer
from regmill.config.formula import factors_in, names_in, term_name
from regmill.config.names import find_column, tidy
from regmill.estimators.basis import leverages
from regmill.estimators.covariance import critical_value
from regmill.estimators.fit import Fit, Points
from regmill.privacy import private
from regmill.problems import Problem, listing, suggest

Point = dict[str, float | str]


class Located(NamedTuple):
    """A point of `predict:`."""

    row: pd.DataFrame
    points: Points
    weight: np.ndarray | None
    outside: list[str]  # the columns in which it lies outside the data


def predict(fit: Fit, matrix: np.ndarray) -> dict[str, np.ndarray]:
    """At rows of the design, with offsets and the effects of groups at their mean."""
    return predict_points(fit, fit.points(matrix))


def predict_points(fit: Fit, points: Points, weights: np.ndarray | None = None) -> dict[str, np.ndarray]:
    """On the outcome's scale. A weighted model has a prediction interval only for a row whose weight is known."""
    linear = points.linear
    result = {"fit": fit.mean(linear)} | dict.fromkeys(("ci_low", "ci_high", "pi_low", "pi_high"), linear * np.nan)
    if not fit.offers(Offer.INFERENCE):
        return result
    # The interval is made on the linear predictor and mapped, so that it stays within the outcome's range.
    others = fit.ancillary_slopes(linear) / fit.slope(linear).clip(1e-300)[:, None]
    variance = fit.errors_along(np.column_stack([points.directions, others])) ** 2 + points.unknown
    margin = critical_value(fit.df) * np.sqrt(variance)
    result |= {"ci_low": fit.mean(linear - margin), "ci_high": fit.mean(linear + margin)}
    if fit.weights is None or weights is not None:
        errors = np.sqrt(fit.errors_along(points.directions) ** 2 + points.unknown + points.between)
        result["pi_low"], result["pi_high"] = fit.interval(linear, errors, 1.0 if weights is None else weights)
    return result


def locate(fit: Fit, point: Point) -> Located:
    design, formula, weights = fit.design, fit.design.formula, fit.model.spec.weights
    weight = point.get(weights or "")
    if isinstance(weight, str) or (weight is not None and weight <= 0):
        raise Problem(f"the weight {weights} must be a positive number. Correct it.")
    point = {name: value for name, value in point.items() if name != weights or name in formula.inputs}
    given = {find_column(name, formula.inputs): value for name, value in point.items()}
    optional = set(names_in(factors_in(one.group for one in formula.random))) - set(formula.predictors)
    if lacking := [name for name in formula.inputs if name not in given and name not in optional | {*design.derived}]:
        raise Problem(f"the point gives no value for {listing(lacking)}. Add one for each predictor.")
    row = pd.DataFrame({name: _like(design.frame[name], name, value) for name, value in given.items()}, index=[0])
    row = design.following(row, given)
    values = design.values_for(row)
    for factor, levels in design.levels.items():
        if values[factor][0] < 0:
            level = as_text(row[factor.names()[0]]).iloc[0]
            raise Problem(f"no fitted row has the level '{level}' of {factor}. {private(suggest(level, levels))}")
    for term, grouping in fit.model.groupings.items():
        if set(names_in(term)) <= set(given) and grouping.codes_for(row)[0] < 0:
            way_out = "Name one that has." if formula.absorbed else "For a new group, leave it out."
            raise Problem(f"no fitted row has that {term_name(term)}, so its effect is not known. {way_out}")
    numeric = [name for name in given if name in formula.predictors and kind_of(design.frame[name]) != "text"]
    outside = [name for name in numeric if not design.frame[name].min() <= row[name][0] <= design.frame[name].max()]
    points = fit.points(design.encode(values, 1), row)
    return Located(row, points, None if weight is None else np.array([weight]), outside)


def predict_point(fit: Fit, point: Point) -> dict[str, Any]:
    at = locate(fit, point)
    predicted = {name: float(values[0]) for name, values in predict_points(fit, at.points, at.weight).items()}
    if fit.offers(Offer.LINK):
        predicted["linear"] = float(at.points.linear[0])
    return predicted | {"extrapolates": bool(at.outside) or _is_far(fit, at), "outside": at.outside}


def _is_far(fit: Fit, at: Located) -> bool:
    """Each value can be in range and their combination still far from every row."""
    if not fit.offers(Offer.INFERENCE) or fit.effects:
        return False
    farthest = leverages(fit.directions(fit.design.encode(fit.design.values, fit.n))).max()
    own = fit.directions(fit.design.encode(fit.design.values_for(at.row), 1))
    return bool(np.square(own).sum() > farthest * (1 + 1e-9))


def _like(column: pd.Series, name: str, value: Any) -> pd.Series:
    kind = kind_of(column)
    try:
        if kind == "text":
            return as_text(pd.Series([tidy(value) if isinstance(value, str) else float(value)]))
        return pd.Series([float(value) if kind == "number" else pd.Timestamp(str(value))])
    except ValueError:
        raise Problem(f"{name} is a {kind}, and '{value}' is not. Correct it.", name) from None
