"""All that an estimator reads."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regmill.config.columnwise import Evaluator
from regmill.config.expression import Node
from regmill.config.formula import Formula, parse_formula
from regmill.estimators.absorbed import Effects, shared_effects
from regmill.estimators.covariance import Errors, sequence_in
from regmill.estimators.design import Design
from regmill.estimators.groups import Grouping, partition_of, recode
from regmill.problems import Problem, blame
from regmill.records.models import ModelSpec


@dataclass(frozen=True)
class RandomColumns:
    """Columns whose coefficients vary together between groups."""

    codes: np.ndarray
    columns: np.ndarray


@dataclass(frozen=True)
class Rows:
    """The arrays of a model other than its predictors, which a refit takes some of."""

    outcome: np.ndarray
    weights: np.ndarray | None = None
    offset: Any = 0.0  # or an array
    effects: Effects | None = None
    random: tuple[RandomColumns, ...] = ()

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(
            self.outcome[rows],
            None if self.weights is None else self.weights[rows],
            self.offset[rows] if np.ndim(self.offset) else self.offset,
            self.effects and self.effects.take(rows),
            tuple(RandomColumns(recode(one.codes[rows]), one.columns[rows]) for one in self.random),
        )

    @cached_property
    def root_weights(self) -> Any:
        return 1.0 if self.weights is None else np.sqrt(self.weights)

    def weigh(self, values: np.ndarray) -> np.ndarray:
        return values if self.weights is None else values * self.weights

    def total(self, values: np.ndarray) -> float:
        return float(values.sum() if self.weights is None else self.weights @ values)

    def squares(self, values: np.ndarray) -> float:
        return float(self.weigh(values) @ values)

    @cached_property
    def variation(self) -> float:
        """The outcome's squares around its mean."""
        return self.squares(self.outcome - np.average(self.outcome, weights=self.weights))

    @cached_property
    def outcome_within(self) -> np.ndarray:
        return self.within(self.outcome)

    def within(self, values: np.ndarray) -> np.ndarray:
        """A column, or several, less what the absorbed effects explain."""
        if self.effects is None:
            return values
        if values.ndim == 1:
            return values - self.effects.explained(values)
        return np.array([self.within(column) for column in values.T]).T


class Model:
    """A spec on the rows that it uses."""

    def __init__(
        self, spec: ModelSpec, frame: pd.DataFrame, only_predicts: bool = False, state: dict[Node, Any] | None = None
    ) -> None:
        self.spec, self.kind, self.only_predicts = spec, spec.kind, only_predicts
        self.weights = frame[spec.weights].to_numpy(float) if spec.weights else None
        with blame("formula"):
            formula = parse_formula(spec.formula)
            self.design = Design(formula, frame, spec.coding, self.kind.outcome == "binary", only_predicts, state)
            self.design.definitions = spec.derived
            self.offset = self.design.offset_in(frame)
            self.groupings = {term: Grouping(term, frame) for term in formula.groups}
            slopes = (Formula(formula.outcome, one.terms, one.intercept) for one in formula.random)
            self.random_designs = list(map(self.design.beside, slopes))

    @cached_property
    def errors(self) -> Errors:
        se, frame = self.spec.se, self.design.frame
        if se.kind == "hac":
            return Errors("hac", lags=se.lags, sequence=sequence_in(frame, se.order.time, se.order.unit))
        return Errors(se.kind, tuple(self.codes_of(name) for name in se.clusters))

    def codes_of(self, name: str) -> np.ndarray:
        term = (Node("name", name),)
        return (self.groupings.get(term) or Grouping(term, self.design.frame)).codes

    @cached_property
    def rows(self) -> Rows:
        formula = self.design.formula
        absorbed = [self.groupings[term].codes for term in formula.absorbed]
        random = zip(formula.random, self.random_designs, strict=True)
        return Rows(
            self.design.outcome,
            self.weights,
            self.offset,
            shared_effects(absorbed, self.weights) if absorbed else None,
            tuple(RandomColumns(self.groupings[one.group].codes, design.matrix) for one, design in random),
        )

    def absorbed_codes(self, frame: pd.DataFrame) -> list[np.ndarray]:
        return [self.groupings[term].codes_for(frame) for term in self.design.formula.absorbed]


class Informative(NamedTuple):
    kept: np.ndarray
    singletons: int
    only_zeros: int


def informative_rows(spec: ModelSpec, frame: pd.DataFrame, keep_singletons: bool = False) -> Informative:
    """Without the rows that an absorbed effect fits exactly: those alone in a group and, of counts, groups of zeros."""
    formula, kept, zeros = parse_formula(spec.formula), np.ones(len(frame), bool), 0
    with blame("formula"):
        sets = [Grouping(term, frame).codes for term in formula.absorbed]
        counts = sets and spec.kind.outcome == "count"
        nonzero = Evaluator(frame).numbers(formula.outcome) != 0 if counts else None
    left = -1
    while left != (left := int(np.count_nonzero(kept))):
        for codes in sets:
            if nonzero is not None and (empty := np.bincount(codes, kept & nonzero) == 0).any():
                zeros += int(np.count_nonzero(kept & empty[codes]))
                kept &= ~empty[codes]
            if keep_singletons:
                continue
            sizes = partition_of(codes).sizes if kept.all() else np.bincount(codes, kept)
            if (alone := sizes == 1).any():
                kept &= ~alone[codes]
    if not left:
        message = "the absorbed effects fit every row exactly, as each is alone in its group or among zeros."
        raise Problem(f"{message} Absorb larger groups.", "formula")
    return Informative(kept, len(frame) - left - zeros, zeros)
