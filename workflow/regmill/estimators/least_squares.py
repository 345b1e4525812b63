"""Least squares, weighted or not, with or without absorbed effects."""

from functools import cached_property
from typing import Any

import numpy as np
from statsmodels.regression.linear_model import OLS, WLS, RegressionResults

from regmill.estimators.fit import Estimate, Fit, Numbers
from regmill.estimators.groups import Partition

_EXACT = 1e-26  # a residual sum of squares this small beside the outcome's is rounding alone
_EXACT_WITHIN = 1e-20  # absorbed effects are found by iteration
_TALL_CELLS = 40_000


class Projection(Fit):
    """An estimate that depends on the rows through cross products alone, so that rows can leave without a refit."""

    def lost_products(self, columns: list[np.ndarray], rows: np.ndarray) -> np.ndarray:
        if self.effects:
            return self.effects.lost_products(columns, rows)
        part = np.column_stack([column[rows] for column in columns])
        return part.T @ part

    def scores_by(self, partition: Partition) -> np.ndarray:
        """A column at a time, so that the scores are never held."""
        return np.array([partition.sums(column * self.pearson) for column in self.basis.q.T]).T

    def cost_without(self, count: int) -> int:
        if self.effects and not self.effects.is_quick_to_drop(count):
            return super().cost_without(count)
        return 10_000 + count * (count if self.effects else self.k)

    def shifted(self, gram: np.ndarray, products: np.ndarray) -> np.ndarray:
        """The coefficients after solving normal equations for their change, on the basis, where `gram` is near 1."""
        variances, axes = np.linalg.eigh(gram)
        real = variances > 1e-10 * variances[-1]
        change = self.basis.t @ axes[:, real] @ (products @ axes[:, real] / variances[real])
        return np.where(
            self.rests_on(axes[:, ~real]) | (variances[-1] < 1e-10), np.nan, self.estimate.coefficients + change
        )


class LeastSquares(Projection):
    other_parameters = 1

    def _regression(self) -> Any:
        """statsmodels' results, on the basis."""
        q, intercept = self.basis.q, self.design.formula.intercept
        if self.weights is None:
            model = OLS(self.rows.outcome_within, q, hasconst=intercept)
        else:
            model = WLS(self.rows.outcome_within, q / self.rows.root_weights[:, None], self.weights, hasconst=intercept)
        model.df_model, model.df_resid = self.k - intercept, self.df_resid
        if q.size < _TALL_CELLS:
            return model.fit()
        # Its fit would take the SVD of columns that are orthonormal already.
        return RegressionResults(model, model.wendog @ q, np.eye(self.k))

    def solve(self) -> Estimate:
        self._result = self._regression()
        return Estimate(self.basis.t @ self._result.params, self._result.params)

    def without(self, left_out: np.ndarray) -> np.ndarray:
        if len(left_out) == 1 and not self.effects and (spare := 1 - self.leverage[row := left_out[0]]) > 1e-10:
            return self.estimate.coefficients - self.basis.t @ self.basis.q[row] * (self.pearson[row] / spare)
        lost = self.lost_products([self.basis.q, self.pearson], left_out)
        return self.shifted(np.eye(self.k) - lost[:-1, :-1], -lost[-1, :-1])

    @cached_property
    def index(self) -> np.ndarray:
        return self.design.times(self.estimate.coefficients) if self.effects else self.linear

    @cached_property
    def linear(self) -> np.ndarray:
        linear = self.basis.q @ self.estimate.on_basis
        if self.weights is not None:
            linear /= self.rows.root_weights
        if self.effects:
            linear += self.design.outcome - self.rows.outcome_within
        return linear

    @cached_property
    def pearson(self) -> np.ndarray:
        residuals = (self.design.outcome - self.linear) * self.rows.root_weights
        if self.effects:
            exact = residuals @ residuals <= _EXACT_WITHIN * self.rows.variation
        else:
            exact = residuals @ residuals <= _EXACT * (self.estimate.on_basis @ self.estimate.on_basis)
        return np.zeros(self.n) if exact else residuals

    def measures(self) -> Numbers:
        exact, constant = self.deviance == 0, self.design.formula.has_constant
        result = self.__dict__.pop("_result", None) or self._regression()
        explains = self.k > self.design.formula.intercept
        total = self.rows.variation if self.effects else float(result.ess + result.ssr)
        numbers = explained_shares(self, total, float(result.ssr)) | {
            "rse": 0.0 if exact else float(np.sqrt(result.scale)),
            "loglik": None if exact else float(result.llf),
            "sums_of_squares": {
                "model": {
                    "ss": total - float(result.ssr) if explains else 0.0,
                    "df": self.n - constant - self.df_resid,
                },
                "residual": {"ss": self.deviance, "df": self.df_resid},
                "total": {"ss": total, "df": self.n - constant},
            },
        }
        return numbers if explains else numbers | {"r2": 0.0, "r2_adj": 0.0}


def explained_shares(fit: Fit, total: float, residual: float) -> Numbers:
    spare = (fit.n - fit.design.formula.has_constant) / fit.df_resid
    shares: Numbers = {"r2": 1 - residual / total, "r2_adj": 1 - residual / total * spare}
    if fit.effects:
        within = fit.rows.squares(fit.rows.outcome_within)
        shares["r2_within"] = 1 - residual / within if within > _EXACT_WITHIN * total else None
    return shares
