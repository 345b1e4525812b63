"""All the findings about a fit, and the one course of action that answers them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from regmill.analysis.appraisal.assumptions import own_assumptions, simplify_random_effects
from regmill.analysis.appraisal.examination import Examination, examine
from regmill.analysis.appraisal.layout import Layout
from regmill.analysis.appraisal.lead import Mend
from regmill.analysis.appraisal.parsimony import look_at_terms
from regmill.analysis.appraisal.sensitivity import gross_row, look_at_influence
from regmill.analysis.appraisal.trial import Trial, factor_of
from regmill.config.estimators import Offer
from regmill.config.yaml_text import name_text, scalar_text
from regmill.estimators.design import is_dummy
from regmill.estimators.fit import Fit, Numbers
from regmill.records.findings import Appraisal, Case, Course, Finding, Grade, Remedy, Topic, finding, step
from regmill.records.models import ModelSpec, StandardErrors

_OF_THE_SCALE = {Topic.CURVATURE, Topic.HETEROSKEDASTICITY, Topic.NON_NORMALITY}  # that another outcome may mend
_SAMPLED_ROWS = 40_000  # so many show any fault that is large enough for an alarm
_FEWEST_SPARE = 4  # degrees of freedom, for the residuals to say anything
_TEXTBOOK_TESTS = {
    Topic.CURVATURE: ("reset",),
    Topic.AUTOCORRELATION: ("breusch_godfrey",),
    Topic.HETEROSKEDASTICITY: ("breusch_pagan", "white"),
    Topic.VOLATILITY_CLUSTERING: ("arch",),
    Topic.NON_NORMALITY: ("jarque_bera",),
}


def appraise(fit: Fit, layout: Layout, groups: str | None, numbers: Numbers, row_names: Any) -> Appraisal:
    """`numbers` are those of the fit and of its diagnosis."""
    if not fit.offers(Offer.INFERENCE):
        return Appraisal([finding(Topic.FIT, Grade.NOTED, Case.PENALISED)])
    if (numbers["r2"] or 0) > 1 - 1e-10 or not fit.deviance:
        return Appraisal([finding(Topic.EXACT_FIT, Grade.FOUND)])
    with np.errstate(all="ignore"):
        return _appraise(Trial(fit, layout), groups, numbers, row_names)


def _appraise(whole: Trial, groups: str | None, numbers: Numbers, row_names: Any) -> Appraisal:
    trial, findings = whole, list[Finding]()
    row = gross_row(whole, numbers, row_names)
    kept = whole.layout.sample(_SAMPLED_ROWS) if whole.n > 2 * _SAMPLED_ROWS else np.ones(whole.n, bool)
    if row is not None:
        kept[row] = False
    if not kept.all() and (part := whole.changed(frame=whole.frame[kept])):
        trial = part
        if row is not None:
            findings.append(finding(Topic.FIT, Grade.NOTED, Case.SET_ASIDE, who=str(row_names[row])))
        if whole.n > 2 * _SAMPLED_ROWS:
            findings.append(finding(Topic.FIT, Grade.NOTED, Case.SAMPLED, n=part.n))
    exam = examine(trial) if whole.fit.df_resid >= _FEWEST_SPARE else Examination(trial)
    findings += [*exam.findings, *_textbook_tests(exam, numbers)]
    if exam.trial.formula != whole.formula:
        findings.append(finding(Topic.FIT, Grade.NOTED, Case.EXPLAINED))
    if Topic.AUTOCORRELATION in exam.faults or Topic.DEPENDENCE_WITHIN_UNITS in exam.faults:
        findings += _if_clustered(whole, numbers, exam)
    exam = min(_on_other_scales(trial, exam, numbers), key=lambda one: one.burden, default=exam)
    if numbers.get("boundary") and exam.trial.formula.random:
        simplify_random_effects(exam, exam.trial.fit.measures())

    @cache
    def mended() -> Fit | None:
        if not exam.steps or trial is not whole:  # the mended model has not seen every row
            return None
        final = exam.trial.changed(None, None, **exam.settings) if exam.settings else exam.trial
        return final.fit if final else None

    findings += [*_measures(whole, numbers), *own_assumptions(whole, numbers)]
    findings += [*look_at_influence(whole, numbers, groups, mended), *look_at_terms(whole, numbers)]
    inputs = [name for name in exam.trial.formula.inputs if name not in whole.formula.inputs]
    settings = [one for one in _settings(exam.spec) if one not in _settings(whole.spec)]
    return Appraisal(findings, Course(exam.steps, settings, list(dict.fromkeys(exam.left)), inputs))


def _on_other_scales(trial: Trial, exam: Examination, numbers: Numbers) -> Iterator[Examination]:
    """One change of the outcome can mend a curve, a funnel and a skew at once."""
    if exam.faults.isdisjoint(_OF_THE_SCALE) or trial.outcome_lags:
        return
    for taken, other in _other_scales(trial, numbers):
        if other:
            found = examine(other)
            found.steps.insert(0, taken)
            mends_something = (exam.faults & _OF_THE_SCALE) - found.faults or set(exam.left) - set(found.left)
            if found.burden < exam.burden + bool(mends_something):
                yield found
            if found.burden == 1:
                return


def _other_scales(trial: Trial, numbers: Numbers) -> Iterator[Mend]:
    formula, outcome, box_cox = trial.formula, trial.fit.design.outcome, numbers["box_cox"]
    if formula.outcome.kind != "name" or trial.fit.design.event or is_dummy(outcome) or outcome.min() < 0:
        return
    if not trial.fit.offers(Offer.NORMAL_RESIDUALS) or "variance" in trial.fit.kind.reads:
        return
    if outcome.min() == 0:
        if trial.spec.estimator == "gaussian" and (outcome % 1 == 0).all() and np.median(outcome) < 20:
            yield step(Remedy.MODEL_COUNTS), trial.changed(estimator="quasipoisson")
        return
    is_skewed = numbers["tests"]["jarque_bera"].get("skewness", 0) > 0.5
    power = box_cox["suggested"] if box_cox["p"] is not None else 0 if is_skewed else 1
    scales = {Remedy.LOG_OUTCOME: "log({})"} if power < 1 else {}
    scales |= {Remedy.ROOT_OUTCOME: "sqrt({})"} if power == 0.5 else {}
    scales |= {Remedy.INVERT_OUTCOME: "I(-(1 / {}))"} if power <= -1 else {}  # the minus keeps the slopes' signs
    for remedy, text in scales.items():
        node = factor_of(text.format(formula.outcome))
        yield step(remedy, outcome=str(node)), trial.changed(replace(formula, outcome=node))


def _textbook_tests(exam: Examination, numbers: Numbers) -> Iterator[Finding]:
    """A reader who sees a usual test reject, beside a calm verdict, needs the reason."""
    for one in exam.findings if exam.trial.formula == exam.trial.given else ():
        if one.grade in (Grade.ABSENT, Grade.DOUBTFUL):
            tests = [(numbers["tests"][name]["p"], name) for name in _TEXTBOOK_TESTS.get(one.topic, ())]
            p, name = min((test for test in tests if test[0] is not None), default=(1, ""))
            if p < 0.01:
                yield finding(one.topic, Grade.NOTED, Case.TEXTBOOK_TEST, test=name, p=p)


def _if_clustered(trial: Trial, numbers: Numbers, exam: Examination) -> Iterator[Finding]:
    clustered = numbers.get("se_if_clustered", {})
    errors = [
        (clustered[one.key] / se, one.name, se, clustered[one.key])
        for one in trial.fit.design.coefficients
        if one.parts and (se := numbers["terms"][one.key]["se"]) and clustered.get(one.key, 0) > 0
    ]
    if errors and exam.spec.se.clusters and exam.trial.formula == trial.formula:
        _, name, before, after = max(errors)
        yield finding(Topic.AUTOCORRELATION, Grade.NOTED, Case.IF_CLUSTERED, name=name, before=before, after=after)


def _measures(trial: Trial, numbers: Numbers) -> Iterator[Finding]:
    if trial.formula.instruments:
        yield finding(Topic.FIT, Grade.NOTED, Case.INSTRUMENTED)
    elif numbers["r2"] is not None:
        yield finding(
            Topic.FIT, Grade.NOTED, Case.PLAIN if trial.formula.has_constant else Case.UNCENTRED, size=numbers["r2"]
        )
    elif numbers.get("pseudo_r2") is not None:
        yield finding(Topic.FIT, Grade.NOTED, Case.DEVIANCE, size=numbers["pseudo_r2"])
    if (numbers["f_p"] or 0) > 0.05:
        yield finding(Topic.FIT, Grade.NOTED, Case.CHANCE, p=numbers["f_p"])


def _settings(spec: ModelSpec) -> list[tuple[str, str]]:
    """The keys of a model that advice can change, as a config writes them."""
    settings = {
        "formula": scalar_text(spec.formula),
        "family": spec.kind.family or spec.estimator,
        "se": _errors(spec.se),
    }
    if any(spec.garch):
        settings["variance"] = f"{{garch: [{spec.garch[0]}, {spec.garch[1]}]}}"
    return list(settings.items())


def _errors(se: StandardErrors) -> str:
    names = list(map(name_text, se.clusters))
    if names:
        return f"{{cluster: {names[0] if len(names) == 1 else '[' + ', '.join(names) + ']'}}}"
    return f"{{hac: {se.lags}}}" if se.kind == "hac" else se.kind
