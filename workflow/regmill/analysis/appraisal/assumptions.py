"""What only some estimators and kinds of error assume."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regmill.analysis.appraisal.examination import FEW_CLUSTERS, Examination
from regmill.analysis.appraisal.trial import Sign, Trial
from regmill.analysis.robustness import MOST_READ_LEVELS
from regmill.config.formula import term_key
from regmill.estimators.basis import leverages
from regmill.estimators.design import is_dummy
from regmill.estimators.fit import Numbers
from regmill.estimators.groups import partition_of
from regmill.records.findings import Case, Finding, Grade, Remedy, Topic, finding, step

WEAK_F = 10  # Staiger and Stock's rule
_FEWEST_EFFECTIVE = 5
_NEAR_ONE = 0.99
_LONG_PANEL = 30
_PILE = 0.15  # of the rows


def own_assumptions(trial: Trial, numbers: Numbers) -> Iterator[Finding]:
    for check in (_pile, _clusters, _instruments, _dynamic_panel, _variance_parameters):
        yield from check(trial, numbers)


def _found_if(condition: bool) -> Grade:
    return Grade.FOUND if condition else Grade.ABSENT


def _pile(trial: Trial, _: Numbers) -> Iterator[Finding]:
    outcome = trial.fit.design.outcome
    if trial.spec.estimator == "gaussian" and outcome.min() == 0 and not is_dummy(outcome):
        share = float(np.mean(outcome == 0))
        yield from [finding(Topic.PILE_AT_ZERO, Grade.NOTED, size=share)] if share > _PILE else []


def _clusters(trial: Trial, numbers: Numbers) -> Iterator[Finding]:
    if not (count := numbers.get("clusters")):
        return
    if count < FEW_CLUSTERS:
        yield finding(Topic.FEW_CLUSTERS, Grade.FOUND, clusters=count)
        return
    # Carter, Schnepel and Steigerwald's effective number, which is small where few clusters are treated.
    design, basis = trial.fit.design, trial.basis
    clusters, effective = partition_of(min(trial.fit.model.errors.clusters, key=np.max)), []
    # No cluster's share is above its leverage.
    if clusters.sums(leverages(basis.q)).max() * _FEWEST_EFFECTIVE <= 1:
        return
    read = [own for own in design.term_columns if len(own) < MOST_READ_LEVELS]
    for at in [at for own in read for at in own][: 2 * MOST_READ_LEVELS]:
        shares = clusters.sums(np.square(basis.q @ basis.t[at]))
        effective.append((float(shares.sum() ** 2 / (shares @ shares)), design.coefficients[at].name))
    least, name = min(effective, default=(count, ""))
    if least < _FEWEST_EFFECTIVE:
        yield finding(Topic.FEW_CLUSTERS, Grade.FOUND, Case.UNEVEN, clusters=count, effective=least, name=name)


def _instruments(trial: Trial, numbers: Numbers) -> Iterator[Finding]:
    if not (stages := numbers.get("first_stage")):
        return
    names = {one.key: one.name for one in trial.fit.design.coefficients}
    known = {key: stage["f"] for key, stage in stages.items() if stage["f"] is not None}
    f, key = min(((f, key) for key, f in known.items()), default=(None, ""))
    joint = numbers.get("cragg_donald")
    if len(stages) > 1 and joint is not None and joint < WEAK_F <= (f or 0):
        yield finding(Topic.WEAK_INSTRUMENTS, Grade.FOUND, Case.JOINT, f=joint)
        return
    if f is not None:
        yield finding(Topic.WEAK_INSTRUMENTS, _found_if(f < WEAK_F), f=f, name=names[key])
    if f is None or f < WEAK_F:  # the other tests need strong instruments
        return
    sargan, hausman = numbers["tests"]["sargan"], numbers["tests"]["wu_hausman"]
    if (p := sargan.get("robust_p", sargan["p"])) is None or np.isnan(p):
        yield finding(Topic.INVALID_INSTRUMENTS, Grade.NOTED, Case.UNTESTED)
    else:
        yield finding(Topic.INVALID_INSTRUMENTS, Sign(p).grade(0.01, 0), p=p)
    if hausman["p"] is not None:
        yield finding(Topic.ENDOGENEITY, Grade.NOTED if hausman["p"] < 0.05 else Grade.ABSENT, p=hausman["p"])


def _dynamic_panel(trial: Trial, _: Numbers) -> Iterator[Finding]:
    layout = trial.layout
    if layout.unit and layout.groups is not None and trial.has_effects_of(layout.unit) and trial.outcome_lags:
        periods = round(trial.n / (int(layout.groups.max()) + 1))
        if periods < _LONG_PANEL:
            yield finding(Topic.SHORT_DYNAMIC_PANEL, Grade.FOUND, periods=periods)


def _variance_parameters(trial: Trial, numbers: Numbers) -> Iterator[Finding]:
    persistence = numbers.get("persistence")
    if persistence is not None:
        grade = _found_if(persistence >= _NEAR_ONE)
        yield finding(Topic.PERSISTENT_VARIANCE, grade, size=persistence, half_life=numbers["half_life"])
        if zero := [name for name, term in numbers["variance"].items() if term["estimate"] == 0]:
            yield finding(Topic.VARIANCE_ON_BOUNDARY, Grade.FOUND, Case.EMPTY, names=zero)
    elif trial.formula.random:
        yield finding(Topic.VARIANCE_ON_BOUNDARY, _found_if(numbers["boundary"]))


def simplify_random_effects(exam: Examination, numbers: Numbers) -> None:
    """Takes out effects until none is on the boundary: first those without variance, then the last slope."""
    trial = exam.trial
    while trial.formula.random and numbers["boundary"]:
        kept = []
        for one in trial.formula.random:
            varies = any(effect["sd"] > 0 for effect in numbers["random"][term_key(one.group)].values())
            kept += [one] if varies else []
        if len(kept) == len(trial.formula.random):
            widest = max(kept, key=lambda one: len(one.terms))
            narrower = [replace(widest, terms=widest.terms[:-1])] if len(widest.terms) + widest.intercept > 1 else []
            kept = [one for one in kept if one is not widest] + narrower
        settings = {} if kept else {"estimator": "gaussian", "reml": False}
        if (simpler := trial.changed(replace(trial.formula, random=tuple(kept)), None, **settings)) is None:
            return
        trial, numbers = simpler, simpler.fit.measures()
    if trial is not exam.trial:
        exam.follow((step(Remedy.SIMPLIFY_RANDOM), trial))
