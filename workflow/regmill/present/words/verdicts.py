"""The four questions of a regression course, answered from a model's diagnostics.

An alarm needs a small p-value and a departure of some size: at large n, trivial departures reject too.
docs/methods.md lists the thresholds, and tests/present/test_verdicts.py measures how often they fire.
"""

import math
from dataclasses import dataclass, field

from regmill.files import Json
from regmill.present.labels import coefficient_label, term_label
from regmill.present.number_text import p_text, prose
from regmill.problems import counted, listing
from regmill.records.datasets import Labels
from regmill.records.models import (
    Fitted,
    Order,
)

_POWERS = {-2.0: "I({}**-2)", -1.0: "I(1/{})", -0.5: "I(1/sqrt({}))", 0.0: "log({})", 0.5: "sqrt({})", 2.0: "I({}**2)"}


@dataclass
class Verdict:
    question: str
    alarms: list[str] = field(default_factory=list)
    concerns: list[str] = field(default_factory=list)  # each with its evidence and its remedy
    remarks: list[str] = field(default_factory=list)
    assessed: bool = True

    @property
    def status(self) -> str:
        return "concern" if self.alarms else "no concern found" if self.assessed else "not assessed"

    def alarm(self, name: str, text: str) -> None:
        self.alarms.append(name)
        self.concerns.append(text)


@dataclass(frozen=True)
class Evidence:
    fit: Fitted
    numbers: Json  # of the fit and of its diagnosis
    labels: Labels
    order: Order
    groups: str | None

    def rejects(self, test: str, level: float, size: float = 0) -> bool:
        result = self.numbers["tests"][test]
        return result["p"] is not None and result["p"] < level and abs(result.get("size", size)) >= size

    def cite(self, **tests: str) -> str:
        results = {name: self.numbers["tests"][test]["p"] for test, name in tests.items()}
        cited = ", ".join(f"{name} {p_text(p)}" for name, p in results.items() if p is not None)
        # A small p-value beside a calm verdict needs its reason.
        sizes = [self.numbers["tests"][test].get("size") for test in tests if self.rejects(test, 0.05)]
        return cited + (f"; share explained {max(sizes):.1%}" if len(tests) > 1 and sizes else "")

    def name(self, key: str) -> str:
        return coefficient_label(next(one for one in self.fit.coefficients if one.key == key), self.labels)


def judge_model(evidence: Evidence) -> list[Verdict]:
    if evidence.fit.model.penalty:
        remark = "A penalised fit has no standard errors to test with. Judge it under evaluations:."
        return [Verdict(question, remarks=[remark], assessed=False) for question in _QUESTIONS]
    if (evidence.numbers["r2"] or 0) > 1 - 1e-10:
        first, *others = (Verdict(question, assessed=False) for question in _QUESTIONS)
        first.alarm(
            "exact_fit", "The model fits all but exactly. Check whether a predictor is the outcome in another form."
        )
        return [first, *others]
    verdicts = [Verdict(question) for question in _QUESTIONS]
    for verdict in verdicts:
        _QUESTIONS[verdict.question](verdict, evidence)
    return verdicts


def _adequate(verdict: Verdict, evidence: Evidence) -> None:
    numbers, cited = evidence.numbers, evidence.cite(reset="RESET", curvature="added squares")
    bends = evidence.rejects("curvature", 0.01, 0.01)
    if bends or (evidence.rejects("reset", 0.005, 0.01) and evidence.rejects("curvature", 0.1)):
        along = numbers["tests"]["curvature"]["term"]
        remedy = "Add a square or a spline, or transform a variable."
        verdict.alarm("curvature", f"The residuals curve along {along} ({cited}). {remedy}{_box_cox(evidence)}")
    elif cited:
        verdict.remarks.append(f"No curvature that matters ({cited}), which does not prove the form right.")
    verdict.assessed = bool(cited) or (numbers["r2"] is not None and not numbers.get("first_stage"))
    if numbers.get("first_stage"):
        verdict.remarks.append("With instruments, R² does not measure the model.")
    elif numbers["r2"] is not None:
        measure = "R²" if evidence.fit.intercept else "uncentred R²"
        verdict.remarks.append(f"The model accounts for {numbers['r2']:.1%} of the variation ({measure}).")
    elif evidence.fit.model.kind.outcome != "binary":
        if numbers.get("pseudo_r2") is not None:
            verdict.remarks.append(f"The predictors account for {numbers['pseudo_r2']:.1%} of the deviance.")
    else:
        verdict.remarks.append(f"McFadden's pseudo-R² is {numbers['pseudo_r2']:.3f}.")
    if (numbers["f_p"] or 0) > 0.05:
        verdict.remarks.append(f"Together the predictors do no better than chance could ({p_text(numbers['f_p'])}).")


def _box_cox(evidence: Evidence) -> str:
    found = evidence.numbers["box_cox"]
    if found["suggested"] in _POWERS:
        outcome = _POWERS[found["suggested"]].format(evidence.fit.outcome.factor)
        return f" Box-Cox (lambda {found['lambda']}) suggests {outcome} as the outcome."
    return f" But {found['reason']}." if "rules out" in found.get("reason", "") else ""


def _valid(verdict: Verdict, evidence: Evidence) -> None:
    if evidence.numbers["tests"]["jarque_bera"]["p"] is None:
        verdict.assessed = False
        verdict.remarks.append(
            "The tests of variance, normality and order need least squares with some residuals left."
        )
    else:
        for check in (_variance, _normality, _independence):
            check(verdict, evidence)
    _clustering(verdict, evidence)
    model = evidence.fit.model
    if (model.estimator, model.se.kind) == ("poisson", "classical") and evidence.rejects("overdispersion", 0.01, 1.2):
        text = f"The counts vary more than Poisson counts do ({evidence.cite(overdispersion='Cameron-Trivedi')}), "
        verdict.alarm("overdispersion", f"{text}so the errors are too small. Use family: negbin, or se: HC1.")
    if weak := [key for key, stage in evidence.numbers.get("first_stage", {}).items() if (stage["f"] or 0) < 10]:
        text = f"The first-stage F is below 10 for {listing(map(evidence.name, weak))}, so the tests are unreliable."
        verdict.alarm("weak_instruments", f"{text} Find stronger instruments.")


def _variance(verdict: Verdict, evidence: Evidence) -> None:
    cited = evidence.cite(breusch_pagan="Breusch-Pagan", white="White")
    uneven = evidence.rejects("breusch_pagan", 0.01, 0.005) or evidence.rejects("white", 0.002, 0.005)
    if uneven and evidence.fit.model.se.kind == "classical":
        verdict.alarm(
            "heteroskedasticity",
            f"The variance is not constant ({cited}). The estimates stay unbiased, but they are inefficient and "
            f"their standard errors are wrong. Use se: HC3, or weights.{_box_cox(evidence)}",
        )
    elif uneven:
        verdict.remarks.append(f"The variance is not constant ({cited}), which the errors allow for.")
    elif cited:
        verdict.remarks.append(f"No change in variance that matters ({cited}).")


def _normality(verdict: Verdict, evidence: Evidence) -> None:
    test, cited = evidence.numbers["tests"]["jarque_bera"], evidence.cite(jarque_bera="Jarque-Bera")
    shape = f"skewness {test['skewness']:.2f}, kurtosis {test['kurtosis']:.1f}, {cited}"
    heavy, skewed = test["kurtosis"] > 4, abs(test["skewness"]) > 0.5
    if evidence.fit.outcome.form == "dummy":
        verdict.remarks.append("A 0/1 outcome cannot have normal errors. family: logit keeps its fit within 0 and 1.")
    elif evidence.rejects("jarque_bera", 0.005) and (heavy or skewed):
        fault = " and ".join(["have heavy tails"] * heavy + ["are skewed"] * skewed)
        harm = "prediction intervals" + (" and p-values" if evidence.numbers["n"] < 100 else ", less so the p-values")
        verdict.alarm(
            "non_normality",
            f"The residuals {fault} ({shape}). That harms {harm}. Look at the outliers, or transform the outcome.",
        )
    else:
        verdict.remarks.append(f"No departure from normal residuals that matters ({shape}).")


def _independence(verdict: Verdict, evidence: Evidence) -> None:
    tests, order, se = evidence.numbers["tests"], evidence.order, evidence.fit.model.se
    if tests["breusch_godfrey"]["p"] is None:
        return
    along = f"by {order.time}" if order.time else "in the file's order"
    along += f" within {order.unit}" if order.unit else ""
    cited = f"{along}: correlation {tests['breusch_godfrey']['size']:.2f}, "
    cited += (
        f"Durbin-Watson {tests['durbin_watson']['statistic']:.2f}, {evidence.cite(breusch_godfrey='Breusch-Godfrey')}"
    )
    if not evidence.rejects("breusch_godfrey", 0.01, 0.1):
        verdict.remarks.append(f"No autocorrelation that matters ({cited}).")
    elif se.kind == "hac" or (order.unit in se.clusters if order.unit else se.clusters):
        verdict.remarks.append(
            f"Neighbouring residuals are related ({cited}), which the errors are meant to allow for."
        )
    else:
        lags = max(1, int(4 * (evidence.numbers["n"] / 100) ** (2 / 9)))
        remedy = f"Use se: {{cluster: {order.unit}}}." if order.unit else f"Use se: {{hac: {lags}}}."
        if not order.time:
            remedy = "Find out what the rows are sorted by. If it is a group, cluster on it; if it is time, declare "
            remedy += f"order_by and use se: {{hac: {lags}}}; if it is the outcome, this means nothing."
        verdict.alarm(
            "autocorrelation", f"Neighbouring residuals are related ({cited}), which makes errors wrong. {remedy}"
        )
    if order.time and not order.unit and evidence.rejects("arch", 0.01, 0.1):
        text = f"Large residuals come in spells ({evidence.cite(arch='ARCH')}), so prediction intervals are unreliable."
        verdict.alarm("volatility_clustering", f"{text} Use robust errors, or model the variance.")


def _clustering(verdict: Verdict, evidence: Evidence) -> None:
    numbers = evidence.numbers
    if (clusters := numbers.get("clusters")) and clusters < 20:
        verdict.remarks.append(
            f"With only {clusters} clusters, the errors are themselves uncertain and tend to be small."
        )
    slopes = {key: term["se"] for key, term in numbers["terms"].items() if key != "Intercept" and term["se"]}
    slopes = {key: se for key, se in slopes.items() if numbers.get("se_if_clustered", {}).get(key)}
    if slopes and not clusters:
        key = max(slopes, key=lambda key: numbers["se_if_clustered"][key] / slopes[key])
        text = f"In this panel, se: {{cluster: {evidence.groups}}} takes the error of {evidence.name(key)} "
        text += f"from {prose(slopes[key])} to {prose(numbers['se_if_clustered'][key])}."
        if "autocorrelation" in verdict.alarms:
            verdict.concerns.append(text)
        elif numbers["se_if_clustered"][key] > 1.5 * slopes[key] and numbers["tests"]["breusch_godfrey"]["p"] is None:
            verdict.alarm("dependence_within_units", f"{text} Use it: rows of one unit are not independent.")
        else:
            verdict.remarks.append(text)


def _robust(verdict: Verdict, evidence: Evidence) -> None:
    numbers, influence = evidence.numbers, evidence.numbers["influence"]
    # A robust error grows with the very row that moves it, and 0.7 of it is half of its variance.
    least = 1.0 if evidence.fit.model.se.kind == "classical" else 0.7
    for kind in ("row", "group"):
        if not (found := numbers.get(f"without_{kind}")):
            continue
        term, who = found["term"], f"{evidence.groups} {found['group']}" if kind == "group" else f"row {found['row']}"
        before, after = (prose(fit["terms"][term]["estimate"]) for fit in (numbers, found))
        text = f"Without {who}, the coefficient of {evidence.name(term)} goes from {before} to {after}: "
        text += f"{found['shift']:.2f} standard errors."
        # By chance alone, one of G groups moves a coefficient by about 1/sqrt(G - 1) errors.
        if found["shift"] > (least if kind == "row" else max(least, 3.5 / math.sqrt(found["groups"] - 1))):
            remedy = "Check its values, and report the fit with and without it: exclude: takes a reason."
            verdict.alarm(f"influential_{kind}", f"{text} {remedy}")
        else:
            verdict.remarks.append(f"{text} No {kind} moves a coefficient more.")
    verdict.assessed = bool(verdict.alarms or verdict.remarks)
    if "reason" in influence:
        return
    if exact := influence["exactly_fitted_rows"]:
        verdict.alarm(
            "exactly_fitted_row",
            f"A coefficient rests on one row alone (leverage 1): {listing(exact)}. Merge rare levels.",
        )
    counts = [counted(influence[f"{key}_flagged"], noun) for key, noun in _SCREENS.items()]
    verdict.remarks.append(f"The screens flag {', '.join(counts)}: reasons to look, never to delete.")


_SCREENS = {"outliers": "outlier", "leverage": "leverage point", "cooks": "influential point"}


def _parsimonious(verdict: Verdict, evidence: Evidence) -> None:
    numbers, anova = evidence.numbers, evidence.numbers["anova"]
    terms = {one.term: one for one in evidence.fit.coefficients if one.parts}
    names = {key: term_label(one, evidence.labels) for key, one in terms.items()}
    columns = {key: {column for part in one.parts for column in part.columns} for key, one in terms.items()}
    uses = [column for own in columns.values() for column in own]
    # A square or an interaction repeats its own column by design.
    apart = [key for key in terms if all(uses.count(column) == 1 for column in columns[key])]
    inflation = {key: numbers["vif"][key] ** (1 / anova[key]["df"]) for key in apart if evidence.fit.intercept}
    if high := [f"{names[key]} ({prose(value)})" for key, value in inflation.items() if value > 10]:
        remedy = "Their separate coefficients are imprecise. Drop or combine some, unless you only predict."
        verdict.alarm(
            "collinearity", f"Predictors repeat one another: the VIF is above 10 for {listing(high)}. {remedy}"
        )
    elif len(inflation) > 1:
        verdict.remarks.append(f"The largest VIF is {prose(max(inflation.values()))}.")
    if numbers["n"] < 5 * numbers["k"]:
        verdict.alarm(
            "few_rows", f"{numbers['k']} coefficients rest on {numbers['n']} rows. Use fewer terms, or a penalty."
        )
    tested = {key: test["p"] for key, test in anova.items() if test["p"] is not None}
    if idle := [f"{names[key]} ({p_text(p)})" for key, p in tested.items() if p > 0.05]:
        verdict.remarks.append(f"Adding little, given the rest: {listing(idle)}. Keep what the question needs.")
    elif tested and len(tested) == len(anova):
        verdict.remarks.append("Every term adds to the others (type II p < 0.05).")
    elif not anova:
        verdict.remarks.append("The model has no predictor to spare.")


_QUESTIONS = {"adequate": _adequate, "valid": _valid, "robust": _robust, "parsimonious": _parsimonious}
