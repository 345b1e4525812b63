"""Whether the mean bends, along what, and the simplest term that follows it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from regmill.analysis.appraisal.lead import LEAST_SHARE, Lead, Mend
from regmill.analysis.appraisal.trial import Sign, Trial, factor_of, inside, standardised
from regmill.config.expression import Node
from regmill.config.formula import Term, term_name
from regmill.records.findings import Case, Grade, Remedy, Topic, finding, step

_LEVEL = 0.01
_LEAST_BINARY_SHARE = 0.002  # most of a 0/1 outcome's variation is beyond any model
_TESTED, _CROSSED = 4, 6  # the strongest bends get the robust test, and the strongest terms are tried in pairs
_SPLINE_DF = 5
_SQUARE, _CUBE, _HINGE, _LOG = range(4)


class _Bend(NamedTuple):
    share: float
    factor: Node | None  # None for the fitted values
    shape: int


def look_for_curve(trial: Trial) -> Lead | None:
    bends = [
        _Bend(float(share), factor, shape)
        for factor in [*filter(trial.is_given, trial.numeric), *([None] if _has_index(trial) else [])]
        for shape, share in enumerate(trial.shares(_shapes(trial, factor)))
        if share > 0
    ]
    if not bends:
        return None
    bends.sort(key=lambda bend: -bend.share)
    # The robust test is never kinder than the classical one, so only strong bends need it.
    strong = [bend for bend in bends[:_TESTED] if bend.share * trial.fit.df_resid > 5] or bends[:1]
    tested = [(trial.test(_column(trial, bend)), bend) for bend in strong]
    tests = max(1.0, len(bends) / 2.5)  # the shapes of one predictor are much alike
    sign = Sign(min(sign.p for sign, _ in tested), max(sign.size for sign, _ in tested)).among(tests)
    grade = sign.grade(_LEVEL, _LEAST_BINARY_SHARE if trial.fit.kind.outcome == "binary" else LEAST_SHARE)
    held = [bend for own, bend in tested if own.p < 0.05] or strong
    named = next((bend for bend in held if bend.factor), None)
    if grade == Grade.FOUND and (pair := _best_pair(trial, 1.2 * named.share if named else 0.4 * sign.size)):
        share, term = pair
        found = finding(
            Topic.CURVATURE, grade, Case.INTERACTION, p=sign.p, size=share, along=[one.written for one in term]
        )
        return Lead(
            found, share, lambda: [(step(Remedy.ADD_INTERACTION, added=term_name(term)), trial.with_terms(term))]
        )
    if grade == Grade.FOUND and not named:
        named = next((bend for bend in bends if bend.factor and trial.test(_column(trial, bend)).p < 0.05), None)
    if named and (factor := named.factor):
        size = named.share if grade == Grade.FOUND else sign.size
        found = finding(Topic.CURVATURE, grade, p=sign.p, size=size, along=[_base(trial, factor).written])
        shares = {bend.shape: bend.share for bend in bends if bend.factor == factor}
        return Lead(found, size, lambda: _straighten(trial, factor, shares))
    case = Case.PLAIN if grade == Grade.ABSENT else Case.ALONG_FIT
    return Lead(finding(Topic.CURVATURE, grade, case, p=sign.p, size=sign.size), sign.size)


def allow_for_curve(trial: Trial) -> None:
    """Takes out of the residuals a bend that no term mends, so that later checks do not find it again."""
    bends = [one for one in map(trial.unexplained, _shapes(trial, None)) if one is not None]
    if bends:
        added = np.linalg.qr(np.column_stack(bends))[0]
        trial.residuals = trial.residuals - added @ (trial.residuals @ added)


def _has_index(trial: Trial) -> bool:
    """Whether the fitted values are exogenous, and more than one predictor in another unit."""
    alone = len(trial.formula.terms) == len(trial.numeric) == 1
    return bool(trial.formula.terms) and not (alone or trial.formula.endogenous)


def _values(trial: Trial, factor: Node | None) -> np.ndarray:
    return trial.fit.design.values[factor] if factor else trial.fit.index


def _shapes(trial: Trial, factor: Node | None) -> np.ndarray:
    """A square and a cube; and a hinge and a log, which a few far rows do not dominate as they do those."""
    values = _values(trial, factor)
    shapes = np.empty((3 + _takes_log(values) if factor else 2, trial.n))
    centred = standardised(values) if trial.formula.has_constant else values / (np.abs(values).max() or 1)
    np.multiply(centred, centred, out=shapes[_SQUARE])
    np.multiply(shapes[_SQUARE], centred, out=shapes[_CUBE])
    if len(shapes) > _HINGE:
        some = centred[:: trial.n // 2000 + 1]
        np.abs(centred - np.partition(some, len(some) // 2)[len(some) // 2], out=shapes[_HINGE])
    if len(shapes) > _LOG:
        np.log(values / values.mean(), out=shapes[_LOG])
    return shapes


def _takes_log(values: np.ndarray) -> bool:
    return bool(0 < 3 * values.min() < values.max())


def _column(trial: Trial, bend: _Bend) -> np.ndarray | None:
    return trial.unexplained(_shapes(trial, bend.factor)[bend.shape])


def _best_pair(trial: Trial, least: float) -> tuple[float, Term] | None:
    """The product of two terms that explains most, if that is more than `least`."""
    design, formula = trial.fit.design, trial.formula
    strength = np.abs(trial.fit.estimate.coefficients) / np.linalg.norm(trial.basis.t, axis=1)
    single = [
        (-strength[columns[0]], at)
        for at, (term, columns) in enumerate(zip(formula.terms, design.term_columns, strict=True))
        if len(term) == len(columns) == 1 and term not in formula.endogenous and design.values[term[0]].ndim == 1
    ]
    factors = [formula.terms[at][0] for at in sorted(at for _, at in sorted(single)[:_CROSSED])]
    factors = [
        one
        for one in factors
        if one == _base(trial, one) and (trial.is_given(one) or trial.sources(one) == {trial.layout.time})
    ]
    centred = {factor: standardised(design.values[factor].astype(float)) for factor in factors}
    pairs = [(a, b) for a, b in combinations(factors, 2) if trial.sources(a).isdisjoint(trial.sources(b))]
    shares = [float(trial.shares((centred[a] * centred[b])[None])[0]) for a, b in pairs]
    if not pairs or max(shares) <= least:
        return None
    a, b = pairs[int(np.argmax(shares))]
    return (max(shares), (a, b)) if trial.test(trial.unexplained(centred[a] * centred[b])).p < _LEVEL else None


def _kin(trial: Trial, factor: Node) -> list[Node]:
    """The forms in which the model has a predictor."""
    return [other for other in trial.formula.factors if trial.sources(other) == trial.sources(factor)]


def _base(trial: Trial, factor: Node) -> Node:
    """The simplest of them."""
    derived = dict(trial.spec.derived)
    return min(_kin(trial, factor), key=lambda other: (other.depth, other.value in derived))


def _straighten(trial: Trial, factor: Node, shares: dict[int, float]) -> Iterator[Mend]:
    formula = trial.formula
    kin, base = _kin(trial, factor), _base(trial, factor)
    stays = base in trial.lagged_outcomes
    if len(kin) == 1 and factor.kind == "name" and not stays and _log_gain(trial, factor) > 0.8 * max(shares.values()):
        logged = factor_of(f"log({factor})")
        terms = tuple(tuple(logged if one == factor else one for one in term) for term in formula.terms)
        yield (
            step(Remedy.LOG_PREDICTOR, old=str(factor), added=str(logged)),
            trial.changed(replace(formula, terms=terms)),
        )
    if len(kin) == 1 and shares.get(_SQUARE, 0) > 0.5 * max(shares.values()):
        square = factor_of(f"I({inside(factor)}**2)")
        yield step(Remedy.ADD_POWER, added=str(square)), trial.with_terms(square)
    if not stays and not any(len(term) > 1 and set(term) & set(kin) for term in formula.terms):
        for df in (_SPLINE_DF, 3):  # ties can make knots coincide
            spline = factor_of(f"ns({base}, {df})")
            terms = tuple((spline,) if term == (base,) else term for term in formula.terms)
            terms = tuple(term for term in terms if term[0] not in kin)
            yield (
                step(Remedy.ADD_SPLINE, old=str(base), added=str(spline)),
                trial.changed(replace(formula, terms=terms)),
            )
    powers = [power for n in (2, 3) if (power := factor_of(f"I({inside(base)}**{n})")) not in kin]
    for added in (powers, powers[-1:]) if powers else ():
        yield step(Remedy.ADD_POWER, added=" + ".join(map(str, added))), trial.with_terms(*added)


def _log_gain(trial: Trial, factor: Node) -> float:
    """The share that a predictor's log explains in its place: what the log adds, less what the predictor then does."""
    values = _values(trial, factor)
    if not _takes_log(values) or (added := trial.unexplained(logs := np.log(values / values.mean()))) is None:
        return 0.0
    at = trial.fit.design.term_columns[trial.formula.terms.index((factor,))][0]
    logs, direction = logs * trial.root, trial.basis.t[at]
    overlap = direction @ (logs @ trial.basis.q) / (added @ logs)
    slope = trial.fit.estimate.coefficients[at] - overlap * (added @ trial.residuals)
    return trial.share(added) - float(slope**2 / (direction @ direction + overlap**2) / trial.variation)
