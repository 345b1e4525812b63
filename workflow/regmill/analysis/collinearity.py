"""How far the predictors repeat one another."""

import math
from typing import Any

import numpy as np

from regmill.config.formula import term_key
from regmill.estimators.fit import Fit

_MOST_CORRELATED_COLUMNS = 30
_BLOCK_ROWS = 8192
_WIDE = 400  # columns, from which a whole decomposition is slow


def variance_inflation(fit: Fit) -> dict[str, float]:
    """car's vif: the generalised one for a term with several columns."""
    first = int(fit.design.formula.intercept)
    r, t = fit.basis.r[first:], fit.basis.t[:, first:]
    factors = {}
    for term, columns in zip(fit.design.formula.terms, fit.design.term_columns, strict=True):
        if len(columns) > _WIDE and 2 * len(columns) > fit.k:  # the other columns have the same factor
            columns = sorted(set(range(first, fit.k)) - set(columns))
        # The determinants of the term's blocks of X'X and of its inverse, without squaring their condition.
        volume = _log_volume(r[:, columns]) + _log_volume(t[columns].T)
        factors[term_key(term)] = float(np.exp(min(2 * volume, 700)))
    return factors


def _log_volume(columns: np.ndarray) -> float:
    sides = np.linalg.norm(columns) if columns.shape[1] == 1 else np.abs(np.diag(np.linalg.qr(columns, mode="r")))
    return float(np.log(sides).sum())


def within_shares(fit: Fit) -> dict[str, float]:
    """The share of each column's variation that the absorbed effects leave, and that its coefficient rests on."""
    shares, design = {}, fit.design
    # On the weights of the basis, which has swept each column already.
    weights = np.broadcast_to(fit.root_information**2, fit.n) if np.ndim(fit.root_information) else None
    for at, coefficient in enumerate(design.coefficients):
        column = design.column(at) - np.average(design.column(at), weights=weights)
        left = np.square(fit.predictors_basis.r[:, at]).sum()
        shares[coefficient.key] = float(left / (column @ (column if weights is None else column * weights)))
    return shares


def condition_number(fit: Fit) -> float:
    """Belsley's: of the columns scaled to unit length, so that it does not depend on units."""
    lengths = np.linalg.norm(fit.basis.r, axis=0)
    if fit.k <= _WIDE:
        return float(np.linalg.cond(fit.basis.r / lengths))
    from scipy.sparse.linalg import svds

    start, both = np.cos(np.arange(fit.k)), (fit.basis.r / lengths, fit.basis.t * lengths[:, None])
    return math.prod(float(svds(one, 1, v0=start, return_singular_vectors=False)[0]) for one in both)


def correlations(fit: Fit) -> dict[str, Any]:
    """Each pair once, among the numeric terms."""
    design = fit.design
    terms = [t for t in design.formula.terms if len(t) == 1 and design.form(t[0]) not in ("level", "basis")]
    if not 2 <= len(terms) <= _MOST_CORRELATED_COLUMNS:
        return {}
    columns = [design.values[term[0]] for term in terms]
    means, products = np.array([[column.mean()] for column in columns]), np.zeros((len(terms), len(terms)))
    with np.errstate(all="ignore"):
        for start in range(0, fit.n, _BLOCK_ROWS):
            block = np.array([column[start : start + _BLOCK_ROWS] for column in columns]) - means
            products += block @ block.T
        lengths = np.sqrt(np.diag(products))
        matrix = (products / lengths / lengths[:, None]).clip(-1, 1).tolist()
    keys = [term_key(term) for term in terms]
    return {key: dict(zip(keys[i + 1 :], matrix[i][i + 1 :], strict=True)) for i, key in enumerate(keys[:-1])}
