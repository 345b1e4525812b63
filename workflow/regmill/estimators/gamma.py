"""Gamma regression with a log link, for a positive outcome whose spread grows with its mean."""

from dataclasses import replace

import numpy as np
from statsmodels.genmod import families

from regmill.estimators.fit import Numbers, Optimum
from regmill.estimators.generalised import LogLink
from regmill.estimators.model import Rows


class _Amounts:
    def start(self, outcome: np.ndarray) -> np.ndarray:
        return np.log(outcome)

    def kernel(self, outcome: np.ndarray, linear: np.ndarray) -> np.ndarray:
        return -outcome * np.exp(-linear) - linear

    def derivatives(self, outcome: np.ndarray, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ratio = outcome * np.exp(-linear)
        return ratio - 1, ratio


class Gamma(LogLink):
    likelihood, family, other_parameters = _Amounts(), families.Gamma(families.links.Log()), 1

    def information(self, linear: np.ndarray) -> np.ndarray:
        return np.ones(len(linear))

    def sides(self) -> np.ndarray:
        self.require_outcome(self.design.outcome <= 0, "zero or negative", "Filter those out, or use quasipoisson.")
        return np.zeros(self.n)

    def maximise(self, rows: Rows, columns: np.ndarray, start: Optimum | None = None) -> Optimum:
        optimum = super().maximise(rows, columns, start)
        return optimum if optimum.doubtful else replace(optimum, loglik=self._loglik(rows, self.mean(optimum.linear)))

    def _loglik(self, rows: Rows, mean: np.ndarray) -> float:
        """At the dispersion deviance/n, as in R."""
        dispersion = rows.total(self.family.resid_dev(rows.outcome, mean) ** 2) / rows.total(np.ones(len(mean)))
        return (
            rows.total(self.family.loglike_obs(rows.outcome, mean, scale=dispersion)) if dispersion > 1e-14 else np.nan
        )

    def measures(self) -> Numbers:
        loglik = self._loglik(self.rows, self.fitted)
        return self.deviance_measures(None if np.isnan(loglik) else loglik)
