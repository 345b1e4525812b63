"""The regressions behind the residual tests, a block of rows at a time where their columns are many.

They run on the orthonormal basis: statsmodels' depend on the units of the data.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regmill.estimators.fit import Fit

_BLOCK_CELLS, _LEAST_BLOCK_ROWS = 60_000, 2000


class Added(NamedTuple):
    """Of what the model leaves of some columns, each of which had unit length."""

    gram: np.ndarray  # of the first two
    lengths: np.ndarray  # squared
    products: np.ndarray  # with the residuals
    spreads: np.ndarray  # the variance of those products, if the residuals' variance is unequal


def _blocks(rows: int, width: int) -> Iterator[slice]:
    step = max(_LEAST_BLOCK_ROWS, _BLOCK_CELLS // width)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def added_powers(fit: Fit, predictors: list[np.ndarray]) -> Added:
    """The square and the cube of the fitted values, and then the square of each predictor."""
    q, root, powers = fit.basis.q, fit.root_information, np.empty((2 + len(predictors), fit.n))
    for values, power in zip([fit.index, *predictors], powers[1:], strict=True):
        _rescale(values, fit, out=power)
    np.square(powers[1], out=powers[0])
    powers[1] *= powers[0]
    np.square(powers[2:], out=powers[2:])
    whole = np.zeros(len(powers))
    for place, power in enumerate(powers):
        weighted = power * root if np.ndim(root) else power
        whole[place] = weighted @ weighted
        if fit.effects:
            power -= fit.effects.explained(power)
    if np.ndim(root):
        powers *= root
    along, gram, sums = powers @ q, np.zeros((2, 2)), np.zeros((3, len(powers)))
    for rows in _blocks(fit.n, len(powers)):
        left, residuals = powers[:, rows] - along @ q[rows].T, fit.pearson[rows]
        gram += np.vecdot(left[:2, None], left[:2])
        products = left @ residuals
        left *= left
        sums += [left.sum(axis=1), products, left @ residuals**2]
    unit = whole.clip(1e-300) ** -0.5
    return Added(gram * unit[:2] * unit[:2, None], sums[0] * unit * unit, sums[1] * unit, sums[2] * unit * unit)


def _rescale(values: np.ndarray, fit: Fit, out: np.ndarray) -> None:
    """To between -1 and 1, or to zero if they are constant but for rounding."""
    np.subtract(values, values.sum() / len(values) if fit.design.formula.has_constant else 0.0, out=out)
    largest = max(out.max(), -out.min())
    out *= 1 / largest if largest > 1e-12 * abs(values[0]) else 0.0


def basis_with_constant(fit: Fit) -> int:
    """How many columns that makes."""
    return fit.k + (not (fit.design.formula.intercept and fit.weights is None))


def _excess(fit: Fit) -> np.ndarray:
    """The squared residuals, centred and free of their unit."""
    squares = fit.pearson**2 / fit.dispersion
    squares -= squares.mean()
    return squares


def variance_on_basis(fit: Fit) -> tuple[float, int, float]:
    """What the basis and a constant explain of the squared residuals, on how many degrees of freedom, and of what."""
    q, target = fit.basis.q, _excess(fit)
    beside = 1 - q @ q.sum(axis=0)  # what the constant adds
    length, explained = float(beside @ beside), float(np.square(target @ q).sum())
    if length > 1e-10 * fit.n:
        return explained + float(beside @ target) ** 2 / length, fit.k, float(target @ target)
    return explained, fit.k - 1, float(target @ target)


def variance_moments(fit: Fit) -> np.ndarray:
    """The centred cross products of: a constant, the basis, their own products, and last the squared residuals."""
    size, target = basis_with_constant(fit), _excess(fit)
    width = size * (size + 1) // 2
    gram = np.zeros((width + 1, width + 1))
    for rows in _blocks(fit.n, width):
        block, end = np.empty((width + 1, rows.stop - rows.start)), size
        block[0], block[-1] = 1, target[rows]
        np.multiply(fit.basis.q[rows, fit.k + 1 - size :].T, np.sqrt(fit.n), out=block[1:size])
        for first in range(1, size):
            np.multiply(block[first], block[first:size], out=block[end : (end := end + size - first)])
        gram += block @ block.T
    return gram - np.outer(gram[0], gram[0]) / fit.n
