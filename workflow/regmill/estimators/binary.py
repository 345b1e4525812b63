"""Logit and probit. Everything is in logs, so that a near-certain row gives 0 rather than 0/0."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from regmill.estimators.fit import Numbers, likelihood_ratio
from regmill.estimators.generalised import Generalised


class _Binary:
    def start(self, outcome: np.ndarray) -> np.ndarray:
        return np.zeros(len(outcome))


class _Logistic(_Binary):
    def kernel(self, outcome: np.ndarray, linear: np.ndarray) -> np.ndarray:
        signed = (2 * outcome - 1) * linear
        return np.minimum(signed, 0) - np.log1p(np.exp(-np.abs(signed)))

    def derivatives(self, outcome: np.ndarray, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sign = 2 * outcome - 1
        missed = 1 / (1 + np.exp(sign * linear))  # the probability of the other outcome
        return sign * missed, missed * (1 - missed).clip(1e-16)


class _Normal(_Binary):
    def kernel(self, outcome: np.ndarray, linear: np.ndarray) -> np.ndarray:
        return special.log_ndtr((2 * outcome - 1) * linear)

    def derivatives(self, outcome: np.ndarray, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sign = 2 * outcome - 1
        mills = np.sqrt(2 / np.pi) / special.erfcx(-sign * linear / np.sqrt(2))
        return sign * mills, mills * (mills + sign * linear)


class Binary(Generalised):
    def sides(self) -> np.ndarray:
        return 2 * self.design.outcome - 1

    def interval(self, linear: np.ndarray, errors: np.ndarray, weights: Any) -> tuple[np.ndarray, np.ndarray]:
        return linear * np.nan, linear * np.nan

    @cached_property
    def deviance_residuals(self) -> np.ndarray:
        return self.sides() * np.sqrt(-2 * self.rows.weigh(self.likelihood.kernel(self.design.outcome, self.linear)))

    @cached_property
    def pearson(self) -> np.ndarray:
        surprise = (self.deviance_residuals / self.rows.root_weights) ** 2 / 2  # minus the log of the probability
        return self.sides() * np.sqrt(self.rows.weigh(np.expm1(surprise.clip(max=700))))

    def measures(self) -> Numbers:
        loglik = -self.deviance / 2
        null = self.rows.total(self.likelihood.kernel(self.design.outcome, self.null_linear(self.likelihood)))
        tested = self.k - self.design.formula.intercept
        numbers = {"loglik": loglik, "deviance": -2 * loglik, "pseudo_r2": 1 - loglik / null}
        return numbers | likelihood_ratio(2 * (loglik - null), tested)


class Logit(Binary):
    likelihood = _Logistic()

    def mean(self, linear: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(-linear))

    def slope(self, linear: np.ndarray) -> np.ndarray:
        odds = np.exp(-np.abs(linear))
        return odds / (1 + odds) ** 2

    def information(self, linear: np.ndarray) -> np.ndarray:
        return self.slope(linear)

    def link(self, mean: float) -> float:
        return float(special.logit(mean))


class Probit(Binary):
    likelihood = _Normal()

    def mean(self, linear: np.ndarray) -> np.ndarray:
        return special.ndtr(linear)

    def slope(self, linear: np.ndarray) -> np.ndarray:
        return np.exp(-(linear**2) / 2) / np.sqrt(2 * np.pi)

    def information(self, linear: np.ndarray) -> np.ndarray:
        size = np.abs(linear)
        return self.slope(size) * np.sqrt(2 / np.pi) / special.erfcx(size / np.sqrt(2)) / special.ndtr(size)

    def link(self, mean: float) -> float:
        return float(special.ndtri(mean))
