"""An orthonormal basis of a design's columns.

statsmodels' pseudo-inverse silently drops rank on badly scaled columns, so every model is fitted on this basis
and mapped back. Leverages, sandwiches and leave-one-out measures all take their simplest form on it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.linalg

from regmill.config.formula import term_name
from regmill.estimators.absorbed import Effects
from regmill.estimators.design import Design
from regmill.problems import Problem, counted, listing

# The share of a column's length that the earlier ones must leave unexplained. NIST's Filip leaves 5e-8.
INDEPENDENT = 1e-10
_INDEPENDENT_OF_EFFECTS = 1e-7  # they are swept out by iteration
_CONSTANT = 1e-13
_SMALL_CELLS = 40_000
_WIDE = 100  # columns


@dataclass(frozen=True)
class Basis:
    """sqrt(weights) X = q r, and coefficients = t (coefficients on q)."""

    q: np.ndarray
    r: np.ndarray
    t: np.ndarray
    factors: tuple[Any, np.ndarray] | None = None  # a sparse matrix and a square one, whose product is q

    def along(self, directions: np.ndarray) -> np.ndarray:
        """Each row of q along each direction: directions by rows."""
        if self.factors is None:
            return directions @ self.q.T
        return (self.factors[0] @ (self.factors[1] @ directions.T)).T


def leverages(q: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", q, q)


def standardise(
    matrix: np.ndarray, weights: np.ndarray | None, intercept: bool, copy: bool | None = True
) -> tuple[np.ndarray, ...]:
    """Weighted columns of unit length, centred if there is an intercept, with their means and lengths."""
    columns = np.array(matrix, order="F", copy=copy)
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


def orthonormalise(design: Design, weights: np.ndarray | None, effects: Effects | None = None) -> Basis:
    """Of what the absorbed effects leave of the columns."""
    rows, k = len(design.frame), len(design.columns)
    if rows <= (wanted := k + (effects.parameters if effects else 0)):
        what = counted(wanted, "coefficient") + (", absorbed ones included" if effects else "")
        raise Problem(f"{counted(rows, 'usable row')} cannot support {what}. Use fewer terms.")
    if k > _WIDE and not effects and (basis := _of_dummies(design, weights)):
        return basis
    matrix = design.encode(design.values, rows)
    if effects:
        _sweep(design, matrix, effects)
    with np.errstate(over="ignore", invalid="ignore"):
        columns, means, lengths = standardise(matrix, weights, design.formula.intercept, copy=None)
    if not np.isfinite(lengths).all():
        raise Problem(f"{design.coefficients[int(np.argmax(lengths))].name} is too large to square. Rescale it.")
    q, r = factorise(columns)
    if len(dependent := np.flatnonzero(np.abs(np.diag(r)) < (_INDEPENDENT_OF_EFFECTS if effects else INDEPENDENT))):
        raise _collinear(design, r, int(dependent[0]))
    return _uncentred(q, r * lengths, invert_triangle(r) / lengths[:, None], means)


def _uncentred(q: np.ndarray, r: np.ndarray, t: np.ndarray, means: np.ndarray, factors: Any = None) -> Basis:
    return Basis(q, r + np.outer(r[:, 0], means), np.vstack([t[0] - means @ t, t[1:]]), factors)


def _of_dummies(design: Design, weights: np.ndarray | None) -> Basis | None:
    """Through a sparse matrix, for a design that is mostly zeros. None if it is not, or if that loses precision."""
    from scipy import sparse

    rows, means, places, values = len(design.frame), np.zeros(len(design.columns)), [], []
    for at in range(len(means)):
        column = design.encode(design.values, rows, [at])[:, 0]
        if at and design.formula.intercept and np.count_nonzero(column) > rows / 2:
            means[at] = column.mean()
            column -= means[at]
        places.append(np.flatnonzero(column != 0))
        values.append(column[places[-1]] * (1 if weights is None else np.sqrt(weights[places[-1]])))
        if at % 20 == 0 and sum(map(len, places)) > rows * len(means) / 8:
            return None
    starts = np.cumsum([0, *map(len, places)])
    matrix = sparse.csc_array((np.concatenate(values), np.concatenate(places), starts), (rows, len(means))).tocsr()
    with np.errstate(all="ignore"):
        gram = (matrix.T @ matrix).toarray()
        lengths = np.sqrt(np.diag(gram))
        r, failed = scipy.linalg.lapack.dpotrf(gram / lengths / lengths[:, None])
    if failed or not np.diag(r).min() > 1e-4:
        return None
    t = np.ascontiguousarray(invert_triangle(r) / lengths[:, None])
    probe = np.cos(np.arange(len(t)))
    if np.abs(matrix @ (t @ probe) @ matrix @ t - probe).max() > 1e-9:
        return None
    return _uncentred(matrix @ t, r * lengths, t, means, (matrix, t))


def _sweep(design: Design, matrix: np.ndarray, effects: Effects) -> None:
    for column, coefficient in zip(matrix.T, design.coefficients, strict=True):
        spread = np.ptp(column)
        column -= effects.explained(column)
        if not spread or np.ptp(column) <= _INDEPENDENT_OF_EFFECTS * spread:
            names = listing(map(term_name, design.formula.absorbed))
            raise Problem(
                f"{coefficient.name} is collinear with the effects of {names}: it does not vary once they are "
                "absorbed. Take it out, or absorb fewer effects."
            )


def factorise(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The QR of columns of unit length, which it overwrites.

    Cholesky's is much faster on many rows. It squares the condition number, which a second pass makes up for.
    """
    if columns.size > _SMALL_CELLS:
        r, failed = scipy.linalg.lapack.dpotrf(columns.T @ columns)
        condition = np.inf if failed else 1 / max(scipy.linalg.lapack.dtrcon(r)[0], 1e-300)
        if condition < 1e5:
            q = _times_triangle(columns, invert_triangle(r))
            if condition < 30 * np.sqrt(len(r)):
                return q, r
            again = scipy.linalg.cholesky(q.T @ q, check_finite=False)
            return _times_triangle(q, invert_triangle(again)), again @ r
    return scipy.linalg.qr(columns, mode="economic", overwrite_a=True, check_finite=False)


def invert_triangle(r: np.ndarray) -> np.ndarray:
    return scipy.linalg.lapack.dtrtri(r)[0]


def _times_triangle(columns: np.ndarray, triangle: np.ndarray) -> np.ndarray:
    return scipy.linalg.blas.dtrmm(1.0, triangle, columns, side=1, overwrite_b=True)


def cross_product(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """X'WX, a block of rows at a time, so that the columns are never copied whole."""
    step = max(1000, _SMALL_CELLS // max(columns.shape[1], 1))
    total = np.zeros((columns.shape[1], columns.shape[1]))
    roots = np.sqrt(weights) if len(total) > 30 and weights.min() >= 0 else None  # a square takes half the work
    for start in range(0, len(columns), step):
        block = columns[start : start + step]
        if roots is None:
            total += (block.T * weights[start : start + step]) @ block
        else:
            block = block.T * roots[start : start + step]
            total += block @ block.T
    return total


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
