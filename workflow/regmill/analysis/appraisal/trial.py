"""A model under examination, as the linear regression that it is near its optimum."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec import structs
from scipy import special

from regmill.analysis.appraisal.layout import Layout, group_means
from regmill.config.estimators import Offer
from regmill.config.expression import Node, parse_expression, stored_names
from regmill.config.formula import Formula, Term, factors_in, names_in, parse_formula
from regmill.estimators.basis import Basis, leverages, orthonormalise
from regmill.estimators.fit import Fit
from regmill.estimators.model import Model, informative_rows
from regmill.estimators.registry import fit_model
from regmill.problems import Problem
from regmill.records.findings import Grade

_MOST_LAGS = 12  # of the outcome, that are looked for among the predictors
_FEWEST_GROUPS, _COMPARED_ROWS = 10, 400
_SPANNED = 1e-10  # the share of a column that the model leaves, below which it holds the column


class Sign(NamedTuple):
    """A test's p-value, and a size that does not grow with the rows."""

    p: float = 1.0
    size: float = 0.0

    def among(self, tests: float) -> "Sign":
        """With Bonferroni's p."""
        return Sign(min(1.0, self.p * tests), self.size)

    def grade(self, level: float, least: float) -> Grade:
        if self.p < level:
            return Grade.FOUND if abs(self.size) >= least else Grade.SLIGHT
        return Grade.DOUBTFUL if self.p < 0.05 else Grade.ABSENT


class Trial:
    def __init__(self, fit: Fit, layout: Layout, given: Formula | None = None) -> None:
        self.fit, self.layout, self.n = fit, layout, fit.n
        self.spec, self.formula, self.frame = fit.model.spec, fit.design.formula, fit.design.frame
        self.residuals, self.given = fit.pearson, given or self.formula  # the formula before any mend

    def changed(
        self, formula: Formula | None = None, frame: pd.DataFrame | None = None, **settings: Any
    ) -> "Trial | None":
        """The model fitted again with some changes; None if it would be refused."""
        formula, frame = formula or self.formula, self.frame if frame is None else frame
        try:
            spec = structs.replace(self.spec, formula=formula.text, hypotheses=[], points=[], **settings)
            if formula.absorbed and not (kept := informative_rows(spec, frame).kept).all():
                frame = frame[kept]
            fit = fit_model(Model(spec, frame, state=dict(self.fit.design.state)))
            if fit.df_resid < 3 or not fit.estimate or not fit.deviance > 0 or not np.isfinite(fit.covariance).all():
                return None
        except (Problem, np.linalg.LinAlgError):
            return None
        return Trial(fit, self.layout.on(frame), self.given)

    def with_terms(self, *added: Node | Term, frame: pd.DataFrame | None = None) -> "Trial | None":
        terms = tuple((one,) if isinstance(one, Node) else one for one in added)
        return self.changed(replace(self.formula, terms=self.formula.terms + terms), frame)

    # What the formula holds

    @cached_property
    def numeric(self) -> list[Node]:
        """The exogenous factors that stand as terms of their own, and have more than two values."""
        design = self.fit.design
        alone = [term[0] for term in self.formula.exogenous if len(term) == 1]
        return [factor for factor in alone if design.is_continuous(factor)]

    def is_given(self, factor: Node) -> bool:
        """Whether it is a form of the user's own predictors, and not something that a mend brought in."""
        own = {one for name in self.given.predictors for one in stored_names(name)}
        return own.issuperset(one for name in factor.names() for one in stored_names(name))

    def sources(self, factor: Node) -> set[str]:
        """The columns that a factor reads, with a derived one standing for those that define it."""
        definitions = dict(self.spec.derived)
        own = (
            parse_expression(definitions[name]).names() if name in definitions else [name] for name in factor.names()
        )
        return {name for names in own for name in names}

    def has_effects_of(self, name: str | None, random: bool = True) -> bool:
        levels = [term for term in self.formula.terms if all(one in self.fit.design.levels for one in term)]
        terms = [*levels, *(self.formula.groups if random else self.formula.absorbed)]
        return any(name in names_in(term) for term in terms)

    @cached_property
    def lagged_outcomes(self) -> dict[Node, int]:
        """Each with its lag. They are told by their values, so it does not matter how they were written or derived."""
        if not self.layout.time:
            return {}
        design, sequence, found = self.fit.design, self.layout.sequence, {}
        rows = sequence.order[:_COMPARED_ROWS]
        factors = [one for one in factors_in(self.formula.exogenous) if design.values[one].ndim == 1]
        outcome, runs = design.outcome[rows], np.cumsum(~sequence.follows[: len(rows)])
        columns = np.array([design.values[one][rows] for one in factors], float).reshape(len(factors), len(rows))
        # Only a column that holds the outcome's own values can be one of its lags.
        near, ordered = 1e-6 * np.abs(outcome).max(), np.sort(outcome)
        nearest = ordered[np.searchsorted(ordered, columns - near).clip(None, len(rows) - 1)]
        for at in np.flatnonzero((np.abs(nearest - columns) <= near).mean(axis=1) > 0.45):
            for lag in range(min(_MOST_LAGS, len(rows) // 4), 0, -1):
                pairs = runs[lag:] == runs[:-lag]
                earlier, later = outcome[:-lag][pairs], columns[at, lag:][pairs]
                if len(later) > 5 and np.ptp(later) > 0 and np.mean(np.abs(later - earlier) <= near) > 0.93:
                    found[factors[at]] = lag
        return found

    @property
    def outcome_lags(self) -> list[int]:
        return list(self.lagged_outcomes.values())

    # The linear problem

    @cached_property
    def _is_reweighted(self) -> bool:
        """Whether each row has a variance of its own that the fit's basis does not know."""
        return not {"limits", "variance"}.isdisjoint(self.fit.kind.reads)

    @cached_property
    def root(self) -> Any:
        """What a column is multiplied by, to be on the scale of the residuals."""
        fit = self.fit
        if not self._is_reweighted:
            return fit.root_information
        precision = fit.pearson / (fit.design.outcome - fit.fitted)
        return np.nan_to_num(precision * fit.slope(fit.linear), nan=0, posinf=0, neginf=0).clip(1e-100)

    @cached_property
    def basis(self) -> Basis:
        return orthonormalise(self.fit.design, self.root**2) if self._is_reweighted else self.fit.basis

    @cached_property
    def spare(self) -> np.ndarray:
        """One less each row's leverage, that of absorbed effects aside."""
        fit = self.fit
        return 1 - (fit.leverage if fit.offers(Offer.INFLUENCE) and not fit.effects else leverages(self.basis.q))

    def unexplained(self, column: np.ndarray, weighted: bool = False) -> np.ndarray | None:
        """What the model leaves of a column, at unit length; None if it leaves nothing."""
        whole = column if weighted else column * self.root
        left = whole - self.fit.effects.explained(whole / self.root) * self.root if self.fit.effects else whole
        left = left - self.basis.q @ (
            self._generalised_projection @ left if self.formula.random else left @ self.basis.q
        )
        length = left @ left
        return left / np.sqrt(length) if length > _SPANNED * (whole @ whole) else None

    def shares(self, columns: np.ndarray) -> np.ndarray:
        """Of the residual variation, that each of some rows of values would explain. It overwrites them."""
        if self.fit.effects or self._is_reweighted or self.formula.random:
            return np.array([self.share(self.unexplained(column)) for column in columns])
        if np.ndim(self.root):
            columns *= self.root
        lengths = np.einsum("ij,ij->i", columns, columns)
        left = lengths - np.square(columns @ self.basis.q).sum(axis=1)
        usable = left > _SPANNED * lengths
        return np.where(usable, (columns @ self.residuals) ** 2 / np.where(usable, left, 1), 0) / self.variation

    def share(self, added: np.ndarray | None) -> float:
        if added is None:
            return 0.0
        if self.formula.random:
            information = added @ self.fit.unpredicted(added) * self.fit.dispersion * self.fit.df_resid
            return float((added @ self.residuals) ** 2 / information)
        return float((added @ self.residuals) ** 2 / self.variation)

    @property
    def variation(self) -> float:
        return float(self.residuals @ self.residuals)

    def test(self, added: np.ndarray | None, dependent: bool = True) -> Sign:
        """Of one column from `unexplained`, on the larger of its classical and its jackknife variance.

        So unequal variance does not pass for a fault of the mean, and nor does a single row.
        """
        if added is None or (df := self.fit.df_resid - 1) < 2:
            return Sign()
        effect = added @ self.residuals
        left = self.residuals - effect * added
        if self.formula.random:
            return self._test_in_groups(added, df)
        scores = added * left / (self.spare - added * added).clip(1e-4)
        variance = max(left @ left / df, scores @ scores)
        if dependent and (groups := self.related_groups) is not None:
            sums, within = np.bincount(groups, scores), left - group_means(left, groups)
            variance, df = max(within @ within / df, sums @ sums * len(sums) / (len(sums) - 1)), len(sums) - 1
        elif dependent and self._has_related_neighbours:
            # That of two first-order autoregressions, with the bias of the residuals' own taken out.
            own = self.layout.persistence(left)
            product = min(self.layout.persistence(added) * (own + (2 + 4 * own) / self.n), 0.98)
            variance *= max(1, (1 + product) / (1 - product))
        return Sign(float(2 * special.stdtr(df, -abs(effect) / np.sqrt(variance))), self.share(added))

    @cached_property
    def _generalised_projection(self) -> np.ndarray:
        """From a column to its coefficients on the basis, in a fit with random effects."""
        left = self.fit.unpredicted(self.basis.q)
        return np.linalg.solve(self.basis.q.T @ left, left.T)

    def _test_in_groups(self, added: np.ndarray, df: int) -> Sign:
        """On the variance of the groups' own scores, where they are enough to give one."""
        groups = min((one.codes for one in self.fit.rows.random), key=np.max)
        sums = np.bincount(groups, added * self.residuals)
        information = np.bincount(groups, added * self.fit.unpredicted(added))
        variance, left = information.sum() * self.fit.dispersion, sums - sums.sum() * information / information.sum()
        if len(sums) >= _FEWEST_GROUPS:
            # The fault itself swells the model's variance between groups, so that is only a floor.
            variance, df = max(variance / 2, left @ left * len(sums) / (len(sums) - 2)), len(sums) - 1
        return Sign(float(2 * special.stdtr(df, -abs(sums.sum()) / np.sqrt(variance))), self.share(added))

    # How the rows depend on one another

    @cached_property
    def related_groups(self) -> np.ndarray | None:
        """The groups, if their rows seem to depend on one another."""
        groups = self.layout.groups
        if groups is None or groups.max() < 4:
            return None
        related = alike_within(self.residuals, groups).p < 0.05
        return groups if related or (self.layout.unit and self._has_related_neighbours) else None

    @cached_property
    def sorted_by(self) -> Node | None:
        """What the file's order follows, unless that could be a time."""
        design = self.fit.design
        if self.layout.time:
            return None
        columns = {self.formula.outcome: design.outcome} | {one: design.values[one] for one in self.numeric}
        if "limits" in self.fit.kind.reads and _is_monotone(1.0 * (design.outcome == self.spec.lower)):
            return self.formula.outcome if self.spec.lower in design.outcome else None
        for factor, values in columns.items():
            if _is_monotone(values[:50]) and _is_monotone(values):
                steps = np.abs(np.diff(values))
                is_time = factor != self.formula.outcome and steps.min() > 0.8 * np.median(steps) > 0
                return None if is_time else factor
        return None

    @cached_property
    def _has_related_neighbours(self) -> bool:
        return not self.sorted_by and self.layout.persistence(self.residuals) > 1.6 / np.sqrt(self.n)


def _is_monotone(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def alike_within(values: np.ndarray, codes: np.ndarray) -> Sign:
    """That values of one group are correlated, with that correlation. It allows for unequal variance."""
    squares = values * values
    sums, totals, sizes = np.bincount(codes, values), np.bincount(codes, squares), np.bincount(codes)
    observed, expected, variance = sums @ sums, totals.sum(), 2 * (totals @ totals - squares @ squares)
    if not variance > 1e-12 * expected**2 / len(values):
        return Sign()
    scale = variance / (2 * expected)  # Satterthwaite's
    correlation = (observed / expected - 1) * len(values) / (sizes @ (sizes - 1.0))
    return Sign(float(special.chdtrc(expected / scale, observed / scale)), float(min(correlation, 1)))


def standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean()
    centred /= max(centred.max(), -centred.min()) or 1
    return centred


def name_of(column: str) -> Node:
    return Node("name", column)


def factor_of(text: str) -> Node:
    """A term as a formula would read it, so that what is tried is what is advised."""
    return parse_formula(f"` ` ~ {text}").terms[0][0]


def inside(factor: Node) -> str:
    """A factor as the argument of a function, or the base of a power."""
    return f"({factor.args[0]})" if factor.calls("I") else str(factor)
