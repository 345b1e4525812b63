"""A fit along one predictor, with the others at their means."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from regmill.analysis.partial import as_numbers
from regmill.config.columnwise import as_text, kind_of
from regmill.config.formula import factors_in, names_in
from regmill.estimators.design import Design

MOST_GROUPS = 5
_GRID = 100
_MOST_MIXED = 200  # combinations of levels to average an interaction over


def is_continuous(design: Design, name: str) -> bool:
    column = design.frame[name]
    if any(name in factor.names() for factor in design.levels) or kind_of(column) == "text":
        return False
    return kind_of(column) == "date" or not column.isin([column.min(), column.max()]).all()


def partners_of(design: Design, names: set[str]) -> list[str]:
    """The other columns of the terms that read any of these."""
    terms = [term for term in design.formula.terms if names.intersection(names_in(term))]
    return [name for name in names_in(factors_in(terms)) if name not in names]


def usual_grouping(design: Design, name: str) -> str | None:
    """What changes the predictor's slope, few groups first; or a few groups that are the only other predictor."""
    others = [other for other in design.formula.predictors if other not in (name, *design.derived)]
    partners = partners_of(design, {name})
    for other in partners or (others if len(others) == 1 else []):
        if not is_continuous(design, other) and design.frame[other].nunique() <= MOST_GROUPS:
            return other
    return next((other for other in partners if is_continuous(design, other)), None)


@dataclass(frozen=True)
class Setting:
    """One value of a second column."""

    value: Any
    rows: np.ndarray  # those at it, or nearer to it than to the others
    level: str | None = None


def settings_of(design: Design, name: str) -> list[Setting]:
    """Each level or, of a number, the mean and one standard deviation to each side, within the data."""
    column = design.frame[name]
    if not is_continuous(design, name):
        codes, distinct, levels = _levels(design, name)
        return [Setting(value, codes == at, levels[at]) for at, value in enumerate(distinct)]
    values = [min(max(column.mean() + side * column.std(), column.min()), column.max()) for side in (-1, 0, 1)]
    nearest = np.searchsorted(
        as_numbers(pd.Series(values)).reshape(-1)[:2] + np.diff(as_numbers(pd.Series(values))) / 2, as_numbers(column)
    )
    return [Setting(value, nearest == at) for at, value in enumerate(values)]


def _levels(design: Design, name: str) -> tuple[np.ndarray, Any, list[str]]:
    """In the model's order, where the column is one of its factors."""
    codes, distinct = pd.factorize(design.frame[name], sort=True)
    levels = as_text(distinct.to_series()).tolist()
    own = (known for factor, known in design.levels.items() if factor.names() == [name] and set(known) == set(levels))
    order = (
        np.arange(len(levels))
        if kind_of(design.frame[name]) != "text"
        else pd.Index(levels).get_indexer(next(own, levels))
    )
    return np.argsort(order)[codes], distinct.array[order], [levels[at] for at in order]


class Profile:
    def __init__(self, design: Design, name: str) -> None:
        self.design, self.name, self.levels = design, name, list[str]()
        self.dates = kind_of(design.frame[name]) == "date" and is_continuous(design, name)
        if is_continuous(design, name):
            self.observed = as_numbers(design.frame[name])
        else:
            self.observed, self._distinct, self.levels = _levels(design, name)

    def grid(self, rows: Any = slice(None), log: bool = False) -> np.ndarray:
        """The places at which to draw the fit, over the range of some rows."""
        own = self.observed[rows] if np.any(rows) else self.observed
        if self.levels:
            return np.unique(own)
        return (np.geomspace if log and own.min() > 0 else np.linspace)(own.min(), own.max(), _GRID)

    def matrix(self, places: np.ndarray, given: dict[str, Any] | None = None) -> np.ndarray:
        """The design there. A factor that is not given stands at its levels' shares, and so for no one level."""
        design, values = self.design, self._distinct[places] if self.levels else places
        given = {self.name: pd.to_datetime(places, unit="D") if self.dates else values} | (given or {})
        moved = {*given, *design.moving_with(given)}
        varied = [
            column
            for term, columns in zip(design.formula.terms, design.term_columns, strict=True)
            if moved.intersection(names_in(term))
            for column in columns
        ]
        fixed = {name: design.frame[name].iloc[0] for name in design.formula.predictors}
        sources = [name for made in design.moving_with(given) for name in design.derived[made].names()]
        partners = [name for name in dict.fromkeys(partners_of(design, moved) + sources) if name not in moved]
        fixed |= {name: design.frame[name].mean() for name in partners if is_continuous(design, name)}
        mixed = [name for name in partners if not is_continuous(design, name)]
        counts = design.frame[mixed].value_counts().iloc[:_MOST_MIXED] if mixed else pd.Series([1], [()])
        matrix = np.tile(self._means, (len(places), 1))
        matrix[:, varied] = 0
        for levels, count in counts.items():
            rows = pd.DataFrame(fixed | dict(zip(mixed, levels, strict=True)) | given, index=range(len(places)))
            rows = design.following(rows, given)
            matrix[:, varied] += count / counts.sum() * design.encode(design.values_for(rows), len(rows), varied)
        return matrix

    @cached_property
    def _means(self) -> np.ndarray:
        return self.design.matrix.mean(axis=0)
