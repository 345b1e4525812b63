"""The protocol of an estimator, with all that follows from it written once.

A subclass of Fit gives `solve`, `maximise` and `measures`. The other members have the defaults of a linear model with
errors of constant variance, and an estimator overrides those in which it differs.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from regmill.config.estimators import Offer
from regmill.estimators.absorbed import Effects
from regmill.estimators.basis import Basis, leverages, orthonormalise
from regmill.estimators.covariance import (
    Errors,
    clustered_covariance,
    critical_value,
    inflated,
    robust_covariance,
)
from regmill.estimators.groups import Partition
from regmill.estimators.model import Model, Rows
from regmill.problems import Problem
from regmill.records.models import PenaltyPath

Numbers = dict[str, Any]  # a branch of the user's tree of keys


def _nothing() -> np.ndarray:
    return np.zeros(0)


@dataclass(frozen=True)
class Estimate:
    """With the covariance, all that is stored of a fit."""

    coefficients: np.ndarray
    on_basis: np.ndarray
    ancillary: np.ndarray = field(default_factory=_nothing)  # parameters that follow `on_basis` in the covariance
    nuisance: np.ndarray = field(default_factory=_nothing)  # parameters that the errors take as given


@dataclass(frozen=True)
class Optimum:
    """The best coefficients of some columns on some rows."""

    coefficients: np.ndarray
    loglik: float
    linear: np.ndarray
    others: np.ndarray = field(default_factory=_nothing)  # the estimator's other parameters
    converged: bool = True
    doubtful: bool = False  # not converged, or flat in some direction, as separation leaves it

    def at(self, rows: np.ndarray) -> "Optimum":
        return replace(self, linear=self.linear[rows])


@dataclass(frozen=True)
class Points:
    """New rows, as a fit sees them."""

    linear: np.ndarray  # NaN for a level that the fitted rows did not have
    directions: np.ndarray  # its gradient, on the basis
    unknown: Any = 0.0  # the variance that estimated effects of groups add to it; NaN where that is not known
    between: Any = 0.0  # the variance between groups that are new


class Fit(ABC):
    ancillary_names: tuple[str, ...] = ()  # their keys under `variance`, and in hypotheses
    path: PenaltyPath | None = None
    other_parameters = 0  # those of its likelihood beside the coefficients and the absorbed effects

    def __init__(self, model: Model) -> None:
        self.model, self.design, self.kind, self.weights = model, model.design, model.kind, model.weights
        self.n, self.k = len(self.design.outcome), len(self.design.coefficients)

    @abstractmethod
    def solve(self) -> Estimate:
        """Raises a Problem where the model is not identified, or the fit does not converge."""

    def maximise(self, rows: Rows, columns: np.ndarray, start: Optimum | None = None) -> Optimum:
        """The same kind of model on other, orthonormal, columns or on other rows: for searches and refits."""
        raise NotImplementedError

    def check(self) -> None:  # noqa: B027
        """Raises a Problem for rows that the model cannot have, whatever its terms."""

    def refuse_separation(self) -> None:  # noqa: B027
        """Raises a Problem if some terms fit some rows perfectly, so that no finite estimate exists."""

    def without(self, left_out: np.ndarray) -> np.ndarray:
        """The coefficients without some rows; NaN for any that the rest cannot identify."""
        kept = np.ones(self.n, bool)
        kept[left_out] = False
        rows, columns = self.rows.take(kept), self.basis.t.T @ self.design.matrix.T.compress(kept, axis=1)
        # They are nearly orthogonal, so their small Gram matrix tells their rank.
        variances, axes = np.linalg.eigh(columns @ columns.T)
        real = variances > 1e-13 * variances[-1]
        if rows.outcome.min() == rows.outcome.max() or len(rows.outcome) <= real.sum():
            return np.full(self.k, np.nan)
        turn = axes[:, real] / np.sqrt(variances[real])
        columns = (turn.T @ columns).T
        optimum = self.maximise(rows, columns, self.optimum.at(kept))
        return np.where(
            self.rests_on(axes[:, ~real]) | optimum.doubtful, np.nan, self.basis.t @ turn @ optimum.coefficients
        )

    def rests_on(self, directions: np.ndarray) -> np.ndarray:
        """Which coefficients change along some directions of the basis."""
        t = self.basis.t
        return (np.abs(t @ directions) > 1e-6 * np.linalg.norm(t, axis=1)[:, None]).any(axis=1)

    def cost_without(self, count: int) -> int:
        """Of `without` for so many rows, in cells of the design."""
        return self.n * self.k * (3 if self.absorbed else 1)

    @abstractmethod
    def measures(self) -> Numbers:
        """Its measures of fit, with `loglik` where it has a likelihood."""

    def own_tests(self) -> dict[str, Numbers]:
        """Tests of assumptions that only this estimator makes, each with `statistic` and `p`."""
        return {}

    def own_observations(self) -> dict[str, np.ndarray]:
        """What only this estimator knows of each row."""
        return {}

    def own_tables(self) -> dict[str, list[list[Any]]]:
        """Further results, by file name, each with its header."""
        return {}

    def offers(self, *wanted: Offer) -> bool:
        effects = self.rows.effects
        if Offer.INFLUENCE in wanted and effects and not effects.has_leverage:
            return False
        return self.kind.offers.issuperset(wanted)

    # The estimate

    @cached_property
    def estimate(self) -> Estimate:
        return self.solve()

    @property
    def optimum(self) -> Optimum:
        """Where a refit starts from."""
        return Optimum(self.estimate.on_basis, np.nan, self.linear)

    @property
    def rows(self) -> Rows:
        return self.model.rows

    @cached_property
    def basis(self) -> Basis:
        return orthonormalise(self.design, self.weights, self.effects)

    @property
    def predictors_basis(self) -> Basis:
        """Of the predictors as observed, which differs only where instruments stand in for them."""
        return self.basis

    @cached_property
    def effects(self) -> Effects | None:
        """The absorbed effects, weighted as the basis is."""
        return self.rows.effects

    @property
    def absorbed(self) -> int:
        return self.rows.effects.parameters if self.rows.effects else 0

    @property
    def df_resid(self) -> int:
        return self.n - self.k - self.absorbed

    # The mean

    def mean(self, linear: np.ndarray) -> np.ndarray:
        """The expected outcome."""
        return linear

    def slope(self, linear: np.ndarray) -> np.ndarray:
        """Of the mean, along the linear predictor."""
        return np.ones_like(linear)

    def ancillary_slopes(self, linear: np.ndarray) -> np.ndarray:
        """Of the mean, along each ancillary parameter: rows by parameters."""
        return np.zeros((len(linear), len(self.estimate.ancillary)))

    @property
    def link_scale(self) -> float:
        """A change in the linear predictor over which the mean bends."""
        return 1.0

    def interval(self, linear: np.ndarray, errors: np.ndarray, weights: Any) -> tuple[np.ndarray, np.ndarray]:
        """For a new row, given the error of its linear predictor and its weight."""
        margin = critical_value(self.df) * np.sqrt(errors**2 + self.dispersion / weights)
        return linear - margin, linear + margin

    def covers(self, frame: pd.DataFrame, points: Points, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Whether the outcome of each new row lies in its interval; NaN where there is none."""
        observed = self.design.outcome_for(frame)
        return np.where(np.isnan(low), np.nan, (low <= observed) & (observed <= high))

    @cached_property
    def index(self) -> np.ndarray:
        """The predictors' part of the linear predictor."""
        return self.design.times(self.estimate.coefficients)

    @cached_property
    def linear(self) -> np.ndarray:
        return self.index + self.rows.offset if self.design.formula.offsets else self.index

    @cached_property
    def shift(self) -> Any:
        """What offsets and the effects of groups add to each row's linear predictor."""
        return self.linear - self.index if self.design.formula.groups else self.rows.offset

    @cached_property
    def effect_levels(self) -> np.ndarray:
        assert self.effects
        return self.effects.solve(self.shift - self.rows.offset)

    def points(self, matrix: np.ndarray, frame: pd.DataFrame | None = None) -> Points:
        """New rows of the design. Without their frame, offsets and the effects of groups stand at their mean."""
        index, directions, unknown = matrix @ self.estimate.coefficients, self.directions(matrix), 0.0
        if frame is None:
            weights = np.broadcast_to(self.root_information**2, self.n) if self.effects else None
            if weights is not None:  # the mean row is known as well as the mean outcome is
                directions = directions - self.directions(weights @ self.design.matrix / weights.sum())
                unknown = self.dispersion / weights.sum()
            return Points(index + np.mean(self.shift), directions, unknown)
        linear = index + self.design.offset_in(frame)
        if self.effects is None:
            return Points(linear, directions)
        codes = self.model.absorbed_codes(frame)
        unseen = np.logical_or.reduce([own < 0 for own in codes])
        return Points(np.where(unseen, np.nan, linear + self.effects.at(self.effect_levels, codes)), directions, np.nan)

    def along_design(self, weights: np.ndarray) -> np.ndarray:
        """How a weighted sum of the rows' linear predictors changes along the basis, as any absorbed effects follow."""
        return self.directions(weights @ self.rows.within(self.design.matrix))

    def directions(self, matrix: np.ndarray) -> np.ndarray:
        """Combinations of the coefficients, as combinations of those on the basis."""
        return matrix @ self.basis.t

    @cached_property
    def fitted(self) -> np.ndarray:
        return self.mean(self.linear)

    # Residuals

    @property
    def root_information(self) -> Any:
        """What the basis multiplied each row by."""
        return self.rows.root_weights

    @cached_property
    def pearson(self) -> np.ndarray:
        """Residuals that all have the variance `dispersion`, if the model holds."""
        return (self.design.outcome - self.fitted) * self.rows.root_weights

    @property
    def deviance_residuals(self) -> np.ndarray:
        return self.pearson

    @cached_property
    def deviance(self) -> float:
        return float(self.deviance_residuals @ self.deviance_residuals)

    @property
    def pearson_dispersion(self) -> float:
        return float(self.pearson @ self.pearson) / self.df_resid

    @cached_property
    def dispersion(self) -> float:
        return self.pearson_dispersion

    @cached_property
    def leverage(self) -> np.ndarray:
        leverage = leverages(self.basis.q)
        return np.add(leverage, self.effects.leverage, out=leverage) if self.effects else leverage

    def unpredicted(self, columns: np.ndarray) -> np.ndarray:
        """What predicted effects of groups would leave of weighted columns, as they leave the residuals."""
        return columns

    # Uncertainty, on the basis and the ancillary parameters

    @cached_property
    def classical_covariance(self) -> np.ndarray:
        return np.eye(self.k) * self.dispersion

    def scores(self) -> np.ndarray:
        """What each row adds to the estimate, to first order: rows by parameters."""
        return self.basis.q * self.pearson[:, None]

    def scores_by(self, partition: Partition) -> np.ndarray:
        """Groups by parameters."""
        return partition.sums(self.scores())

    def covariance_under(self, errors: Errors) -> np.ndarray:
        if errors.kind == "classical":
            return self.classical_covariance
        if errors.clusters:
            return clustered_covariance(self.scores_by, errors, self.k + len(self.estimate.ancillary), self.effects)
        scores = self.scores()
        if errors.kind in ("HC2", "HC3"):
            if not self.offers(Offer.INFLUENCE):
                raise Problem(f"{errors.kind} needs leverages, and the absorbed sets are too large. Use HC1.", "se")
            scores = inflated(scores, self.leverage, errors.kind)
        return robust_covariance(scores, errors, scores.shape[1], self.effects)

    @cached_property
    def covariance(self) -> np.ndarray:
        return self.covariance_under(self.model.errors)

    @property
    def df(self) -> float | None:
        """Of t and F; None for the normal and chi-squared."""
        if self.kind.statistic == "z":
            return None
        groups = self.model.errors.groups
        return float(groups - 1 if groups else self.df_resid)

    def errors_along(self, directions: np.ndarray, covariance: np.ndarray | None = None) -> np.ndarray:
        """Of each row's combination of the coefficients on the basis and, if it goes on, the ancillary parameters."""
        width = directions.shape[1]
        covariance = (self.covariance if covariance is None else covariance)[:width, :width]
        is_diagonal = np.count_nonzero(covariance) == np.count_nonzero(variances := covariance.diagonal())
        product = directions * variances if is_diagonal else directions @ covariance
        return np.sqrt(np.einsum("ij,ij->i", product, directions).clip(0))

    @cached_property
    def classical_errors(self) -> np.ndarray:
        return self.errors_along(self.basis.t, self.classical_covariance)

    @cached_property
    def errors(self) -> np.ndarray:
        return self.errors_under(self.covariance)

    def errors_under(self, covariance: np.ndarray) -> np.ndarray:
        """NaN where a sandwich leaves only rounding, as it does for a cluster's own dummy."""
        errors = self.errors_along(self.basis.t, covariance)
        return np.where(errors < 1e-6 * self.classical_errors, np.nan, errors)


def likelihood_ratio(gain: float, df: int) -> Numbers:
    """`gain` is twice what the predictors add to the log-likelihood."""
    gain = max(gain, 0.0)
    return {"lr": gain if df else None, "lr_p": float(special.chdtrc(df, gain)) if df else None}


def information_criteria(loglik: float | None, parameters: int, n: int) -> dict[str, float | None]:
    if loglik is None:
        return dict.fromkeys(("aic", "aicc", "bic"))
    aic, spare = -2 * loglik + 2 * parameters, n - parameters - 1
    return {
        "aic": aic,
        "aicc": aic + 2 * parameters * (parameters + 1) / spare if spare > 0 else None,
        "bic": -2 * loglik + parameters * float(np.log(n)),
    }
