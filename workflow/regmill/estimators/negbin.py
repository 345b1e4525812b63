"""Negative binomial regression, as MASS's glm.nb: theta by maximum likelihood, and errors given theta."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special
from statsmodels.genmod import families

from regmill.estimators.fit import Estimate, Numbers, Optimum
from regmill.estimators.generalised import LogLink
from regmill.estimators.model import Rows
from regmill.estimators.newton import climb
from regmill.estimators.poisson import Counts
from regmill.problems import Problem

_POISSON_THETA = 1e5  # times the mean: the variance is then Poisson's to five digits


class _Overdispersed(Counts):
    def __init__(self, theta: float) -> None:
        self.theta = theta

    def kernel(self, outcome: np.ndarray, linear: np.ndarray) -> np.ndarray:
        return outcome * linear - (outcome + self.theta) * np.log1p(np.exp(linear) / self.theta)

    def derivatives(self, outcome: np.ndarray, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = np.exp(linear)
        share = self.theta / (self.theta + mean)
        return (outcome - mean) * share, (outcome + self.theta) * share * share * mean / self.theta


class _Theta:
    """The likelihood along theta. Its gamma functions are taken once for each distinct count."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.counts, codes = np.unique(rows.outcome, return_inverse=True)
        self.shares = np.bincount(codes, rows.weights)
        self.most = _POISSON_THETA * max(1.0, float(rows.outcome.mean()))

    def constant(self, theta: float) -> float:
        """What the kernel leaves out of the log-likelihood."""
        each = -special.betaln(theta, self.counts + 1) - np.log(theta + self.counts) - self.counts * np.log(theta)
        return float(self.shares @ each)

    def derivatives(self, theta: float, mean: np.ndarray) -> tuple[float, float]:
        """The score, and minus the second derivative."""
        gap = (mean - self.rows.outcome) / (mean + theta)
        score = self.shares @ (special.digamma(theta + self.counts) - special.digamma(theta))
        bend = self.shares @ (special.polygamma(1, theta) - special.polygamma(1, theta + self.counts))
        score += self.rows.total(gap - np.log1p(mean / theta))
        return float(score), float(bend + self.rows.total((gap - mean / theta) / (mean + theta)))

    def best(self, mean: np.ndarray, theta: float | None) -> float:
        if theta is None:  # by moments
            excess = self.rows.total((self.rows.outcome - mean) ** 2 - self.rows.outcome)
            theta = min(self.rows.total(mean**2) / excess, self.most) if excess > 0 else self.most
        for _ in range(50):
            score, bend = self.derivatives(theta, mean)
            along_log = theta * bend - score
            step = float(np.clip(score / along_log, -1.5, 1.5) if along_log > 0 else np.sign(score))
            theta = min(theta * float(np.exp(step)), self.most)
            if abs(step) < 1e-5 or theta == self.most:
                break
        return theta


class NegativeBinomial(LogLink):
    other_parameters = 1

    @property
    def theta(self) -> float:
        return float(self.estimate.nuisance[0])

    @cached_property
    def likelihood(self) -> _Overdispersed:  # type: ignore[override]
        return _Overdispersed(self.theta)

    @cached_property
    def family(self) -> Any:
        return families.NegativeBinomial(alpha=1 / self.theta)

    @property
    def optimum(self) -> Optimum:
        return replace(super().optimum, others=self.estimate.nuisance)

    def information(self, linear: np.ndarray) -> np.ndarray:
        mean = self.mean(linear)
        return mean / (1 + mean / self.theta)

    def sides(self) -> np.ndarray:
        outcome = self.design.outcome
        self.require_outcome(
            (outcome < 0) | (outcome != np.floor(outcome)), "not a count", "Use quasipoisson or gamma."
        )
        return -(outcome == 0).astype(float)

    def maximise(self, rows: Rows, columns: np.ndarray, start: Optimum | None = None) -> Optimum:
        along = _Theta(rows)
        optimum = start or climb(Counts(), rows, columns)
        theta = float(optimum.others[0]) if len(optimum.others) else None
        for turn in range(100):
            if not optimum.converged:
                return optimum
            before, theta = theta, along.best(self.mean(optimum.linear), theta)
            if turn and before and abs(np.log(theta / before)) < 1e-8 * max(1, theta):
                loglik = rows.total(_Overdispersed(theta).kernel(rows.outcome, optimum.linear)) + along.constant(theta)
                return replace(optimum, loglik=loglik, others=np.array([theta, theta == along.most]))
            optimum = climb(_Overdispersed(theta), rows, columns, optimum.linear)
        return replace(optimum, converged=False, doubtful=True)

    def solve(self) -> Estimate:
        estimate = super().solve()
        if (
            estimate.nuisance[1] and not self.model.only_predicts
        ):  # as a prediction, the Poisson limit is as good as any
            raise Problem(
                "the counts vary no more than Poisson counts do, so theta has no finite estimate. Use family: poisson.",
                "family",
            )
        return estimate

    def interval(self, linear: np.ndarray, errors: np.ndarray, weights: Any) -> tuple[np.ndarray, np.ndarray]:
        return super().interval(linear if self.weights is None else linear * np.nan, errors, 1.0)

    @cached_property
    def _loglik(self) -> float:
        return self.rows.total(self.family.loglike_obs(self.design.outcome, self.fitted.clip(1e-300)))

    def measures(self) -> Numbers:
        bend = _Theta(self.rows).derivatives(self.theta, self.fitted)[1]
        return self.deviance_measures(self._loglik) | {
            "theta": self.theta,
            "theta_se": bend**-0.5 if bend > 0 else None,
        }

    def own_tests(self) -> dict[str, Numbers]:
        """The likelihood ratio against Poisson, which lies on the boundary: hence half the usual p."""
        poisson = climb(Counts(), self.rows, self.design.matrix @ self.basis.t, self.linear)
        statistic = max(
            2 * (self._loglik - poisson.loglik + self.rows.total(special.gammaln(self.design.outcome + 1))), 0
        )
        size = 1 + float(np.average(self.fitted, weights=self.weights)) / self.theta
        return {"overdispersion": {"statistic": statistic, "p": float(special.chdtrc(1, statistic)) / 2, "size": size}}
