"""A fit seen along one predictor at a time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regmill.config.columnwise import as_text, kind_of
from regmill.stats.design import Design
from regmill.stats.fit import Fit

_GRID = 100


@dataclass(frozen=True)
class Profile:
    observed: np.ndarray  # each row's value, or the position of its level
    grid: np.ndarray
    matrix: np.ndarray  # the design along the grid
    levels: list[str]


def profile(design: Design, name: str) -> Profile:
    """The other columns stand at their mean or, where they are categories, at their commonest value."""
    column, levels = design.frame[name], []
    if _is_continuous(design, name):
        observed = column.to_numpy(float)
        values = grid = np.linspace(observed.min(), observed.max(), _GRID)
    else:
        observed, distinct = pd.factorize(column, sort=True)
        values, grid, levels = distinct.array, np.arange(len(distinct)), as_text(distinct.to_series()).tolist()
    others = {other: design.frame[other] for other in design.formula.predictors if other != name}
    typical = {
        key: other.mean() if _is_continuous(design, key) else other.mode().iloc[0] for key, other in others.items()
    }
    rows = pd.DataFrame({name: values, **typical})
    return Profile(observed, grid, design.encode(design.values_for(rows), len(rows)), levels)


def _is_continuous(design: Design, name: str) -> bool:
    column = design.frame[name]
    is_factor = any(name in factor.names() for factor in design.levels)
    return kind_of(column) == "number" and not is_factor and not column.isin([0, 1]).all()


def added_variable(fit: Fit, column: int) -> tuple[np.ndarray, np.ndarray]:
    """What the other columns leave of one column and of the outcome, in the weighted problem."""
    direction = fit.basis.t[column]
    x = fit.basis.q @ (direction / (direction @ direction))
    return x, fit.estimate.coefficients[column] * x + fit.pearson


def partial_residuals(fit: Fit) -> dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Per numeric column: its values, its terms' share in the fit, and that share plus the residual."""
    design, found = fit.design, {}
    residuals = fit.pearson / fit.root_information
    for name in design.formula.predictors:
        terms = zip(design.formula.terms, design.term_columns, strict=True)
        own = [column for term, columns in terms if all(f.names() == [name] for f in term) for column in columns]
        if own and _is_continuous(design, name):
            component = design.matrix[:, own] @ fit.estimate.coefficients[own]
            component -= component.mean()
            found[name] = (design.frame[name].to_numpy(float), component, component + residuals)
    return found
