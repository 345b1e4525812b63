"""An orthonormal basis of a design's columns.

statsmodels' pseudo-inverse silently drops rank on badly scaled columns, so every model is fitted on this basis
and mapped back. Leverages, sandwiches and leave-one-out measures all take their simplest form on it.
"""

from dataclasses import dataclass

import numpy as np
import scipy.linalg

from regmill.problems import Problem, counted, listing
from regmill.stats.design import Design

# The share of a column's length that the earlier ones must leave unexplained. NIST's Filip leaves 5e-8.
INDEPENDENT = 1e-10
_CONSTANT = 1e-13


@dataclass(frozen=True)
class Basis:
    """sqrt(weights) X = q r, and coefficients = t (coefficients on q)."""

    q: np.ndarray
    r: np.ndarray
    t: np.ndarray


def standardise(matrix: np.ndarray, weights: np.ndarray | None, intercept: bool) -> tuple[np.ndarray, ...]:
    """Weighted columns of unit length, centred if there is an intercept, with their means and lengths."""
    columns = np.array(matrix, order="F")
    means = np.zeros(columns.shape[1])
    total = len(columns) if weights is None else weights.sum()
    if intercept:
        means[1:] = (columns.sum(axis=0) if weights is None else weights @ columns)[1:] / total
        columns -= means
    if weights is not None:
        columns *= np.sqrt(weights)[:, None]
    lengths = np.sqrt(np.einsum("ij,ij->j", columns, columns))
    constant = lengths <= _CONSTANT * np.abs(means) * np.sqrt(total)
    lengths[constant] = 1
    columns[:, constant] = 0
    columns /= lengths
    return columns, means, lengths


def orthonormalise(design: Design, weights: np.ndarray | None) -> Basis:
    rows, k = design.matrix.shape
    if rows <= k:
        raise Problem(f"{counted(rows, 'usable row')} cannot support {counted(k, 'coefficient')}. Use fewer terms.")
    columns, means, lengths = standardise(design.matrix, weights, design.formula.intercept)
    if not np.isfinite(lengths).all():
        raise Problem(f"{design.coefficients[int(np.argmax(lengths))].name} is too large to square. Rescale it.")
    q, r = scipy.linalg.qr(columns, mode="economic", overwrite_a=True, check_finite=False)
    if len(dependent := np.flatnonzero(np.abs(np.diag(r)) < INDEPENDENT)):
        raise _collinear(design, r, int(dependent[0]))
    t = scipy.linalg.solve_triangular(r, np.eye(k), check_finite=False) / lengths[:, None]
    t[0] -= means @ t
    r = r * lengths
    return Basis(q, r + np.outer(r[:, 0], means), t)


def _collinear(design: Design, r: np.ndarray, column: int) -> Problem:
    name, term = design.coefficients[column].name, design.coefficients[column].term
    shares = np.abs(scipy.linalg.solve_triangular(r[:column, :column], r[:column, column])) if column else np.zeros(0)
    involved = [design.coefficients[index] for index in np.flatnonzero(shares > 1e-7)]
    others = [one.name for one in involved]
    rest = list(dict.fromkeys(one.name for one in involved if one.parts and one.term != term))
    if len(others) > 12 and 0 < len(rest) < 4:
        return Problem(f"{listing(rest)} is collinear with {term}: it does not vary within its levels. Take one out.")
    if not others:
        return Problem(f"{name} does not vary in the usable rows: it is collinear with a constant. Take it out.")
    return Problem(
        f"{name} is exactly collinear with {listing(others, 12)}, so their coefficients cannot be told apart. "
        "Take one of them out; of a full set of dummies, leave one out as the reference."
    )
