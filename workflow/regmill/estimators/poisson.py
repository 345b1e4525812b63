"""Poisson and quasi-Poisson regression, with or without absorbed effects."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special
from statsmodels.genmod import families

from regmill.estimators.fit import Numbers, Optimum
from regmill.estimators.generalised import LogLink
from regmill.estimators.model import Rows


class Counts:
    def start(self, outcome: np.ndarray) -> np.ndarray:
        return np.log((outcome + outcome.mean()) / 2)

    def kernel(self, outcome: np.ndarray, linear: np.ndarray) -> np.ndarray:
        return outcome * linear - np.exp(linear)

    def derivatives(self, outcome: np.ndarray, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = np.exp(linear)
        return outcome - mean, mean


class QuasiPoisson(LogLink):
    likelihood, family = Counts(), families.Poisson()

    def information(self, linear: np.ndarray) -> np.ndarray:
        return self.mean(linear)

    def sides(self) -> np.ndarray:
        self.require_outcome(self.design.outcome < 0, "negative", "Filter those rows out, or use least squares.")
        return -(self.design.outcome == 0).astype(float)

    def interval(self, linear: np.ndarray, errors: np.ndarray, weights: Any) -> tuple[np.ndarray, np.ndarray]:
        """It models a mean and a variance, and no distribution."""
        return linear * np.nan, linear * np.nan

    def measures(self) -> Numbers:
        return self.deviance_measures(None)


class Poisson(QuasiPoisson):
    @cached_property
    def classical_covariance(self) -> np.ndarray:
        """With absorbed effects, it has fixest's correction for the parameters used up."""
        return np.eye(self.k) * ((self.n - 1) / self.df_resid if self.absorbed else 1)

    @property
    def _fractions(self) -> np.ndarray:
        return self.design.outcome != np.floor(self.design.outcome)

    def sides(self) -> np.ndarray:
        sides = super().sides()
        if self.model.errors.kind == "classical" and not self.model.only_predicts:
            way_out = "Model the count, with offset(log(EXPOSURE)); or use quasipoisson, or se: HC1."
            self.require_outcome(self._fractions, "not a whole number", way_out)
        return sides

    def interval(self, linear: np.ndarray, errors: np.ndarray, weights: Any) -> tuple[np.ndarray, np.ndarray]:
        if self._fractions.any() or self.weights is not None:
            return super().interval(linear, errors, weights)
        return LogLink.interval(self, linear, errors, weights)

    def maximise(self, rows: Rows, columns: np.ndarray, start: Optimum | None = None) -> Optimum:
        optimum = super().maximise(rows, columns, start)
        return replace(optimum, loglik=optimum.loglik - rows.total(special.gammaln(rows.outcome + 1)))

    def measures(self) -> Numbers:
        if self._fractions.any():  # the estimate holds for any outcome, and the likelihood only for counts
            return self.deviance_measures(None) | {"lr": None, "lr_p": None}
        return self.deviance_measures(
            self.rows.total(self.family.loglike_obs(self.design.outcome, self.fitted.clip(1e-300)))
        )

    def own_tests(self) -> dict[str, Numbers]:
        """Cameron and Trivedi's test that the variance is a multiple above 1 of the mean, as AER's dispersiontest."""
        if self._fractions.any():
            return {"overdispersion": {"statistic": None, "p": None, "reason": "the outcome is not a count"}}
        outcome, mean = self.design.outcome, self.fitted.clip(1e-300)
        used_up = self.n / (self.n - self.absorbed)  # many effects shrink the residuals
        excess = ((outcome - mean) ** 2 * used_up - outcome) / mean
        centre = float(np.average(excess, weights=self.weights))
        spread = self.rows.weigh(excess - centre) / self.rows.total(np.ones(self.n))
        statistic = centre / np.sqrt(spread @ spread * self.n / (self.n - 1))
        return {
            "overdispersion": {"statistic": float(statistic), "p": float(special.ndtr(-statistic)), "size": 1 + centre}
        }
