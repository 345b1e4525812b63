"""Maximum likelihood for logit and probit, and the separation that leaves it without an answer."""

import gc
import warnings
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM

from regmill.config.formula import term_name
from regmill.problems import Problem, listing
from regmill.stats.basis import standardise
from regmill.stats.design import Design

_LINKS = {"logit": families.links.Logit, "probit": families.links.Probit}
_LEAST_INFORMATION = 1e-7


@dataclass(frozen=True)
class Optimum:
    coefficients: np.ndarray
    loglik: float
    converged: bool
    doubtful: bool  # not converged, or flat in some direction, as separation leaves it


class _Binomial(families.Binomial):
    def weights(self, mu: np.ndarray) -> np.ndarray:
        """Each step of statsmodels' fit asks for these, and leaves a copy of the design behind in a reference cycle."""
        if len(mu) > 5000:
            gc.collect()
        return super().weights(mu)


def probability(family: str, linear: np.ndarray) -> np.ndarray:
    return special.expit(linear) if family == "logit" else special.ndtr(linear)


def log_probability(family: str, linear: np.ndarray) -> np.ndarray:
    return special.log_expit(linear) if family == "logit" else special.log_ndtr(linear)


def log_density(family: str, linear: np.ndarray) -> np.ndarray:
    """The log of the probability's slope."""
    if family == "logit":
        return special.log_expit(linear) + special.log_expit(-linear)
    return -(linear**2 + np.log(2 * np.pi)) / 2


def information(family: str, linear: np.ndarray) -> np.ndarray:
    """Each row's expected information, in logs so that a near-certain row gives 0 rather than 0/0."""
    return np.exp(2 * log_density(family, linear) - log_probability(family, linear) - log_probability(family, -linear))


def maximise(
    family: str, outcome: np.ndarray, q: np.ndarray, weights: np.ndarray | None, start: np.ndarray | None = None
) -> Optimum:
    """`q` has (nearly) orthonormal columns. Scaling them to unit variance makes the tolerance absolute."""
    scale = np.sqrt(len(q))
    model = GLM(outcome, q * scale, _Binomial(_LINKS[family]()), var_weights=weights, hasconst=False)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about separation, which is judged below
        result = model.fit(
            None if start is None else start / scale, maxiter=60, tol=1e-12, rtol=1e-12, tol_criterion="params"
        )
    linear = model.exog @ result.params
    rooted = q * np.sqrt(information(family, linear))[:, None]
    flat = np.linalg.eigvalsh(rooted.T @ rooted)[0] < _LEAST_INFORMATION
    steps = result.fit_history["params"]
    moving = np.abs(steps[-1] - steps[-2]).max() > 1e-8 * (1 + np.abs(steps[-1]).max())
    loglik = log_likelihood(family, outcome, linear, weights)
    return Optimum(result.params * scale, loglik, not moving, bool(flat or moving))


def log_likelihood(family: str, outcome: np.ndarray, linear: np.ndarray, weights: np.ndarray | None) -> float:
    each = log_probability(family, (2 * outcome - 1) * linear)
    return float(each.sum() if weights is None else weights @ each)


def refuse_separation(design: Design) -> None:
    columns = standardise(design.matrix, None, design.formula.intercept)[0] * np.sqrt(len(design.matrix))
    signed = columns * (2 * design.outcome - 1)[:, None]

    def separate(terms: list[int]) -> bool:
        used = [0] * design.formula.intercept + [column for term in terms for column in design.term_columns[term]]
        if not used:
            return False
        rows = np.unique(signed[:, used], axis=0)
        best = optimize.linprog(-rows.sum(axis=0), A_ub=-rows, b_ub=np.zeros(len(rows)), bounds=(-1, 1))
        return bool(best.success and -best.fun > 1e-5)

    terms = list(range(len(design.formula.terms)))
    if not separate(terms):
        return
    for term in reversed(terms.copy()):
        if separate(fewer := [other for other in terms if other != term]):
            terms = fewer
    names = listing(term_name(design.formula.terms[term]) for term in terms)
    raise Problem(
        f"separation: {names} predicts the outcome perfectly in some rows, so no finite estimate exists. "
        "Take it out, merge its rare levels, or filter those rows out."
    )
