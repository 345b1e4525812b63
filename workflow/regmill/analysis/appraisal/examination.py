"""The residuals in a statistician's order. Each fault of the mean is mended before the next check is made."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec import structs

from regmill.analysis.appraisal import dynamics, omissions
from regmill.analysis.appraisal.curves import allow_for_curve, look_for_curve
from regmill.analysis.appraisal.dependence import (
    Dependence,
    innovations,
    look_for_dependence,
    look_for_varying_slope,
    newey_west_lags,
)
from regmill.analysis.appraisal.lead import Lead, Mend
from regmill.analysis.appraisal.spread import look_at_spread
from regmill.analysis.appraisal.trial import Sign, Trial
from regmill.config.estimators import Offer
from regmill.config.formula import names_in
from regmill.estimators.covariance import FULL_LEVERAGE
from regmill.records.findings import Case, Finding, Grade, Remedy, Step, Topic, finding, step
from regmill.records.models import ModelSpec, StandardErrors

FEW_CLUSTERS = 20
_MOST_MENDS, _MOST_LAG_MENDS = 6, 3
_MOST_GARCH_ROWS = 20_000
_ROWS_PER_COEFFICIENT = 3  # that a mended model has to keep
_CHECKS_OF_THE_MEAN = (
    look_for_curve,
    omissions.look_for_trend,
    omissions.look_for_season,
    omissions.look_for_period_effects,
    omissions.look_for_group_effect,
    dynamics.look_for_missing_lags,
    look_for_varying_slope,
)
_MOVES_SLOPES = (Topic.TREND, Topic.SEASON, Topic.PERIOD_EFFECTS, Topic.GROUP_EFFECT)


@dataclass
class Examination:
    trial: Trial  # with the mends of its mean so far
    findings: list[Finding] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    left: list[Topic] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)  # changes to the spec that leave the residuals alone

    @property
    def faults(self) -> set[Topic]:
        return {one.topic for one in self.findings if one.grade == Grade.FOUND}

    @property
    def burden(self) -> int:
        """How much has to be done or borne. A spline counts twice, and a curve that stays three times."""
        splines = sum(one.remedy == Remedy.ADD_SPLINE for one in self.steps)
        uneven = any(one.topic == Topic.HETEROSKEDASTICITY and one.grade != Grade.ABSENT for one in self.findings)
        return len(self.steps) + len(self.left) + splines + 2 * (Topic.CURVATURE in self.left) + uneven

    @property
    def spec(self) -> ModelSpec:
        return structs.replace(self.trial.spec, **self.settings)

    def follow(self, mend: Mend) -> bool:
        taken, trial = mend
        if trial is None or trial.n < _ROWS_PER_COEFFICIENT * trial.fit.k:
            return False
        self.trial = trial
        self.steps.append(taken)
        return True

    def advise(self, taken: Step, **settings: Any) -> None:
        self.steps.append(taken)
        self.settings |= settings


def examine(trial: Trial) -> Examination:
    exam = Examination(trial)
    _mend_mean(exam)
    if root := dynamics.look_for_unit_root(trial, exam.trial):
        # A series that wanders seems to have trends and curves, so those are looked for again in its changes.
        related = look_for_dependence(trial).findings
        exam = Examination(trial, [root, *(one for one in related if one.grade == Grade.FOUND)])
        if exam.follow(dynamics.difference(trial)):
            _mend_mean(exam)
        else:
            exam.left.append(Topic.UNIT_ROOT)
    dependence = _mend_dependence(exam)
    _overdispersion(exam)
    exam.findings += look_at_spread(exam.trial, innovations(exam.trial, dependence))
    _mend_variance(exam)
    exam.findings = _without_repeats(exam.findings)
    return exam


def _without_repeats(findings: list[Finding]) -> list[Finding]:
    """A fault that was mended is absent afterwards, which is no news."""
    faults, seen, kept = {one.topic for one in findings if one.grade == Grade.FOUND}, set(), []
    for one in findings:
        key = (one.topic, one.case, str(one.values.get("along")))
        if (one.grade in (Grade.FOUND, Grade.NOTED) or one.topic not in faults) and key not in seen:
            seen.add(key)
            kept.append(one)
    return kept


def _mend_mean(exam: Examination) -> None:
    for made in range(_MOST_MENDS + 1):
        leads = [lead for check in _CHECKS_OF_THE_MEAN if (lead := check(exam.trial))]
        found = sorted((one for one in leads if one.finding.grade == Grade.FOUND), key=lambda lead: -lead.share)
        if made == _MOST_MENDS or not any(_follow_lead(exam, lead) for lead in found):
            break
    exam.findings += [lead.finding for lead in leads]
    exam.left += [lead.finding.topic for lead in found]
    if Topic.CURVATURE in exam.left:
        allow_for_curve(exam.trial)


def _follow_lead(exam: Examination, lead: Lead) -> bool:
    before = exam.trial
    if not any(map(exam.follow, lead.mends())):
        return False
    exam.findings.append(lead.finding)
    if lead.finding.topic in _MOVES_SLOPES:
        exam.findings += _moved_slope(lead.finding.topic, before, exam.trial)
    # A later mend can take the place of an earlier one, as a spline does of a square.
    text = exam.trial.formula.text
    exam.steps = [one for one in exam.steps if all(x in text for x in str(one.values.get("added", "")).split(" + "))]
    return True


def _moved_slope(topic: Topic, before: Trial, after: Trial) -> list[Finding]:
    """The coefficient that a mend moves most, if that is by more than its error."""
    old, new = before.fit, after.fit
    later = dict(zip((one.key for one in new.design.coefficients), new.estimate.coefficients.tolist(), strict=True))
    read = [name for factor in before.formula.factors for name in before.sources(factor)]
    given = (factor for factor in before.formula.factors if factor in before.given.factors)
    plain = {factor.written for factor in given if all(read.count(name) == 1 for name in before.sources(factor))}
    moves = [
        (abs(later[one.key] - estimate) / error, one.name, estimate, later[one.key])
        for one, estimate, error in zip(
            old.design.coefficients, old.estimate.coefficients.tolist(), old.classical_errors, strict=True
        )
        if one.parts and one.key in later and error > 0 and one.parts[0].factor in plain
    ]
    shift, name, first, then = max(moves, default=(0, "", 0, 0))
    return [finding(topic, Grade.NOTED, Case.MOVES_SLOPE, name=name, before=first, after=then)] if shift > 1 else []


def _mend_dependence(exam: Examination) -> Dependence:
    dependence = look_for_dependence(exam.trial)
    exam.findings += dependence.findings
    trial, layout = exam.trial, exam.trial.layout
    if not dependence.found:
        return dependence
    if layout.is_series and (trial.outcome_lags or "hac" not in trial.fit.kind.errors):
        for _ in range(_MOST_LAG_MENDS):
            if not exam.follow(dynamics.add_lags(exam.trial, dependence.lag)):
                break
            if not (dependence := look_for_dependence(exam.trial)).found:
                return dependence
    elif layout.is_series:
        lags = newey_west_lags(trial.n, dependence.persistence, dependence.lag)
        exam.advise(step(Remedy.NEWEY_WEST, lags=lags), se=StandardErrors("hac", lags=lags, order=layout.order))
        return dependence
    elif not trial.outcome_lags and _cluster(exam):
        return dependence
    exam.left += [one.topic for one in dependence.findings]
    return dependence


def _cluster(exam: Examination) -> bool:
    trial, name, groups = exam.trial, exam.trial.layout.group, exam.trial.layout.groups
    cuts_across = any(names_in(one.group) != [name] for one in trial.formula.random)
    if groups is None or not name or cuts_across or "cluster" not in trial.fit.kind.errors:
        return False
    count = int(groups.max()) + 1
    if count < omissions.FEWEST_CLUSTERS and trial.layout.unit and "hac" in trial.fit.kind.errors:
        lags = newey_west_lags(trial.n // count, trial.layout.persistence(trial.residuals), 1)
        exam.advise(step(Remedy.NEWEY_WEST, lags=lags), se=StandardErrors("hac", lags=lags, order=trial.layout.order))
    else:
        taken = step(Remedy.CLUSTER_FEW if count < FEW_CLUSTERS else Remedy.CLUSTER, column=name, clusters=count)
        exam.advise(taken, se=StandardErrors("cluster", clusters=[name, *trial.spec.se.clusters][:2]))
    return True


def _overdispersion(exam: Examination) -> None:
    trial = exam.trial
    if trial.spec.estimator != "poisson" or (test := trial.fit.own_tests()["overdispersion"])["p"] is None:
        return
    sign, case = Sign(test["p"], test["size"]), Case.PLAIN
    # A few far counts inflate that test's own error, and Pearson's statistic shows them.
    if sign.size > 2 and trial.variation > trial.fit.df_resid + 6 * np.sqrt(2 * trial.n + (1 / trial.fit.fitted).sum()):
        sign = Sign(min(sign.p, 1e-4), sign.size)
    grade = sign.grade(0.01, 1.2)
    if grade == Grade.FOUND and trial.spec.se.kind != "classical":
        grade = Grade.COVERED
    elif sign.p > 0.999 and sign.size < 0.8:
        grade, case = Grade.NOTED, Case.UNDER
    exam.findings.append(finding(Topic.OVERDISPERSION, grade, case, p=sign.p, size=sign.size))
    if grade == Grade.FOUND and not exam.settings:
        counts = None if trial.formula.absorbed else trial.changed(estimator="negbin")
        if counts and not examine(counts).faults - set(exam.left):
            exam.advise(step(Remedy.NEGATIVE_BINOMIAL), estimator="negbin")
        else:
            _robust_errors(exam)


def _robust_errors(exam: Examination) -> bool:
    fit = exam.trial.fit
    if exam.spec.se.kind != "classical":
        return True
    # HC3 needs leverages below 1, and absorbed effects make them dear.
    usable = fit.offers(Offer.SUM_OF_SQUARES) and not fit.effects and fit.leverage.max() < FULL_LEVERAGE
    kinds = [kind for kind in ("HC3", "HC1", "HC0")[not usable :] if kind in fit.kind.errors]
    if not kinds:
        return _cluster(exam)
    exam.advise(step(Remedy.ROBUST_ERRORS, kind=kinds[0]), se=StandardErrors(kinds[0]))
    return True


def _mend_variance(exam: Examination) -> None:
    trial, faults = exam.trial, exam.faults
    is_garch = "variance" in trial.fit.kind.reads
    if Topic.VOLATILITY_CLUSTERING in faults:
        takes_garch = is_garch or (
            trial.spec.estimator == "gaussian" and not (trial.formula.absorbed or trial.spec.weights)
        )
        lags = (trial.spec.garch[0] + 1, 1) if is_garch and trial.spec.garch[1] else (1, 1)
        settings = {"estimator": "garch", "garch": lags, "order": trial.layout.order, "se": StandardErrors("HC0")}
        if takes_garch and exam.spec.se.kind not in ("hac", "cluster") and _can_fit(trial, settings):
            exam.advise(step(Remedy.MORE_ARCH_LAGS if is_garch else Remedy.GARCH), **settings)
        else:
            _robust_errors(exam)
            exam.left.append(Topic.VOLATILITY_CLUSTERING)
    if Topic.HETEROSKEDASTICITY in faults and ("limits" in trial.fit.kind.reads or not _robust_errors(exam)):
        exam.left.append(Topic.HETEROSKEDASTICITY)
    if Topic.NON_NORMALITY in faults:
        if is_garch:
            _robust_errors(exam)
        exam.left.append(Topic.NON_NORMALITY)


def _can_fit(trial: Trial, settings: dict[str, Any]) -> bool:
    """GARCH is refused where it finds no spells, which in a long series that has them it does not."""
    return trial.n > _MOST_GARCH_ROWS or trial.changed(**settings) is not None
