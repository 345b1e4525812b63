"""The registry of estimators: what each one reads and offers. It is light, as configs are checked without numpy."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Literal

from regmill.config.formula import Formula


class Offer(StrEnum):
    """What a fit can give. Each test, figure and verdict names those that it needs."""

    INFERENCE = "standard errors"
    SUM_OF_SQUARES = "a sum of squares"  # the fit is a projection, so leaving rows out has a closed form
    INFLUENCE = "leverage"  # and what follows from it: Cook's distance, added variables, score tests
    NORMAL_RESIDUALS = "residuals that should be normal"
    REFITS = "fits without some rows"
    LINK = "a link"  # the mean is not the linear predictor, so marginal effects differ from coefficients


@dataclass(frozen=True)
class Kind:
    label: str
    code: str  # the subclass of Fit, as module.Class under regmill.estimators
    offers: frozenset[Offer]
    outcome: Literal["number", "binary", "count", "positive"] = "number"
    measure: Literal["density", "binomial", "count", "censored"] | None = "density"  # of its likelihood
    errors: tuple[str, ...] = ("classical", "HC0", "HC1", "HC2", "HC3", "cluster", "hac")
    reads: tuple[str, ...] = ("weights",)  # also offset, absorbed, instruments, random, limits, variance, penalty
    statistic: Literal["t", "z"] = "z"
    link: str = ""  # the function of the mean that is linear, where it has a name
    ratio: Literal["odds_ratio", "rate_ratio", "mean_ratio"] | None = None  # the key of exp(coefficient)
    family: str | None = None  # what `family:` says, where that is not its own name

    @property
    def has_scale(self) -> bool:
        """Whether its likelihood has a sigma, which AIC counts only under `aic: r`."""
        return self.measure in ("density", "censored")


_REFITTED = frozenset({Offer.INFERENCE, Offer.REFITS})
_NORMAL = _REFITTED | {Offer.NORMAL_RESIDUALS}
_PROJECTION = _NORMAL | {Offer.SUM_OF_SQUARES, Offer.INFLUENCE}
_GLM = _REFITTED | {Offer.INFLUENCE, Offer.LINK}
_WITHOUT_LEVERAGE = ("classical", "HC0", "HC1", "cluster", "hac")
_OFFSET, _LIMITS = ("weights", "offset"), ("weights", "limits")

ESTIMATORS = {
    "gaussian": Kind(
        "Least squares", "least_squares.LeastSquares", _PROJECTION, reads=("weights", "absorbed"), statistic="t"
    ),
    "logit": Kind("Logit", "binary.Logit", _GLM, "binary", "binomial", reads=_OFFSET, link="logit", ratio="odds_ratio"),
    "probit": Kind("Probit", "binary.Probit", _GLM, "binary", "binomial", reads=_OFFSET, link="probit"),
    "poisson": Kind(
        "Poisson",
        "poisson.Poisson",
        _GLM,
        "count",
        "count",
        reads=(*_OFFSET, "absorbed"),
        link="log",
        ratio="rate_ratio",
    ),
    "quasipoisson": Kind(
        "Quasi-Poisson",
        "poisson.QuasiPoisson",
        _GLM,
        "count",
        None,
        reads=(*_OFFSET, "absorbed"),
        statistic="t",
        link="log",
        ratio="rate_ratio",
    ),
    "negbin": Kind(
        "Negative binomial",
        "negbin.NegativeBinomial",
        _GLM,
        "count",
        "count",
        reads=_OFFSET,
        link="log",
        ratio="rate_ratio",
    ),
    "gamma": Kind(
        "Gamma", "gamma.Gamma", _GLM, "positive", reads=_OFFSET, statistic="t", link="log", ratio="mean_ratio"
    ),
    "censored": Kind(
        "Tobit",
        "limited.Censored",
        _REFITTED | {Offer.LINK},
        measure="censored",
        errors=_WITHOUT_LEVERAGE,
        reads=_LIMITS,
    ),
    "truncated": Kind(
        "Truncated regression", "limited.Truncated", _REFITTED | {Offer.LINK}, errors=_WITHOUT_LEVERAGE, reads=_LIMITS
    ),
    "instrumented": Kind(
        "Two-stage least squares",
        "instrumented.TwoStage",
        _NORMAL,
        measure=None,
        errors=_WITHOUT_LEVERAGE,
        reads=("weights", "absorbed", "instruments"),
        statistic="t",
        family="gaussian",
    ),
    "garch": Kind(
        "GARCH",
        "garch.Garch",
        _NORMAL - {Offer.REFITS},
        errors=("classical", "HC0"),
        reads=("variance",),
        family="gaussian",
    ),
    "mixed": Kind(
        "Linear mixed model",
        "mixed.Mixed",
        _NORMAL,
        errors=("classical", "cluster"),
        reads=("weights", "random"),
        family="gaussian",
    ),
    "penalised": Kind(
        "Penalised least squares",
        "penalty.Penalised",
        frozenset(),
        measure=None,
        errors=("classical",),
        reads=("weights", "penalty"),
        family="gaussian",
    ),
}
FAMILIES = tuple(name for name, kind in ESTIMATORS.items() if kind.family is None)


def parts_of(formula: Formula) -> list[str]:
    """Those of a Kind's `reads` that a formula has."""
    parts = {"offset": formula.offsets, "absorbed": formula.absorbed, "instruments": formula.instruments}
    return [name for name, part in (parts | {"random": formula.random}).items() if part]


@cache
def choose_estimator(family: str, *given: str) -> str:
    """The first of the family's estimators that reads most of what is given."""
    members = [name for name, kind in ESTIMATORS.items() if (kind.family or name) == family]
    return max(members, key=lambda name: len(set(given) & set(ESTIMATORS[name].reads) - {"weights"}))
