"""Tests of a fit's residuals. Each gives `statistic` and `p`, and most a `size` that does not grow with n.

The auxiliary regressions run on the orthonormal basis: statsmodels' depend on the units of the data, and cannot
restart a lag at each unit of a panel.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import special, stats

from regmill.config.estimators import Offer
from regmill.config.formula import term_name
from regmill.estimators.covariance import Sequence
from regmill.estimators.fit import Fit

Result = dict[str, Any]
_SHAPIRO_ROWS = 5000
_AUXILIARY_WORK = 2e11  # rows times squared columns
_BLOCK_CELLS = 200_000


class NotApplicable(Exception):
    pass


def run_residual_tests(fit: Fit, sequence: Sequence) -> dict[str, Result]:
    results = {}
    for name, (test, need) in TESTS.items():
        try:
            if not fit.offers(need):
                raise NotApplicable(f"it needs {need}, which this model does not have")
            if fit.deviance == 0:
                raise NotApplicable("the model fits exactly")
            results[name] = test(fit, sequence)
        except NotApplicable as reason:
            results[name] = {"statistic": None, "p": None, "reason": str(reason)}
    return results | fit.own_tests()


def _reset(fit: Fit, _: Sequence) -> Result:
    added = _unexplained(fit, np.array(list(_fitted_powers(fit))))
    explained, df = _explained(added @ added.T, added @ fit.pearson, 1e-16)
    spare = fit.df_resid - df
    if not df or spare < 1:
        raise NotApplicable("the model already holds every power of its fitted values")
    statistic = explained / df / (max(fit.deviance - explained, 1e-16 * fit.deviance) / spare)
    return {"statistic": statistic, "p": float(special.fdtrc(df, spare, statistic)), "size": explained / fit.deviance}


def _curvature(fit: Fit, _: Sequence) -> Result:
    """The strongest of the score tests for one added square, robust to unequal variance, with Bonferroni's p.

    RESET misses a bend in a predictor that moves the fitted values little.
    """
    design, residuals = fit.design, fit.pearson
    terms = [t for t in design.formula.terms if len(t) == 1 and design.form(t[0]) not in ("level", "basis", "dummy")]
    names = ["the fitted values"] * 2 + list(map(term_name, terms))
    squares = (_centred(design.values[term[0]], fit) ** 2 * fit.root_information for term in terms)
    candidates, sums, variances = itertools.chain(_fitted_powers(fit), squares), [], residuals**2
    while batch := list(itertools.islice(candidates, 1 + fit.k // 8)):  # a small share of the design's memory
        added = _unexplained(fit, np.array(batch))
        products = added @ residuals
        added *= added
        sums.append([added.sum(axis=1), products**2, added @ variances])
    lengths, scores, spreads = np.concatenate(sums, axis=1)
    usable = np.flatnonzero(lengths > 1e-16)
    if not len(usable):
        raise NotApplicable("the model has no numeric predictor that could bend")
    statistics = scores[usable] / (lengths if fit.kind.outcome == "binary" else spreads)[usable].clip(1e-300)
    # A named predictor is more use than the fitted values, so it wins when the two are close.
    best = int(np.argmax(statistics * np.where(usable < 2, 0.8, 1)))
    return {
        "statistic": float(statistics[best]),
        "p": min(1.0, len(usable) * float(special.chdtrc(1, statistics[best]))),
        "size": float(scores[usable[best]] / lengths[usable[best]] / fit.deviance),
        "term": names[usable[best]],
    }


def _fitted_powers(fit: Fit) -> Iterator[np.ndarray]:
    fitted = _centred(fit.index, fit)
    square = fitted * fitted * fit.root_information
    yield square
    yield square * fitted


def _centred(values: np.ndarray, fit: Fit) -> np.ndarray:
    shifted = values - values.mean() if fit.design.formula.has_constant else values
    largest = np.abs(shifted).max()
    return shifted / largest if largest > 1e-12 * abs(values[0]) else np.zeros(len(values))


def _unexplained(fit: Fit, rows: np.ndarray) -> np.ndarray:
    """Each row, scaled to unit length, less its projection on the design."""
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows)).clip(1e-300)[:, None]
    if fit.effects:
        for row in rows:
            row -= fit.effects.explained(row / fit.root_information) * fit.root_information
    rows -= (rows @ fit.basis.q) @ fit.basis.q.T
    return rows


def _explained(gram: np.ndarray, products: np.ndarray, negligible: float) -> tuple[float, int]:
    """The sum of squares that some columns explain, and their rank."""
    variances, axes = np.linalg.eigh(gram)
    real = variances > max(negligible, 1e-13 * variances[-1])
    return float(((products @ axes[:, real]) ** 2 / variances[real]).sum()), int(real.sum())


def _breusch_pagan(fit: Fit, _: Sequence) -> Result:
    return _variance_regression(fit, fit.k, lambda block: block)


def _white(fit: Fit, _: Sequence) -> Result:
    has_constant = fit.design.formula.intercept and fit.weights is None
    size = fit.k + (not has_constant)
    width = size * (size + 1) // 2
    if width > 1500 or fit.n * width**2 > _AUXILIARY_WORK:
        raise NotApplicable(f"its {width:,} squares and cross products are too many")

    def products(block: np.ndarray) -> np.ndarray:
        block = block if has_constant else np.vstack([np.ones(block.shape[1]), block])
        return np.vstack([block[first] * block[first:] for first in range(size)])

    return _variance_regression(fit, width, products)


def _variance_regression(fit: Fit, width: int, columns: Callable[[np.ndarray], np.ndarray]) -> Result:
    """n R² of the squared residuals on a constant and some columns, which are built a block of rows at a time."""
    target = fit.pearson**2 / fit.dispersion
    target -= target.mean()
    gram, sums, products = np.zeros((width, width)), np.zeros(width), np.zeros(width)
    step = max(2000, _BLOCK_CELLS // width)
    for start in range(0, fit.n, step):
        block = columns(fit.basis.q[start : start + step].T * np.sqrt(fit.n))
        gram += block @ block.T
        sums += block.sum(axis=1)
        products += block @ target[start : start + step]
    explained, df = _explained(gram - np.outer(sums, sums) / fit.n, products, 1e-10 * fit.n)
    if not df:
        raise NotApplicable("the model has no predictors")
    if df >= fit.n - 1 or target @ target < 1e-20:
        raise NotApplicable("there are too few rows for its auxiliary regression")
    share = explained / float(target @ target)
    return _lagrange(fit.n * share, df) | {"df": df, "size": max(share - df / (fit.n - 1), 0.0)}


def _lagrange(statistic: float, df: int) -> Result:
    return {"statistic": float(statistic), "p": float(special.chdtrc(df, statistic))}


def _jarque_bera(fit: Fit, _: Sequence) -> Result:
    """From the moments: SciPy's checks of its arguments take a tenth of a small model's time."""
    scaled = (fit.pearson - fit.pearson.mean()) / (fit.pearson.std() or np.nan)
    squares = scaled * scaled
    skewness, kurtosis = float(squares @ scaled) / fit.n, float(squares @ squares) / fit.n
    statistic = fit.n / 6 * (skewness**2 + (kurtosis - 3) ** 2 / 4)
    return _lagrange(statistic, 2) | {"skewness": skewness, "kurtosis": kurtosis}


def _shapiro_wilk(fit: Fit, _: Sequence) -> Result:
    if not 3 <= fit.n <= _SHAPIRO_ROWS:
        raise NotApplicable(f"it is defined for 3 to {_SHAPIRO_ROWS:,} rows")
    result = stats.shapiro(fit.pearson / np.sqrt(fit.dispersion))
    return {"statistic": float(result.statistic), "p": float(result.pvalue)}


def _pairs(fit: Fit, sequence: Sequence) -> tuple[np.ndarray, np.ndarray]:
    """Each residual that has one before it, and that one."""
    if np.count_nonzero(sequence.follows) < 3:
        raise NotApplicable("too few rows follow one another")
    if fit.effects:
        raise NotApplicable("absorbed effects tie the residuals of a group to one another")
    ordered = fit.pearson[sequence.order]
    return ordered[sequence.follows], ordered[:-1][sequence.follows[1:]]


def _durbin_watson(fit: Fit, sequence: Sequence) -> Result:
    steps = np.subtract(*_pairs(fit, sequence))
    return {"statistic": float(steps @ steps) / fit.deviance}


def _breusch_godfrey(fit: Fit, sequence: Sequence) -> Result:
    current, previous = _pairs(fit, sequence)
    lagged = np.zeros((1, fit.n))
    lagged[0, sequence.order[sequence.follows]] = previous
    added = _unexplained(fit, lagged)
    explained, df = _explained(added @ added.T, added @ fit.pearson, 1e-16)
    if not df or fit.n - fit.k < 2:
        raise NotApplicable("there are too few rows for its auxiliary regression")
    return _lagrange(fit.n * explained / fit.deviance, 1) | {"size": _correlation(current, previous)}


def _arch(fit: Fit, sequence: Sequence) -> Result:
    current, previous = _pairs(fit, sequence)
    correlation = _correlation(current**2, previous**2)
    return _lagrange(len(current) * correlation**2, 1) | {"size": correlation}


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    first, second = ((values - values.mean()) / (np.ptp(values) or 1) for values in (first, second))
    lengths = np.sqrt(first @ first) * np.sqrt(second @ second)
    return float(first @ second / lengths) if lengths else 0.0


TESTS: dict[str, tuple[Callable[[Fit, Sequence], Result], Offer]] = {  # each with what it needs of a fit
    "reset": (_reset, Offer.SUM_OF_SQUARES),
    "curvature": (_curvature, Offer.INFLUENCE),
    "breusch_pagan": (_breusch_pagan, Offer.SUM_OF_SQUARES),
    "white": (_white, Offer.SUM_OF_SQUARES),
    "jarque_bera": (_jarque_bera, Offer.NORMAL_RESIDUALS),
    "shapiro_wilk": (_shapiro_wilk, Offer.NORMAL_RESIDUALS),
    "durbin_watson": (_durbin_watson, Offer.SUM_OF_SQUARES),
    "breusch_godfrey": (_breusch_godfrey, Offer.SUM_OF_SQUARES),
    "arch": (_arch, Offer.NORMAL_RESIDUALS),
}
