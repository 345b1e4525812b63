"""Tests of a fit's residuals. Each gives `statistic` and `p`, and most a `size` that does not grow with n.

statsmodels' cannot restart a lag at each unit of a panel.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from regmill.analysis.auxiliary import Added, added_powers, basis_with_constant, variance_moments, variance_on_basis
from regmill.analysis.jarque_bera import jarque_bera
from regmill.analysis.shapiro_wilk import FEWEST_ROWS, MOST_ROWS, shapiro_wilk
from regmill.config.estimators import Offer
from regmill.config.formula import term_name
from regmill.estimators.covariance import Sequence
from regmill.estimators.fit import Fit

Result = dict[str, Any]
_MOST_CROSS_PRODUCTS, _AUXILIARY_WORK = 1500, 2e11  # the latter in rows times squared columns


class NotApplicable(Exception):
    pass


class _Residuals:
    """With what several tests share."""

    def __init__(self, fit: Fit, sequence: Sequence) -> None:
        self.fit, self.sequence, design = fit, sequence, fit.design
        alone = (term for term in design.formula.terms if len(term) == 1 and fit.offers(Offer.INFLUENCE))
        self.bendable = [term for term in alone if design.is_continuous(term[0])]

    @cached_property
    def powers(self) -> Added:
        return added_powers(self.fit, [self.fit.design.values[term[0]] for term in self.bendable])

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Each residual that has one before it, and that one."""
        follows = self.sequence.follows
        if np.count_nonzero(follows) < 3:
            raise NotApplicable("too few rows follow one another")
        if self.fit.effects:
            raise NotApplicable("absorbed effects tie the residuals of a group to one another")
        ordered = self.fit.pearson[self.sequence.order]
        return ordered[follows], ordered[:-1][follows[1:]]


def run_residual_tests(fit: Fit, sequence: Sequence) -> dict[str, Result]:
    results, residuals = {}, _Residuals(fit, sequence)
    for name, (test, need) in TESTS.items():
        try:
            if not fit.offers(need):
                raise NotApplicable(f"it needs {need}, which this model does not have")
            if fit.deviance == 0:
                raise NotApplicable("the model fits exactly")
            results[name] = test(fit, residuals)
        except NotApplicable as reason:
            results[name] = {"statistic": None, "p": None, "reason": str(reason)}
    return results | fit.own_tests()


def _reset(fit: Fit, residuals: _Residuals) -> Result:
    explained, df = _explained(residuals.powers.gram, residuals.powers.products[:2], 1e-16)
    spare = fit.df_resid - df
    if not df or spare < 1:
        raise NotApplicable("the model already holds every power of its fitted values")
    statistic = explained / df / (max(fit.deviance - explained, 1e-16 * fit.deviance) / spare)
    return {"statistic": statistic, "p": float(special.fdtrc(df, spare, statistic)), "size": explained / fit.deviance}


def _curvature(fit: Fit, residuals: _Residuals) -> Result:
    """The strongest of the score tests for one added square, robust to unequal variance, with Bonferroni's p.

    RESET misses a bend in a predictor that moves the fitted values little.
    """
    names = ["the fitted values"] * 2 + list(map(term_name, residuals.bendable))
    _, lengths, products, spreads = residuals.powers
    scores, usable = products**2, np.flatnonzero(lengths > 1e-16)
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


def _explained(gram: np.ndarray, products: np.ndarray, negligible: float) -> tuple[float, int]:
    """The sum of squares that some columns explain, and their rank."""
    variances, axes = np.linalg.eigh(gram)
    real = variances > max(negligible, 1e-13 * variances[-1])
    return float(((products @ axes[:, real]) ** 2 / variances[real]).sum()), int(real.sum())


def _breusch_pagan(fit: Fit, _: _Residuals) -> Result:
    return _variance_regression(fit, *variance_on_basis(fit))


def _white(fit: Fit, _: _Residuals) -> Result:
    width = math.comb(basis_with_constant(fit) + 1, 2)
    if width > _MOST_CROSS_PRODUCTS or fit.n * width**2 > _AUXILIARY_WORK:
        raise NotApplicable(f"its {width:,} squares and cross products are too many")
    moments = variance_moments(fit)
    explained, df = _explained(moments[:-1, :-1], moments[-1, :-1], 1e-10 * fit.n)
    return _variance_regression(fit, explained, df, float(moments[-1, -1]))


def _variance_regression(fit: Fit, explained: float, df: int, total: float) -> Result:
    """n R² of the squared residuals."""
    if not df:
        raise NotApplicable("the model has no predictors")
    if df >= fit.n - 1 or total < 1e-20:
        raise NotApplicable("there are too few rows for its auxiliary regression")
    share = explained / total
    return _lagrange(fit.n * share, df) | {"df": df, "size": max(share - df / (fit.n - 1), 0.0)}


def _lagrange(statistic: float, df: int) -> Result:
    return {"statistic": float(statistic), "p": float(special.chdtrc(df, statistic))}


def _jarque_bera(fit: Fit, _: _Residuals) -> Result:
    return jarque_bera((fit.pearson - fit.pearson.mean()) / (fit.pearson.std() or np.nan))._asdict()


def _shapiro_wilk(fit: Fit, _: _Residuals) -> Result:
    if not FEWEST_ROWS <= fit.n <= MOST_ROWS:
        raise NotApplicable(f"it is defined for {FEWEST_ROWS} to {MOST_ROWS:,} rows")
    statistic, p = shapiro_wilk(fit.pearson / np.sqrt(fit.dispersion))
    return {"statistic": statistic, "p": p}


def _durbin_watson(fit: Fit, residuals: _Residuals) -> Result:
    steps = np.subtract(*residuals.pairs)
    return {"statistic": float(steps @ steps) / fit.deviance}


def _breusch_godfrey(fit: Fit, residuals: _Residuals) -> Result:
    (current, previous), sequence, lagged = residuals.pairs, residuals.sequence, np.zeros(fit.n)
    lagged[sequence.order[sequence.follows]] = previous
    lagged /= np.sqrt(lagged @ lagged) or 1
    lagged -= fit.basis.q @ (lagged @ fit.basis.q)
    if not (length := lagged @ lagged) > 1e-16 or fit.n - fit.k < 2:
        raise NotApplicable("there are too few rows for its auxiliary regression")
    explained = (lagged @ fit.pearson) ** 2 / length
    return _lagrange(fit.n * explained / fit.deviance, 1) | {"size": _correlation(current, previous)}


def _arch(_: Fit, residuals: _Residuals) -> Result:
    current, previous = residuals.pairs
    correlation = _correlation(current**2, previous**2)
    return _lagrange(len(current) * correlation**2, 1) | {"size": correlation}


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    first, second = ((values - values.mean()) / (np.ptp(values) or 1) for values in (first, second))
    lengths = np.sqrt(first @ first) * np.sqrt(second @ second)
    return float(first @ second / lengths) if lengths else 0.0


TESTS: dict[str, tuple[Callable[[Fit, _Residuals], Result], Offer]] = {  # each with what it needs of a fit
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
