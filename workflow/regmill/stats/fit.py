"""Estimating a model, and what follows directly from its estimate."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special
from statsmodels.regression.linear_model import OLS, WLS

from regmill.problems import Problem
from regmill.stats import binary
from regmill.stats.basis import Basis, orthonormalise
from regmill.stats.covariance import Errors, leverages, robust_covariance
from regmill.stats.design import Design

_EXACT = 1e-26  # a residual sum of squares this small beside the outcome's is rounding alone


@dataclass(frozen=True)
class Estimate:
    """All that has to be stored of a fit. The last two are on the orthonormal basis."""

    coefficients: np.ndarray
    on_basis: np.ndarray
    covariance: np.ndarray


@dataclass(frozen=True)
class Fit:
    design: Design
    family: str
    weights: np.ndarray | None
    basis: Basis  # for logit and probit, weighted by the information at the optimum
    estimate: Estimate
    df: float | None  # of t and F; None for the normal and chi-squared

    @property
    def is_linear(self) -> bool:
        return self.family == "gaussian"

    @property
    def n(self) -> int:
        return len(self.basis.q)

    @property
    def k(self) -> int:
        return len(self.basis.r)

    @cached_property
    def root_weights(self) -> Any:
        return 1.0 if self.weights is None else np.sqrt(self.weights)

    @cached_property
    def linear(self) -> np.ndarray:
        if self.is_linear:
            return self.basis.q @ self.estimate.on_basis / self.root_weights
        return self.design.matrix @ self.estimate.coefficients

    @cached_property
    def root_information(self) -> Any:
        """What the basis multiplied each row by."""
        return self.root_weights * (1.0 if self.is_linear else np.sqrt(binary.information(self.family, self.linear)))

    def response(self, linear: np.ndarray) -> np.ndarray:
        return linear if self.is_linear else binary.probability(self.family, linear)

    @cached_property
    def fitted(self) -> np.ndarray:
        return self.response(self.linear)

    @cached_property
    def pearson(self) -> np.ndarray:
        """Residuals of the weighted problem."""
        outcome = self.design.outcome
        if not self.is_linear:
            sign = 2 * outcome - 1
            odds = binary.log_probability(self.family, -sign * self.linear)
            return (
                sign * np.exp((odds - binary.log_probability(self.family, sign * self.linear)) / 2) * self.root_weights
            )
        residuals = (outcome - self.fitted) * self.root_weights
        exact = residuals @ residuals <= _EXACT * (self.estimate.on_basis @ self.estimate.on_basis)
        return np.zeros(self.n) if exact else residuals

    @cached_property
    def deviance_residuals(self) -> np.ndarray:
        if self.is_linear:
            return self.pearson
        sign = 2 * self.design.outcome - 1
        return sign * np.sqrt(-2 * binary.log_probability(self.family, sign * self.linear)) * self.root_weights

    @cached_property
    def deviance(self) -> float:
        return float(self.deviance_residuals @ self.deviance_residuals)

    @property
    def dispersion(self) -> float:
        return self.deviance / (self.n - self.k) if self.is_linear else 1.0

    @cached_property
    def leverage(self) -> np.ndarray:
        return leverages(self.basis.q)

    def with_covariance(self, covariance: np.ndarray) -> "Fit":
        return replace(self, estimate=replace(self.estimate, covariance=covariance))

    def errors_along(self, on_basis: np.ndarray) -> np.ndarray:
        """Of each row's combination of the coefficients on the basis."""
        return np.sqrt(np.einsum("ij,ij->i", on_basis @ self.estimate.covariance, on_basis).clip(0))

    @cached_property
    def classical_errors(self) -> np.ndarray:
        return np.linalg.norm(self.basis.t, axis=1) * np.sqrt(self.dispersion)

    @cached_property
    def errors(self) -> np.ndarray:
        """NaN where a sandwich leaves only rounding, as it does for a cluster's own dummy."""
        errors = self.errors_along(self.basis.t)
        return np.where(errors < 1e-6 * self.classical_errors, np.nan, errors)


def fit_model(design: Design, family: str, weights: np.ndarray | None, errors: Errors) -> tuple[Fit, dict[str, Any]]:
    """The fit, and its measures of fit."""
    fit, measures = _least_squares(design, weights) if family == "gaussian" else _likelihood(design, family, weights)
    if errors.kind != "classical":
        covariance = robust_covariance(fit.basis.q, fit.pearson, errors)
        df = float(errors.clusters.max()) if errors.clusters is not None and fit.is_linear else fit.df
        fit = replace(fit.with_covariance(covariance), df=df)
    return fit, measures


def restore_fit(design: Design, family: str, weights: np.ndarray | None, estimate: Estimate, df: float | None) -> Fit:
    return Fit(design, family, weights, _basis_at(design, family, weights, estimate.coefficients), estimate, df)


def _basis_at(design: Design, family: str, weights: np.ndarray | None, coefficients: np.ndarray) -> Basis:
    if family == "gaussian":
        return _linear_basis(design, weights)
    information = binary.information(family, design.matrix @ coefficients)
    return orthonormalise(design, information if weights is None else information * weights)


def _linear_basis(design: Design, weights: np.ndarray | None) -> Basis:
    basis = orthonormalise(design, weights)
    del design.matrix  # least squares goes on with the basis alone, and what needs the matrix makes it again
    return basis


def _least_squares(design: Design, weights: np.ndarray | None) -> tuple[Fit, dict[str, Any]]:
    basis, intercept = _linear_basis(design, weights), design.formula.intercept
    if weights is None:
        result = OLS(design.outcome, basis.q, hasconst=intercept).fit()
    else:
        result = WLS(design.outcome, basis.q / np.sqrt(weights)[:, None], weights, hasconst=intercept).fit()
    estimate = Estimate(basis.t @ result.params, result.params, result.cov_params())
    fit = Fit(design, "gaussian", weights, basis, estimate, float(result.df_resid))
    if exact := fit.deviance == 0:
        fit = fit.with_covariance(np.zeros((fit.k, fit.k)))
    explains = fit.k > intercept
    return fit, {
        "r2": float(result.rsquared) if explains else 0.0,
        "r2_adj": float(result.rsquared_adj) if explains else 0.0,
        "rse": 0.0 if exact else float(np.sqrt(result.scale)),
        "loglik": None if exact else float(result.llf),
        "sums_of_squares": {
            "model": {"ss": float(result.ess) if explains else 0.0, "df": fit.k - intercept},
            "residual": {"ss": fit.deviance, "df": fit.n - fit.k},
            "total": {"ss": float(result.ess + result.ssr), "df": fit.n - intercept},
        },
    }


def _likelihood(design: Design, family: str, weights: np.ndarray | None) -> tuple[Fit, dict[str, Any]]:
    plain, outcome = orthonormalise(design, None), design.outcome
    optimum = binary.maximise(family, outcome, plain.q, weights)
    if optimum.doubtful:
        binary.refuse_separation(design)
        if not optimum.converged:
            raise Problem(f"the {family} did not converge. Look for extreme values in the predictors.")
    coefficients = plain.t @ optimum.coefficients
    basis = _basis_at(design, family, weights, coefficients)
    fit = Fit(
        design, family, weights, basis, Estimate(coefficients, basis.r @ coefficients, np.eye(len(basis.r))), None
    )
    share = np.average(outcome, weights=weights) if design.formula.intercept else 0.5
    null = binary.log_likelihood("logit", outcome, np.full(fit.n, special.logit(share)), weights)
    tested, gain = fit.k - design.formula.intercept, max(2 * (optimum.loglik - null), 0.0)
    return fit, {
        **dict.fromkeys(("r2", "r2_adj", "rse")),
        "loglik": optimum.loglik,
        "pseudo_r2": 1 - optimum.loglik / null,
        "lr": gain if tested else None,
        "lr_p": float(special.chdtrc(tested, gain)) if tested else None,
    }


def information_criteria(loglik: float | None, parameters: int, n: int) -> dict[str, float | None]:
    if loglik is None:
        return dict.fromkeys(("aic", "aicc", "bic"))
    aic, spare = -2 * loglik + 2 * parameters, n - parameters - 1
    return {
        "aic": aic,
        "aicc": aic + 2 * parameters * (parameters + 1) / spare if spare > 0 else None,
        "bic": -2 * loglik + parameters * float(np.log(n)),
    }
