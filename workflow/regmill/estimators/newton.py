"""Newton's method for a likelihood that is concave in each row's linear predictor.

statsmodels' IRLS takes an SVD of the design at each step, and its plain Newton can claim a convergence that it has not.
"""

from typing import Protocol

import numpy as np

from regmill.estimators.absorbed import Effects
from regmill.estimators.basis import cross_product
from regmill.estimators.fit import Optimum
from regmill.estimators.model import Rows

_STEPS = 100
_SETTLED = 1e-7  # the step that moves no row by more than this leaves an error of about its square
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


def vanished(curvature: np.ndarray) -> np.ndarray:
    """The rows that are fitted so well that they no longer bear on anything."""
    return curvature < 1e-14 * curvature.mean()


class _Climber:
    def __init__(self, likelihood: Likelihood, rows: Rows, columns: np.ndarray) -> None:
        self.likelihood, self.rows, self.given = likelihood, rows, columns
        self.columns = np.array(columns, order="F") if rows.effects else columns  # effects are swept out in place
        self.rotation = np.eye(columns.shape[1])  # from the columns in hand to those given
        self.inverse = self.rotation
        self.flat, self.drift = False, np.inf  # how far a row has moved since the information was taken
        # Where that costs many steps' time, it serves until a row has moved this far.
        self.patience = 0.3 if rows.effects or columns.shape[1] > 30 else 0.0

    def run(self, start: np.ndarray) -> Optimum:
        score, curvature = self.derivatives(start)
        coefficients, linear = self.step(score + curvature * (start - self.rows.offset), curvature)
        linear += self.rows.offset
        self.drift = np.abs(linear - start).max() if self.patience else np.inf
        score, curvature = self.derivatives(linear)
        for _ in range(_STEPS):
            change, move = self.step(score, curvature)
            if not np.isfinite(promise := score @ move):
                break
            if self.has_settled(move, linear, curvature):
                linear += move
                doubtful = self.rests_on(vanished(curvature)) if self.rows.effects else self.flat
                return Optimum(coefficients + change, self.height(linear), linear, doubtful=doubtful)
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
            self.drift += np.abs(move).max() if self.patience else 0
        return Optimum(coefficients, self.height(linear), linear, converged=False, doubtful=True)

    def has_settled(self, move: np.ndarray, linear: np.ndarray, curvature: np.ndarray) -> bool:
        if self.rows.effects:  # some effects may have no finite value, and the coefficients do not need them to
            move = np.where(vanished(curvature), 0, move)
        first, every = np.s_[:50], np.s_[:]
        return all((np.abs(move[rows]) < _SETTLED * (1 + np.abs(linear[rows]))).all() for rows in (first, every))

    def rests_on(self, lost: np.ndarray) -> bool:
        """Whether some coefficient is told from the effects only by these rows."""
        if not lost.any() or not self.given.size:
            return False
        within = self.rows.take(~lost).within(self.given[~lost])
        return bool(np.linalg.eigvalsh(within.T @ within)[0] < 1e-12 * np.square(self.given).sum())

    def height(self, linear: np.ndarray) -> float:
        return self.rows.total(self.likelihood.kernel(self.rows.outcome, linear))

    def derivatives(self, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        score, curvature = self.likelihood.derivatives(self.rows.outcome, linear)
        return self.rows.weigh(score), self.rows.weigh(curvature)

    def step(self, score: np.ndarray, curvature: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The change in the coefficients, and in the linear predictor."""
        if not np.isfinite(curvature.sum() + score.sum()):
            return np.full(len(self.rotation), np.nan), np.full(len(score), np.nan)
        effects, weights = self.rows.effects, curvature
        if effects:
            effects = effects.weighted(weights := curvature.clip(1e-30 * curvature.max()))
        if self.drift > self.patience:
            self.drift = 0 if self.patience else np.inf
            self.inverse = self.inverse_information(weights, effects)
        change = self.inverse @ (score @ self.columns)
        move = self.columns @ change
        if effects:
            move += effects.at(effects.solve(score / weights, roughly=True))
        return self.rotation @ change, move

    def inverse_information(self, curvature: np.ndarray, effects: Effects | None) -> np.ndarray:
        if effects:  # rough sweeps do, as the next step makes up what they leave
            for column in self.columns.T:
                column -= effects.at(effects.solve(column, roughly=True))
        variances, axes = np.linalg.eigh(cross_product(self.columns, curvature))
        if len(variances) and variances[0] < _LEAST_INFORMATION * variances[-1]:
            # A few extreme rows can hold nearly all of a column's length, and none of its information.
            turn = axes / np.sqrt((variances / variances[-1]).clip(1e-14))
            self.columns, self.rotation, self.flat = self.columns @ turn, self.rotation @ turn, True
            if not np.isfinite(information := cross_product(self.columns, curvature)).all():
                return information * np.nan
            variances, axes = np.linalg.eigh(information)
        return axes / variances @ axes.T
