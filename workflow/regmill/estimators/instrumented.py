"""Two-stage least squares, with or without absorbed effects. Every stage is a projection on an orthonormal basis."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import special

from regmill.config.formula import term_name
from regmill.estimators.basis import Basis, factorise, invert_triangle, orthonormalise
from regmill.estimators.covariance import f_test, robust_covariance, wald
from regmill.estimators.design import Design
from regmill.estimators.fit import Estimate, Numbers
from regmill.estimators.least_squares import Projection, explained_shares
from regmill.problems import Problem, counted, listing

_LEAST_CORRELATION = 1e-7  # canonical, between the predictors and the instruments


class TwoStage(Projection):
    @cached_property
    def _endogenous(self) -> list[int]:
        formula = self.design.formula
        pairs = zip(formula.terms, self.design.term_columns, strict=True)
        return [column for term, columns in pairs if term in formula.endogenous for column in columns]

    @cached_property
    def _first_design(self) -> Design:
        """The exogenous columns, and then the excluded instruments."""
        formula = self.design.formula
        return self.design.beside(replace(formula, terms=formula.exogenous + formula.instruments))

    @cached_property
    def _instruments(self) -> np.ndarray:
        return orthonormalise(self._first_design, self.weights, self.effects).q

    @cached_property
    def predictors_basis(self) -> Basis:
        return orthonormalise(self.design, self.weights, self.effects)

    @property
    def _excluded(self) -> int:
        formula, columns = self.design.formula, self._first_design.term_columns
        return sum(map(len, columns[len(formula.exogenous) :]))

    @cached_property
    def _outcome(self) -> np.ndarray:
        return self.rows.outcome_within if self.weights is None else self.rows.outcome_within * self.rows.root_weights

    @cached_property
    def basis(self) -> Basis:
        """Of the predictors as the instruments fit them."""
        names = listing(map(term_name, self.design.formula.endogenous))
        if self._excluded < len(self._endogenous):
            raise Problem(
                f"the model is not identified: {names} needs {counted(len(self._endogenous), 'instrument')}, "
                f"and has {self._excluded}. Add one, or treat fewer terms as endogenous."
            )
        turn, r = np.linalg.qr(self._reach)
        if len(r) < self.k or np.linalg.svd(r, compute_uv=False)[-1] < _LEAST_CORRELATION:
            raise Problem(
                f"the model is not identified: the instruments cannot tell {names} from the rest. Use others."
            )
        q = (turn.T @ self._instruments.T).T
        return Basis(q, r @ self.predictors_basis.r, self.predictors_basis.t @ invert_triangle(r))

    def solve(self) -> Estimate:
        on_basis = self._outcome @ self.basis.q
        return Estimate(self.basis.t @ on_basis, on_basis)

    def without(self, left_out: np.ndarray) -> np.ndarray:
        width = self._instruments.shape[1]
        lost = self.lost_products([self._instruments, self.predictors_basis.q, self.pearson], left_out)[:width]
        variances, axes = np.linalg.eigh(np.eye(width) - lost[:, :width])
        turn = axes[:, variances > 1e-10] / np.sqrt(variances[variances > 1e-10])
        x = turn.T @ (self._reach - lost[:, width:-1]) @ (self.predictors_basis.r @ self.basis.t)
        return self.shifted(x.T @ x, (self._unexplained - lost[:, -1]) @ turn @ x)

    @cached_property
    def _reach(self) -> np.ndarray:
        """The predictors' basis on that of the instruments. Its singular values are their canonical correlations."""
        return self._instruments.T @ self.predictors_basis.q

    @cached_property
    def _unexplained(self) -> np.ndarray:
        """The residuals on the instruments' basis: zero but for those that over-identify."""
        return self.pearson @ self._instruments

    @cached_property
    def pearson(self) -> np.ndarray:
        """With the predictors as observed, not as fitted."""
        return self._outcome - self.predictors_basis.q @ (self.predictors_basis.r @ self.estimate.coefficients)

    @cached_property
    def linear(self) -> np.ndarray:
        return self.design.outcome - self.pearson / self.rows.root_weights

    def _test_of(self, added: np.ndarray, target: np.ndarray, residuals: np.ndarray, k: int) -> Numbers:
        """That orthonormal columns add nothing to a regression of k columns in all, on the errors of the model."""
        errors, spare = self.model.errors, self.n - k - self.absorbed
        if spare < 1:
            return f_test(np.nan, added.shape[1], None)
        if errors.kind == "classical":
            covariance = np.eye(added.shape[1]) * (residuals @ residuals) / spare
        else:
            covariance = robust_covariance(added * residuals[:, None], errors, k, self.effects)
        df = errors.groups - 1 if errors.groups else spare
        return f_test(wald(target @ added, covariance), added.shape[1], df)

    @cached_property
    def _first_stages(self) -> tuple[np.ndarray, np.ndarray]:
        """The endogenous columns, a row for each, and what the instruments leave of them."""
        columns = self.predictors_basis.r[:, self._endogenous].T @ self.predictors_basis.q.T
        return columns, columns - (columns @ self._instruments) @ self._instruments.T

    def measures(self) -> Numbers:
        total = self.rows.variation if self.design.formula.has_constant else self.rows.squares(self.rows.outcome)
        numbers = explained_shares(self, total, self.deviance) | {"rse": self.dispersion**0.5, "loglik": None}
        excluded, stages = self._instruments[:, -self._excluded :], {}
        for at, column, left in zip(self._endogenous, *self._first_stages, strict=True):
            explained = float(np.square(column @ excluded).sum())
            stage = self._test_of(excluded, column, left, self._instruments.shape[1])
            stages[self.design.coefficients[at].key] = stage | {"partial_r2": explained / (explained + left @ left)}
        return numbers | {"first_stage": stages} | self._weakest_direction()

    def _weakest_direction(self) -> Numbers:
        """Cragg and Donald's F. Each first stage can be strong while the instruments cannot tell the columns apart."""
        least = float(np.linalg.svd(self._reach, compute_uv=False)[-1]) ** 2
        spare = self.n - self._instruments.shape[1] - self.absorbed
        return {"cragg_donald": least / (1 - least) * spare / self._excluded if least < 1 - 1e-12 else None}

    def own_tests(self) -> dict[str, Numbers]:
        return {"sargan": self._sargan(), "wu_hausman": self._wu_hausman()}

    def _sargan(self) -> Numbers:
        if not (df := self._instruments.shape[1] - self.k) or not self.deviance:
            return {"statistic": None, "p": None, "reason": "it needs more instruments than endogenous columns"}
        errors, along = self.model.errors, self._unexplained
        statistic = self.n * float(along @ along) / self.deviance
        test = {"statistic": statistic, "p": float(special.chdtrc(df, statistic)), "df": df}
        if errors.kind != "classical":  # Sargan's assumes errors that this model does not
            spare = np.linalg.qr(self._reach, mode="complete")[0][:, self.k :]
            scores = (self._instruments @ spare) * self.pearson[:, None]
            robust = wald(along @ spare, robust_covariance(scores, errors, 1))
            test |= {"robust_statistic": robust, "robust_p": float(special.chdtrc(df, robust))}
        return test

    def _wu_hausman(self) -> Numbers:
        (columns, left), q = self._first_stages, self.predictors_basis.q
        added = (left - (left @ q) @ q.T).T / np.linalg.norm(columns - columns.mean(axis=1, keepdims=True), axis=1)
        if np.linalg.eigvalsh(added.T @ added)[0] < 1e-14:
            return {"statistic": None, "p": None, "reason": "the instruments fit the endogenous columns exactly"}
        added = factorise(added / np.linalg.norm(added, axis=0))[0]
        residuals = self._outcome - q @ (self._outcome @ q) - added @ (self._outcome @ added)
        test = self._test_of(added, self._outcome, residuals, self.k + added.shape[1])
        return {"statistic": test["f"], "p": test["p"], "df": test["df"]}
