"""A regression whose errors have a GARCH variance, on the arch package's recursion and optimiser.

Both work on residuals scaled to SD 1, with the recursion started at that variance. arch's own start, and its
tolerances on an outcome in other units, each move omega by several percent.
"""

import warnings
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from arch.univariate import GARCH, LS, Normal
from statsmodels.tools.numdiff import approx_fprime, approx_hess3

from regmill.estimators.covariance import Errors, critical_value, sequence_in
from regmill.estimators.fit import Estimate, Fit, Numbers, Optimum, Points
from regmill.estimators.model import Model, Rows
from regmill.problems import Problem, counted

_LEAST_ROWS = 50
_BOUNDARY = 1e-6


class Garch(Fit):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        shocks, variances = model.spec.garch
        self.process = GARCH(p=shocks, q=variances)
        alphas, betas = (f"alpha_{lag + 1}" for lag in range(shocks)), (f"beta_{lag + 1}" for lag in range(variances))
        self.ancillary_names = ("omega", *alphas, *betas)
        self.other_parameters = len(self.ancillary_names)

    @cached_property
    def _order(self) -> np.ndarray:
        time = str(self.model.spec.order.time)
        if repeated := int(self.design.frame[time].duplicated().sum()):
            message = f"{time} repeats in {counted(repeated, 'row')}, and a model of the variance is of one series."
            raise Problem(f"{message} Filter to one, or use for_each.", "variance")
        return sequence_in(self.design.frame, time).order

    def maximise(self, rows: Rows, columns: np.ndarray, start: Optimum | None = None) -> Optimum:
        least_squares = rows.outcome @ columns
        residuals = rows.outcome - columns @ least_squares
        scale, k = float(np.sqrt(np.mean(residuals**2))), columns.shape[1]
        if scale < 1e-12 * np.ptp(rows.outcome):
            raise Problem("the model fits exactly, which leaves no variance to model. Remove variance.", "variance")
        y, x = residuals[self._order] / scale, columns[self._order] * np.sqrt(self.n)
        model = LS(y, x, constant=False, volatility=self.process, rescale=False)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about convergence, which is judged below
            for tolerance in (1e-11, 1e-8):  # its line search can fail at the optimum under the tighter one
                result = model.fit(disp="off", backcast=1.0, tol=tolerance, options={"maxiter": 500})
                if converged := result.convergence_flag == 0:
                    break
        found = np.array(result.params)
        coefficients, others = least_squares + found[:k] * scale * np.sqrt(self.n), found[k:]
        others[1:][others[1:] < _BOUNDARY] = 0
        others[0] *= scale**2
        loglik = float(result.loglikelihood - self.n * np.log(scale))
        return Optimum(coefficients, loglik, columns @ coefficients, others, converged, not converged)

    def check(self) -> None:
        if self.n < _LEAST_ROWS + self.k:
            message = f"{counted(self.n, 'usable row')} cannot support a model of the variance"
            raise Problem(f"{message}: it needs {_LEAST_ROWS + self.k}. Remove variance.", "variance")

    def solve(self) -> Estimate:
        self.check()
        optimum = self.maximise(self.rows, self.basis.q)
        if not optimum.converged:
            raise Problem("the model of the variance did not converge. Use fewer lags.", "variance")
        if not optimum.others[1 : 1 + self.process.p].any() and not self.model.only_predicts:
            message = "large errors do not follow one another (every alpha is 0), so the variance is not identified."
            raise Problem(f"{message} Remove variance.", "variance")
        return Estimate(self.basis.t @ optimum.coefficients, optimum.coefficients, optimum.others)

    @cached_property
    def _scale(self) -> float:
        outcome, q = self.design.outcome, self.basis.q
        return float(np.sqrt(np.mean((outcome - q @ (outcome @ q)) ** 2)))

    @cached_property
    def _units(self) -> np.ndarray:
        """What each parameter is divided by for the scaled problem."""
        return np.array(
            [*[self._scale * np.sqrt(self.n)] * self.k, self._scale**2, *[1.0] * (self.other_parameters - 1)]
        )

    def _variances(self, parameters: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """All scaled, and in time order."""
        bounds = np.tile([1e-12, 1e12], (len(residuals), 1))
        return self.process.compute_variance(parameters, residuals, np.zeros(len(residuals)), 1.0, bounds)

    @cached_property
    def _residuals(self) -> np.ndarray:
        return (self.design.outcome - self.linear)[self._order] / self._scale

    def _logliks(self, change: np.ndarray) -> np.ndarray:
        """Of each row in time order, after a change in the scaled parameters that are free."""
        moved = np.zeros(len(self._units))
        moved[self._free] = change
        residuals = self._residuals - (self.basis.q @ moved[: self.k])[self._order] * np.sqrt(self.n)
        variances = self._variances(self.estimate.ancillary / self._units[self.k :] + moved[self.k :], residuals)
        return np.asarray(Normal().loglikelihood([], residuals, variances, individual=True))

    @cached_property
    def _free(self) -> np.ndarray:
        """A parameter on its boundary has no standard error, and the others take it as given."""
        return np.append(np.ones(self.k, bool), self.estimate.ancillary > 0)

    @cached_property
    def _steps(self) -> np.ndarray:
        sizes = np.append(np.ones(self.k), self.estimate.ancillary) / np.append(np.ones(self.k), self._units[self.k :])
        sizes[self.k + 1 :] = 0.2
        return 1e-4 * sizes[self._free]

    @cached_property
    def _inverse_information(self) -> np.ndarray:
        information = -approx_hess3(0 * self._steps, lambda change: self._logliks(change).sum(), self._steps)
        if not np.isfinite(information).all() or np.linalg.eigvalsh(information)[0] <= 0:
            message = "the likelihood is flat along the variance's parameters, so they are not identified."
            raise Problem(f"{message} Use fewer lags, or remove variance.", "variance")
        inverse = np.zeros((len(self._steps), len(self._units)))
        inverse[:, self._free] = np.linalg.inv(information)
        return inverse * self._units

    @cached_property
    def classical_covariance(self) -> np.ndarray:
        covariance = np.zeros((len(self._units), len(self._units)))
        covariance[self._free] = self._inverse_information * self._units[self._free, None]
        return covariance

    def scores(self) -> np.ndarray:
        """Their sandwich is Bollerslev and Wooldridge's."""
        return approx_fprime(0 * self._steps, self._logliks, self._steps, centered=True) @ self._inverse_information

    def covariance_under(self, errors: Errors) -> np.ndarray:
        """A prediction's interval rests on the variance, and can do without the error of the mean."""
        return np.zeros((len(self._units),) * 2) if self.model.only_predicts else super().covariance_under(errors)

    def _volatility_after(self, residuals: np.ndarray) -> np.ndarray:
        """In time order, of the fitted rows and of some that follow them."""
        joined = np.append(self._residuals, residuals / self._scale)
        return self._scale * np.sqrt(self._variances(self.estimate.ancillary / self._units[self.k :], joined))

    @cached_property
    def volatility(self) -> np.ndarray:
        """Each row's standard deviation, given the rows before it."""
        return self._volatility_after(np.zeros(0))[np.argsort(self._order)]

    @cached_property
    def pearson(self) -> np.ndarray:
        return (self.design.outcome - self.linear) / self.volatility

    @cached_property
    def dispersion(self) -> float:
        return 1.0

    @property
    def _next_volatility(self) -> float:
        return float(self._volatility_after(np.zeros(1))[-1])

    def interval(self, linear: np.ndarray, errors: np.ndarray, weights: Any) -> tuple[np.ndarray, np.ndarray]:
        """For the period after the last."""
        margin = critical_value(None) * np.hypot(errors, self._next_volatility)
        return linear - margin, linear + margin

    def covers(self, frame: pd.DataFrame, points: Points, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Each interval is one step ahead."""
        time = str(self.model.spec.order.time)
        if not frame[time].min() > self.design.frame[time].max():
            raise Problem(f"a model of the variance predicts only later rows. Split by {{rolling: 3, by: {time}}}.")
        order, residuals = sequence_in(frame, time).order, np.nan_to_num(self.design.outcome_for(frame) - points.linear)
        ahead = self._volatility_after(residuals[order])[self.n :][np.argsort(order)]
        return (np.abs(residuals) <= critical_value(None) * ahead).astype(float)

    def own_observations(self) -> dict[str, np.ndarray]:
        return {"volatility": self.volatility}

    def measures(self) -> Numbers:
        omega, persistence = float(self.estimate.ancillary[0]), float(self.estimate.ancillary[1:].sum())
        settles = persistence < 1 - _BOUNDARY
        return {
            "loglik": float(self._logliks(0 * self._steps).sum() - self.n * np.log(self._scale)),
            "persistence": persistence,
            "half_life": float(np.log(0.5) / np.log(persistence)) if settles and persistence else None,
            "long_run_sd": (omega / (1 - persistence)) ** 0.5 if settles else None,
            "next_sd": self._next_volatility,
            "boundary": not (settles and self._free.all()),
        }
