"""Newton's method for a likelihood that is concave in each row's linear predictor.

statsmodels' IRLS takes an SVD of the design at each step, and its plain Newton can claim a convergence that it has not.
"""

from typing import Protocol

import numpy as np

from regmill.estimators.basis import cross_product
from regmill.estimators.fit import Optimum
from regmill.estimators.model import Rows

_STEPS = 100
_SETTLED = 1e-7  # the step that moves no row by more than this leaves an error of about its square
_STALE = 0.5
_LEAST_INFORMATION = 1e-7  # in any direction, beside the most


class Likelihood(Protocol):
    def start(self, outcome: np.ndarray) -> np.ndarray:
        """A linear predictor near each row's outcome."""

    def kernel(self, outcome: np.ndarray, linear: np.ndarray) -> np.ndarray:
        """Each row's log-likelihood, less any part that the linear predictor does not change."""

    def derivatives(self, outcome: np.ndarray, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's score, and minus its second derivative."""


def climb(likelihood: Likelihood, rows: Rows, columns: np.ndarray, start: np.ndarray | None = None) -> Optimum:
    """`columns` are about orthonormal. `start` is a linear predictor, which need not lie in their span."""
    with np.errstate(all="ignore"):
        optimum = _Climber(likelihood, rows, columns).run(likelihood.start(rows.outcome) if start is None else start)
    return optimum if optimum.converged or start is None else climb(likelihood, rows, columns)


class _Climber:
    def __init__(self, likelihood: Likelihood, rows: Rows, columns: np.ndarray) -> None:
        self.likelihood, self.rows = likelihood, rows
        self.columns = np.array(columns, order="F") if rows.effects else columns  # effects are swept out in place
        self.rotation = np.eye(columns.shape[1])  # from the columns in hand to those given
        self.flat, self.drift = False, np.inf  # how far a row has moved since the columns were swept

    def run(self, start: np.ndarray) -> Optimum:
        score, curvature = self.derivatives(start)
        coefficients, linear = self.step(score + curvature * (start - self.rows.offset), curvature)
        linear += self.rows.offset
        self.drift = np.abs(linear - start).max() if self.rows.effects else 0
        score, curvature = self.derivatives(linear)
        for _ in range(_STEPS):
            change, move = self.step(score, curvature)
            if not np.isfinite(promise := score @ move):
                break
            if self.has_settled(move, linear):
                linear += move
                return Optimum(coefficients + change, self.height(linear), linear, doubtful=self.flat)
            length, floor = 1.0, None
            while length > 1e-12:
                ahead = linear + (move if length == 1 else length * move)
                score, curvature = self.derivatives(ahead)
                # Where the score has turned only a little, the step cannot have gone downhill by much.
                if (rise := score @ move) >= -0.01 * promise or (np.abs(move).max() < 0.1 and np.isfinite(rise)):
                    break
                floor = self.height(linear) if floor is None else floor
                if self.height(ahead) >= floor:
                    break
                length /= 2
            else:
                break
            coefficients, linear = coefficients + length * change, ahead
            self.drift += np.abs(move).max() if self.rows.effects else 0
        return Optimum(coefficients, self.height(linear), linear, converged=False, doubtful=True)

    @staticmethod
    def has_settled(move: np.ndarray, linear: np.ndarray) -> bool:
        return all(
            (np.abs(move[rows]) < _SETTLED * (1 + np.abs(linear[rows]))).all() for rows in (np.s_[:50], np.s_[:])
        )

    def height(self, linear: np.ndarray) -> float:
        return self.rows.total(self.likelihood.kernel(self.rows.outcome, linear))

    def derivatives(self, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        score, curvature = self.likelihood.derivatives(self.rows.outcome, linear)
        return self.rows.weigh(score), self.rows.weigh(curvature)

    def step(self, score: np.ndarray, curvature: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The change in the coefficients, and in the linear predictor."""
        if not np.isfinite(curvature.sum() + score.sum()):
            return np.full(len(self.rotation), np.nan), np.full(len(score), np.nan)
        by_effects = self.sweep(score, curvature)
        variances, axes = np.linalg.eigh(cross_product(self.columns, curvature))
        if len(variances) and variances[0] < _LEAST_INFORMATION * variances[-1]:
            # A few extreme rows can hold nearly all of a column's length, and none of its information.
            turn = axes / np.sqrt((variances / variances[-1]).clip(1e-14))
            self.columns, self.rotation, self.flat = self.columns @ turn, self.rotation @ turn, True
            if not np.isfinite(information := cross_product(self.columns, curvature)).all():
                return self.step(score * np.nan, curvature)
            variances, axes = np.linalg.eigh(information)
        change = axes @ (score @ self.columns @ axes / variances)
        move = self.columns @ change
        return self.rotation @ change, move if by_effects is None else move + by_effects

    def sweep(self, score: np.ndarray, curvature: np.ndarray) -> np.ndarray | None:
        """The effects' own step. Rough sweeps do, as the next step makes up what they leave."""
        if self.rows.effects is None:
            return None
        weights = curvature.clip(1e-30 * curvature.max())
        effects = self.rows.effects.weighted(weights)
        if self.drift > _STALE:
            self.drift = 0
            for column in self.columns.T:
                column -= effects.at(effects.solve(column, roughly=True))
        return effects.at(effects.solve(score / weights, roughly=True))
