"""Ridge and lasso on scikit-learn's solvers, with columns scaled to SD 1 and a free intercept."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from regmill.estimators.basis import standardise
from regmill.estimators.design import Design
from regmill.estimators.fit import Estimate, Fit, Numbers
from regmill.estimators.folds import random_folds
from regmill.problems import Problem, blame
from regmill.records.models import PenaltyPath, Shrinkage

_PATH_POINTS = 80


@dataclass(frozen=True)
class Shrunk:
    strength: float
    coefficients: np.ndarray
    strengths: np.ndarray  # falling
    path: np.ndarray  # strengths by coefficients, per SD of each column
    errors: np.ndarray | None  # cross-validated mean squared error at each strength, and its standard error


class Penalised(Fit):
    """It has no basis and no covariance, since it may have more columns than rows."""

    def solve(self) -> Estimate:
        assert self.model.spec.penalty
        with blame("penalty"):
            shrunk = shrink(self.design, self.weights, self.model.spec.penalty, not self.model.only_predicts)
        errors = None if shrunk.errors is None else shrunk.errors.tolist()
        self.path = PenaltyPath(shrunk.strengths.tolist(), shrunk.path.T.tolist(), errors)
        return Estimate(shrunk.coefficients, shrunk.coefficients, nuisance=np.array([shrunk.strength]))

    def directions(self, matrix: np.ndarray) -> np.ndarray:
        return matrix

    def measures(self) -> Numbers:
        return {
            "k": int(np.count_nonzero(self.estimate.coefficients[1:])) + 1,
            "df_resid": None,
            "r2": 1 - self.deviance / self.rows.variation,
            "lambda": float(self.estimate.nuisance[0]),
        }


class _Problem:
    """The scaled problem, compressed to its triangular factor, so that the solvers' cost does not grow with n."""

    def __init__(self, matrix: np.ndarray, outcome: np.ndarray, weights: np.ndarray | None) -> None:
        weights = np.full(len(outcome), 1 / len(outcome)) if weights is None else weights / weights.sum()
        columns, self.means, self.lengths = standardise(np.column_stack([matrix, outcome]), weights, True)
        factor: Any = np.linalg.qr(columns[:, 1:], mode="r")
        self.x, self.y = factor[:, :-1], factor[:, -1] * self.lengths[-1]

    def solve(self, kind: str, strengths: np.ndarray, tolerance: float) -> np.ndarray:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import lasso_path, ridge_regression

        if kind == "ridge":
            targets = np.repeat(self.y[:, None], len(strengths), axis=1)
            return ridge_regression(self.x, targets, strengths, solver="svd").reshape(len(strengths), -1)
        with warnings.catch_warnings():
            warnings.simplefilter("error" if len(strengths) == 1 else "ignore", ConvergenceWarning)
            try:
                limit = 2_000_000 if len(strengths) == 1 else 20_000
                return lasso_path(self.x, self.y, alphas=strengths / len(self.y), tol=tolerance, max_iter=limit)[1].T
            except ConvergenceWarning:
                raise Problem("the lasso did not converge. Raise lambda, or drop nearly collinear terms.") from None

    def in_units(self, scaled: np.ndarray) -> np.ndarray:
        slopes = scaled / self.lengths[1:-1]
        return np.column_stack([self.means[-1] - slopes @ self.means[1:-1], slopes]) + 0.0  # no negative zeros


def shrink(design: Design, weights: np.ndarray | None, penalty: Shrinkage, with_path: bool = True) -> Shrunk:
    problem = _Problem(design.matrix, design.outcome, weights)
    kind, strength, errors = penalty.kind, penalty.strength, None
    top = max(np.abs(problem.x.T @ problem.y).max(), 1e-300) if kind == "lasso" else 1e3
    decades = 7 if kind == "ridge" else 4 if len(design.matrix) > design.matrix.shape[1] else 2
    strengths = top * np.logspace(0, -decades, _PATH_POINTS)
    if strength == "cv":
        errors = _cross_validate(design, weights, penalty, strengths)
        best = int(np.argmin(errors[0]))
        near = errors[0] <= errors[0, best] + errors[1, best]
        strength = strengths[int(np.argmax(near)) if penalty.rule == "1se" else best]
    coefficients = problem.in_units(problem.solve(kind, np.array([strength]), 1e-13))[0]
    path = problem.solve(kind, strengths, 1e-7) if with_path else np.zeros((0, 0))
    return Shrunk(float(strength), coefficients, strengths, path, errors)


def _cross_validate(
    design: Design, weights: np.ndarray | None, penalty: Shrinkage, strengths: np.ndarray
) -> np.ndarray:
    folds = random_folds(np.arange(len(design.outcome)), penalty.folds, penalty.seed)
    weights = np.ones(len(folds)) if weights is None else weights
    errors, shares = [], []
    for fold in range(penalty.folds):
        held = folds == fold
        problem = _Problem(design.matrix[~held], design.outcome[~held], weights[~held])
        predicted = design.matrix[held] @ problem.in_units(problem.solve(penalty.kind, strengths, 1e-7)).T
        errors.append(np.average((predicted - design.outcome[held, None]) ** 2, axis=0, weights=weights[held]))
        shares.append(weights[held].sum())
    mean = np.average(errors, axis=0, weights=shares)
    return np.array([mean, np.sqrt(np.average((errors - mean) ** 2, axis=0, weights=shares) / (len(errors) - 1))])
