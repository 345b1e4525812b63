"""Linear mixed models by lme4's method: the likelihood is profiled down to the random effects' relative covariance.

statsmodels' MixedLM takes no weights, fits crossed groups as one dense block, and stops short of a variance of zero.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse
from scipy.sparse.linalg import splu

from regmill.estimators.basis import invert_triangle
from regmill.estimators.model import RandomColumns, Rows
from regmill.problems import Problem

_MOST_LAID_OUT = 300_000  # products, each of which takes some 100 bytes
_STEP = 1e-4  # of central differences: wider than scipy's, as rounding in the deviance grows with theta


class Solution(NamedTuple):
    deviance: float
    sigma: float
    coefficients: np.ndarray
    information: np.ndarray  # of the coefficients, times sigma squared
    transposed: sparse.csc_array  # of the factor
    system: Any  # the LU factors of the spherical effects' equations
    pulled: np.ndarray  # the spherical effects that fit each column, and then the outcome

    @property
    def factor(self) -> sparse.csr_array:
        """The random effects are this times spherical ones."""
        return self.transposed.T


class _Equations:
    """F'Z'ZF + I for the factor F. Each entry of F's pattern is a place in theta, from 1."""

    def __init__(self, pattern: sparse.csr_array, zz: sparse.coo_array) -> None:
        self._pattern, self._zz = pattern, zz.tocsr()
        reach = np.diff(pattern.indptr).astype(float)
        is_small = reach[zz.row] @ reach[zz.col] <= _MOST_LAID_OUT
        self._layout = self._lay_out(zz) if is_small else None

    def _lay_out(self, zz: sparse.coo_array) -> tuple[sparse.csc_array, sparse.csr_array]:
        """Where its entries lie, and how each follows from products of theta. scipy would find that at every step."""
        pattern = self._pattern
        left = pattern[zz.row].tocoo()
        right = pattern[zz.col[left.row]].tocoo()
        size, width, own = pattern.shape[0], int(pattern.data.max()) + 1, np.arange(pattern.shape[0])
        rows, columns = np.append(left.col[right.row], own), np.append(right.col, own)
        places, entries = np.unique(columns * size + rows, return_inverse=True)
        pairs = np.append(left.data[right.row] * width + right.data, 0 * own)
        values = np.append(zz.data[left.row[right.row]], np.ones(size))
        matrix = sparse.csc_array((np.ones(len(places)), (places % size, places // size)), pattern.shape)
        return matrix, sparse.csr_array((values, (entries, pairs)), (len(places), width**2))

    def at(self, theta: np.ndarray) -> tuple[sparse.csc_array, sparse.csc_array]:
        """F', and the equations, which the next call may overwrite."""
        values, pattern = np.append(1.0, theta), self._pattern
        transposed = sparse.csc_array((values[pattern.data], pattern.indices, pattern.indptr), pattern.shape)
        if self._layout is None:
            return transposed, (transposed @ (self._zz @ transposed.T) + sparse.eye_array(pattern.shape[0])).tocsc()
        matrix, terms = self._layout
        matrix.data = terms @ np.outer(values, values).ravel()
        return transposed, matrix


class Profile:
    """The likelihood as a function of theta, which holds a triangular factor of each term's relative covariance."""

    def __init__(self, rows: Rows, columns: np.ndarray, restricted: bool) -> None:
        self.rows, self.count = rows, len(columns) - (columns.shape[1] if restricted else 0)
        self.restricted, self.log_weights = restricted, 0.0 if rows.weights is None else np.log(rows.weights).sum()
        # Each term's columns are made orthonormal, so that one start and one tolerance serve any units.
        self.turns = [invert_triangle(np.linalg.qr(one.columns).R) * len(columns) ** 0.5 for one in rows.random]
        self.sizes = [int(one.codes.max()) + 1 for one in rows.random]
        self.z = self.spread(rows.random)
        x, y = (columns.T * rows.root_weights).T, rows.outcome * rows.root_weights
        self.start = np.linalg.solve(x.T @ x, y @ x)
        residuals = y - x @ self.start
        self.scale = float(np.sqrt(np.mean(residuals**2)))
        if self.scale < 1e-12 * np.ptp(y):
            raise Problem("the model fits exactly, which leaves nothing for random effects. Take them out.")
        both, z = np.column_stack([x, residuals / self.scale]), self.z
        z = z if rows.weights is None else sparse.diags_array(rows.root_weights) @ z
        self.gram, self.crossed = both.T @ both, z.T @ both
        self.diagonal = np.concatenate([np.equal(*np.tril_indices(len(turn))) for turn in self.turns])
        numbered = zip(self.sizes, self.triangles(np.arange(1.0, len(self.diagonal) + 1)), strict=True)
        blocks = [sparse.kron(sparse.eye_array(size), sparse.coo_array(own), "coo") for size, own in numbered]
        self.equations = _Equations(sparse.block_diag(blocks, "csr", int), (z.T @ z).tocoo())

    def spread(self, terms: tuple[RandomColumns, ...]) -> sparse.csr_array:
        """A column for each random effect. A row of an unknown group, with code -1, has none."""
        blocks = []
        for one, turn, size in zip(terms, self.turns, self.sizes, strict=True):
            known, width = np.flatnonzero(one.codes >= 0), len(turn)
            places = np.repeat(known, width), (one.codes[known, None] * width + np.arange(width)).ravel()
            blocks.append(
                sparse.coo_array(((one.columns[known] @ turn).ravel(), places), (len(one.codes), size * width))
            )
        return sparse.hstack(blocks, "csr")

    def triangles(self, theta: np.ndarray) -> list[np.ndarray]:
        values, found = iter(theta), [np.zeros_like(turn) for turn in self.turns]
        for triangle in found:
            for place in zip(*np.tril_indices(len(triangle)), strict=True):
                triangle[place] = next(values)
        return found

    def at(self, theta: np.ndarray) -> Solution:
        transposed, equations = self.equations.at(theta)
        system = splu(equations, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
        crossed = transposed @ self.crossed
        pulled = system.solve(crossed)
        left = self.gram - crossed.T @ pulled
        change = np.linalg.solve(left[:-1, :-1], left[:-1, -1])
        variance = max(left[-1, -1] - change @ left[:-1, -1], 1e-300) / self.count
        deviance = np.log(np.abs(system.U.diagonal())).sum() + self.count * (1 + np.log(2 * np.pi * variance))
        deviance += np.linalg.slogdet(left[:-1, :-1])[1] if self.restricted else 0
        pulled[:, -1] = (pulled[:, -1] - pulled[:, :-1] @ change) * self.scale
        sigma, coefficients = variance**0.5 * self.scale, self.start + change * self.scale
        return Solution(float(deviance), sigma, coefficients, left[:-1, :-1], transposed, system, pulled)

    def loglik(self, solution: Solution) -> float:
        return float(self.log_weights - solution.deviance) / 2 - self.count * float(np.log(self.scale))

    def best(self, start: np.ndarray | None) -> tuple[np.ndarray, bool]:
        """Theta, and whether the search converged. It runs on asinh(theta), as theta may be 0 or thousands."""

        def height(free: np.ndarray) -> float:
            return self.at(np.sinh(free.clip(-14, 14))).deviance / levels

        def search(first: np.ndarray) -> Any:
            options = {"gtol": 1e-7, "maxiter": 500}
            return optimize.minimize(height, first, method="BFGS", jac=slopes, options=options)

        def slopes(free: np.ndarray) -> np.ndarray:
            return np.array([height(free + step) - height(free - step) for step in np.eye(len(free)) * _STEP]) / (
                2 * _STEP
            )

        levels = max(self.sizes)
        firsts = [size * self.diagonal for size in (0.6, 2.0, 4.0, 7.0)]
        found = search(min(firsts, key=height) if start is None else np.arcsinh(start))
        if (stuck := self.diagonal & (np.abs(found.x) < 0.02)).any():  # zero is level by symmetry, lowest or not
            found = min(found, search(np.where(stuck, 0.15, found.x)), key=lambda one: one.fun)
        theta = np.sinh(found.x.clip(-14, 14))
        for index in np.flatnonzero(self.diagonal & (np.abs(theta) < 0.02)):
            zeroed = np.where(np.arange(len(theta)) == index, 0.0, theta)
            theta = zeroed if self.at(zeroed).deviance <= found.fun * levels + 1e-7 else theta
        gain = found.jac @ found.hess_inv @ found.jac * levels
        return theta, bool(np.abs(found.x).max() < 13 and (found.success or gain < 1e-3))
