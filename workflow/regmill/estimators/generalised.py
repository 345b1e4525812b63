"""What generalised linear models share. At its optimum each is least squares, weighted by the rows' information."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from regmill.estimators.absorbed import Effects
from regmill.estimators.basis import Basis, orthonormalise
from regmill.estimators.covariance import LEVEL
from regmill.estimators.fit import Estimate, Fit, Numbers, Optimum, likelihood_ratio
from regmill.estimators.model import Rows
from regmill.estimators.newton import Likelihood, climb
from regmill.estimators.separation import refuse_separation
from regmill.problems import Problem, counted

_MANY_ROWS = 300


class Generalised(Fit):
    likelihood: Likelihood

    @abstractmethod
    def information(self, linear: np.ndarray) -> np.ndarray:
        """Each row's expected information."""

    @abstractmethod
    def sides(self) -> np.ndarray:
        """See `refuse_separation`. Raises a Problem for an outcome that the model cannot have."""

    def maximise(self, rows: Rows, columns: np.ndarray, start: Optimum | None = None) -> Optimum:
        return climb(self.likelihood, rows, columns, start.linear if start else None)

    def check(self) -> None:
        self.sides()

    def refuse_separation(self) -> None:
        refuse_separation(self.design, self.sides())

    def solve(self) -> Estimate:
        self.check()
        plain = orthonormalise(self.design, None, self.unweighted_effects)
        optimum, t = self.maximise(self.rows, plain.q), plain.t
        del plain
        if optimum.doubtful:
            self._refuse_unbounded(optimum)
            # Extreme rows took the plain basis's precision from the others, which hold the information.
            self.estimate = Estimate(t @ optimum.coefficients, optimum.coefficients, nuisance=optimum.others)
            t = orthonormalise(self.design, self.rows.weigh(self.information(optimum.linear))).t
            optimum = self.maximise(self.rows, self.design.matrix @ t, optimum)
            self._require_converged(optimum)
        coefficients = t @ optimum.coefficients
        # The basis is weighted at the optimum, so it needs the rest of the estimate first.
        self.estimate = Estimate(coefficients, coefficients, nuisance=optimum.others)
        if effects := self.unweighted_effects:
            levels = effects.solve(optimum.linear - self.index - self.rows.offset)
            self.estimate = replace(self.estimate, nuisance=levels)
        return replace(self.estimate, on_basis=self.basis.r @ coefficients)

    def _refuse_unbounded(self, optimum: Optimum) -> None:
        self.refuse_separation()
        if self.rows.effects:
            raise Problem(
                "separation: the predictors and the absorbed effects together predict some zeros perfectly, "
                "so no finite estimate exists. Look for a dummy that is 1 only where the outcome is 0."
            )
        self._require_converged(optimum)

    def _require_converged(self, optimum: Optimum) -> None:
        if not optimum.converged:
            raise Problem(f"the {self.model.spec.estimator} fit did not converge. Look for extreme values.")

    def without(self, left_out: np.ndarray) -> np.ndarray:
        """Few rows of many barely move the information, so steps on the basis itself do, and nothing is copied."""
        q, root = self.basis.q, self.root_information
        lost = q[left_out].T @ q[left_out]
        moves_much = self.n < _MANY_ROWS or np.trace(lost) > 0.5 or (self.effects and len(left_out) == 1)
        if moves_much or len(self.optimum.others) or root.min() < 1e-6 * root.max():
            return super().without(left_out)
        inverse, linear, total = np.linalg.inv(np.eye(self.k) - lost), self.linear.copy(), np.zeros(self.k)
        with np.errstate(all="ignore"):
            for step in range(15):
                pull = self.rows.weigh(self.likelihood.derivatives(self.design.outcome, linear)[0])
                pull[left_out] = 0
                pull /= root
                total += (change := inverse @ (pull @ q))
                if step and np.abs(change).max() < 1e-8 * np.sqrt(self.pearson_dispersion):
                    return self.estimate.coefficients + self.basis.t @ total
                if self.effects:
                    linear += self.effects.at(self.effects.solve(pull / root, roughly=True))
                linear += np.divide(q @ change, root, out=pull)
        return super().without(left_out)

    def along_design(self, weights: np.ndarray) -> np.ndarray:
        return (weights / self.root_information.clip(1e-150)) @ self.basis.q

    @cached_property
    def unweighted_effects(self) -> Effects | None:
        effects = self.rows.effects
        return effects.weighted(None) if effects and self.weights is not None else effects

    @cached_property
    def linear(self) -> np.ndarray:
        linear = self.index + self.rows.offset if self.design.formula.offsets else self.index
        return linear + self.rows.effects.at(self.estimate.nuisance) if self.rows.effects else linear

    @property
    def _weights(self) -> np.ndarray:
        return self.rows.weigh(self.information(self.linear))

    @cached_property
    def root_information(self) -> np.ndarray:
        return np.sqrt(self._weights)

    @cached_property
    def effects(self) -> Effects | None:
        return self.rows.effects and self.rows.effects.weighted(self._weights)

    @cached_property
    def basis(self) -> Basis:
        return orthonormalise(self.design, self._weights, self.effects)

    @cached_property
    def dispersion(self) -> float:
        return self.pearson_dispersion if self.kind.statistic == "t" else 1.0

    def null_linear(self, likelihood: Likelihood) -> np.ndarray:
        """Of the model without its predictors."""
        if not self.design.formula.has_constant:
            return np.zeros(self.n) + self.rows.offset
        if not self.design.formula.offsets and not self.rows.effects:
            return np.full(self.n, self.link(float(np.average(self.design.outcome, weights=self.weights))))
        constant = np.full((self.n, int(self.design.formula.intercept)), self.n**-0.5)
        return climb(likelihood, self.rows, constant, self.shift + self.index.mean()).linear

    @abstractmethod
    def link(self, mean: float) -> float:
        """The inverse of `mean`."""


class LogLink(Generalised):
    """statsmodels' family gives the variance, the deviance, the likelihood and the distribution of a new row."""

    family: Any

    def mean(self, linear: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.exp(linear)

    def slope(self, linear: np.ndarray) -> np.ndarray:
        return self.mean(linear)

    def link(self, mean: float) -> float:
        return float(np.log(mean))

    def require_outcome(self, faulty: np.ndarray, fault: str, way_out: str) -> None:
        if count := int(np.count_nonzero(faulty)):
            outcome, family = self.design.formula.outcome, self.model.spec.estimator
            message = f"the outcome {outcome} is {fault} in {counted(count, 'row')}"
            raise Problem(f"{message}, which family: {family} rules out. {way_out}", "family")

    @cached_property
    def pearson(self) -> np.ndarray:
        # The root of the information is the mean over its standard deviation.
        return (self.design.outcome / self.fitted.clip(1e-300) - 1) * self.root_information

    @cached_property
    def deviance_residuals(self) -> np.ndarray:
        return self._deviance_residuals(self.fitted)

    def _deviance_residuals(self, mean: np.ndarray) -> np.ndarray:
        return self.family.resid_dev(self.design.outcome, mean.clip(1e-300)) * self.rows.root_weights

    def interval(self, linear: np.ndarray, errors: np.ndarray, weights: Any) -> tuple[np.ndarray, np.ndarray]:
        """The quantiles of the fitted distribution."""
        with np.errstate(all="ignore"):
            spread = self.family.get_distribution(self.mean(linear), np.float64(self.dispersion) / weights)
            return spread.ppf((1 - LEVEL) / 2), spread.ppf((1 + LEVEL) / 2)

    def deviance_measures(self, loglik: float | None) -> Numbers:
        null = self._deviance_residuals(self.mean(self.null_linear(self.likelihood)))
        null_deviance, tested = float(null @ null), self.k - self.design.formula.intercept
        return {
            "loglik": loglik,
            "deviance": self.deviance,
            "null_deviance": null_deviance,
            "dispersion": self.pearson_dispersion,
            "pseudo_r2": 1 - self.deviance / null_deviance if null_deviance else None,
            **likelihood_ratio((null_deviance - self.deviance) / (self.dispersion or np.nan), tested),
        }
