"""A fit seen along one predictor at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from regmill.config.columnwise import as_text, kind_of
from regmill.estimators.design import Design
from regmill.estimators.fit import Fit

_GRID = 100
_MOST_GROUPS = 5


@dataclass(frozen=True)
class Profile:
    observed: np.ndarray  # each row's value, or the position of its level
    grid: np.ndarray
    matrix: np.ndarray  # the design along the grid
    levels: list[str]
    group: str | None
    by_group: dict[str, tuple[np.ndarray, np.ndarray]]  # each group's rows, and its design along the grid


def profile(design: Design, name: str) -> Profile:
    column, levels = design.frame[name], []
    if _is_continuous(design, name):
        observed = as_numbers(column)
        grid = np.linspace(observed.min(), observed.max(), _GRID)
        values: Any = pd.to_datetime(grid, unit="D") if kind_of(column) == "date" else grid
    else:
        observed, distinct = pd.factorize(column, sort=True)
        values, grid, levels = distinct.array, np.arange(len(distinct)), as_text(distinct.to_series()).tolist()
    by_group = {}
    if group := _grouping_of(design, name):
        members = design.frame[group].drop_duplicates().sort_values()
        for text, member in zip(as_text(members), members, strict=True):
            by_group[text] = ((design.frame[group] == member).to_numpy(), _at(design, {name: values, group: member}))
    return Profile(observed, grid, _at(design, {name: values}), levels, group, by_group)


def as_numbers(column: pd.Series) -> np.ndarray:
    """Dates as days since 1970."""
    return ((column - pd.Timestamp(0)) / pd.Timedelta(days=1) if kind_of(column) == "date" else column).to_numpy(float)


def _at(design: Design, given: dict[str, Any]) -> np.ndarray:
    """The other columns stand at their mean or, where they are categories, at their commonest value."""
    others = {name: design.frame[name] for name in design.formula.predictors if name not in given}
    typical = {name: one.mean() if _is_continuous(design, name) else one.mode().iloc[0] for name, one in others.items()}
    rows = pd.DataFrame(given | typical, copy=False)
    return design.encode(design.values_for(rows), len(rows))


def _grouping_of(design: Design, name: str) -> str | None:
    """A column of a few groups, in which a numeric predictor has different slopes."""
    for term in design.formula.terms if _is_continuous(design, name) else ():
        columns = [column for factor in term for column in factor.names()]
        for other in columns if name in columns else ():
            if not _is_continuous(design, other) and design.frame[other].nunique() <= _MOST_GROUPS:
                return other
    return None


def _is_continuous(design: Design, name: str) -> bool:
    column = design.frame[name]
    is_factor = any(name in factor.names() for factor in design.levels)
    return not is_factor and (
        kind_of(column) == "date" or (kind_of(column) == "number" and not column.isin([0, 1]).all())
    )


def added_variable(fit: Fit, column: int) -> tuple[np.ndarray, np.ndarray]:
    """What the other columns leave of one column and of the outcome, in the weighted problem."""
    direction = fit.basis.t[column]
    x = fit.basis.q @ (direction / (direction @ direction))
    return x, fit.estimate.coefficients[column] * x + fit.pearson


def continuous_predictors(design: Design) -> list[str]:
    return [name for name in design.formula.predictors if _is_continuous(design, name)]


def partial_residuals(fit: Fit, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The fit along one column, with the others typical so that interactions count, and that plus the residual."""
    component = _at(fit.design, {name: fit.design.frame[name].array}) @ fit.estimate.coefficients
    component -= component.mean()
    return component, component + fit.pearson / fit.root_information
