"""Whether the rows can tell the terms apart, and carry them all."""

from collections.abc import Iterator

import numpy as np

from regmill.analysis.appraisal.assumptions import WEAK_F
from regmill.analysis.appraisal.trial import Trial
from regmill.config.expression import stored_names
from regmill.config.formula import Term, names_in, term_key
from regmill.estimators.fit import Numbers
from regmill.records.findings import Case, Finding, Grade, Topic, finding

_MOST_VIF, _ROWS_EACH = 10, 5
_IDLE = 0.05
_CONTROL_LEVELS = 6  # a factor with so many is there to be held fixed
_LITTLE_WITHIN, _LEAST_WITHIN = 0.1, 0.01


def look_at_terms(trial: Trial, numbers: Numbers) -> Iterator[Finding]:
    design = trial.fit.design
    columns = dict(zip(trial.formula.terms, design.term_columns, strict=True))
    controls = [term for term in columns if _is_control(trial, term)]
    read = {term: own for term, own in columns.items() if term not in controls}
    yield from _collinearity(trial, numbers, read, bool(controls))
    dummies = sum(len(columns[term]) for term in controls) if read else 0
    k, outcome = trial.fit.k - dummies, design.outcome
    if trial.fit.df_resid + k < _ROWS_EACH * k:
        yield finding(Topic.FEW_ROWS, Grade.FOUND, k=trial.fit.k + trial.fit.absorbed, n=trial.n)
    elif trial.fit.kind.outcome == "binary" and (
        events := int(min(outcome.sum(), trial.n - outcome.sum()))
    ) < _ROWS_EACH * (k - 1):
        yield finding(Topic.FEW_EVENTS, Grade.FOUND, k=k - 1, n=events)
    # A term that an interaction contains stays whatever it adds.
    outer = [term for term in columns if not any(set(term) < set(other) for other in columns)]
    tested = {term: p for term in outer if (p := numbers["anova"][term_key(term)]["p"]) is not None}
    if idle := [_name(term) for term, p in tested.items() if p > _IDLE]:
        yield finding(Topic.IDLE_TERMS, Grade.NOTED, along=idle, level=_IDLE)
    elif len(tested) == len(outer):
        yield finding(Topic.IDLE_TERMS, Grade.ABSENT, Case.PLAIN if outer else Case.EMPTY, level=_IDLE)


def _name(term: Term) -> str:
    return ":".join(factor.written for factor in term)


def _is_control(trial: Trial, term: Term) -> bool:
    levels, layout = trial.fit.design.levels, trial.layout
    if not all(factor in levels for factor in term):
        return False
    named = {layout.group, layout.time, *trial.spec.se.clusters} & set(names_in(term))
    return bool(named) or any(len(levels[factor]) >= _CONTROL_LEVELS for factor in term)


def _collinearity(trial: Trial, numbers: Numbers, read: dict[Term, list[int]], has_controls: bool) -> Iterator[Finding]:
    """Dummies that are held fixed count as absorbed effects do: what they take is variation between groups."""
    # Weak instruments inflate every variance, and have an alarm of their own.
    is_weak = any((stage["f"] or 0) < WEAK_F for stage in numbers.get("first_stage", {}).values())
    if is_weak or not trial.formula.has_constant:
        return
    sources = {
        term: {one for factor in term for name in trial.sources(factor) for one in stored_names(name)} for term in read
    }
    # A square or an interaction repeats its own column by design, and so does a lag.
    apart = [term for term in read if all(sources[term].isdisjoint(sources[other]) for other in read if other != term)]
    inflation = {term: numbers["vif"][term_key(term)] ** (1 / len(read[term])) for term in apart}
    coefficients = trial.fit.design.coefficients
    shares = {coefficients[own[0]].key: term for term, own in read.items() if len(own) == 1 and term in apart}
    within = {term: numbers["within_share"][key] for key, term in shares.items() if "within_share" in numbers}
    if has_controls and read:
        # The inverse of these columns' block of (X'X)⁻¹ is the cross product of what the dummies leave of them.
        wanted, basis = [at for own in read.values() for at in own], trial.fit.basis
        lengths = np.linalg.norm(basis.t[wanted], axis=1)
        turned = np.linalg.pinv(basis.t[wanted] / lengths[:, None])
        left = dict(zip(wanted, np.square(turned).sum(axis=0).tolist(), strict=True))
        for term in apart:
            before, inflation[term] = inflation[term], max(left[at] for at in read[term])
            if len(read[term]) == 1:
                within[term] = within.get(term, 1) * inflation[term] / before
    if high := [term for term, value in inflation.items() if value > _MOST_VIF]:
        yield finding(Topic.COLLINEARITY, Grade.FOUND, along=list(map(_name, high)), vif=float(max(inflation.values())))
    elif len(inflation) > 1:
        yield finding(Topic.COLLINEARITY, Grade.ABSENT, vif=float(max(inflation.values())))
    if within and (share := min(within.values())) < _LITTLE_WITHIN:
        grade = Grade.FOUND if share < _LEAST_WITHIN else Grade.NOTED
        yield finding(
            Topic.LITTLE_WITHIN_VARIATION, grade, along=[_name(min(within, key=within.__getitem__))], size=float(share)
        )
